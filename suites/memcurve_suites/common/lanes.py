"""Calling a system for several agents at once in an untimed run, each agent in its own order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from memcurve_contract.client import Client
from memcurve_suites.api import Cell

Result = TypeVar("Result")
Lane = Callable[[Client], Iterable[Result]]
"""One agent's calls. It may run on another thread, so it touches nothing of the cell's."""

_POLL_S = 0.1


def storing_at_once(cell: Cell) -> int:
    """The order of writes shapes what agents share: pages, row order, an index. It is given up only to fill waits."""
    return cell.agents_at_once if not cell.timed and cell.info.concurrency in ("agents", "all") and _waits(cell) else 1


def asking_at_once(cell: Cell) -> int:
    """Every agent's events have settled by then, so statistics that agents share are those of a timed run."""
    if cell.timed or cell.info.concurrency in (None, "serial"):
        return 1
    return cell.agents_at_once if _waits(cell) else min(cell.agents_at_once, os.cpu_count() or 1)


def _waits(cell: Cell) -> bool:
    """For a chat model, or for a service that the lab did not start."""
    return cell.calls_chat_model() or bool(cell.agent_salt)


@contextmanager
def in_lanes(cell: Cell, lanes: Sequence[Lane[Result]], at_once: int) -> Iterator[Iterator[Result]]:
    """What the lanes give, on the caller's thread as it comes. Leaving the block breaks off any calls under way."""
    if (at_once := min(at_once, len(lanes))) <= 1:
        yield (result for lane in lanes for result in lane(cell.client))
        return
    waiting, given = deque(lanes), SimpleQueue[tuple[Result] | BaseException | None]()

    def work(client: Client) -> None:
        try:
            while lane := _next(waiting):
                for result in lane(client):
                    given.put((result,))
        except BaseException as error:
            given.put(error)
        given.put(None)

    with ExitStack() as stack:
        clients = [stack.enter_context(cell.connect(at_once)) for _ in range(at_once)]
        threads = stack.enter_context(ThreadPoolExecutor(at_once, "agent"))
        for client in clients:
            stack.callback(client.abort, InterruptedError())
            threads.submit(work, client)
        yield _results(cell, given, at_once)


def _next(waiting: deque[Lane[Result]]) -> Lane[Result] | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


def _results(cell: Cell, given: SimpleQueue[tuple[Result] | BaseException | None], working: int) -> Iterator[Result]:
    """Each thread ends with None."""
    while working:
        # A budget stops the cell's own client alone.
        if stop := cell.client.aborted:
            raise stop
        try:
            one = given.get(timeout=_POLL_S)
        except Empty:
            continue
        if isinstance(one, BaseException):
            raise one
        working -= one is None
        yield from one or ()
