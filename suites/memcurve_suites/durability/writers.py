"""Concurrent writers: several connections store one agent's events at once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier
from typing import Any

from memcurve_contract.client import CallError, Client
from memcurve_suites.api import CellFailedError, Lab
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.writing import settle
from memcurve_suites.durability.events import CONCURRENT, CONTROL, Diary
from memcurve_suites.durability.looking import look
from memcurve_suites.durability.options import DurabilityOptions
from memcurve_suites.durability.samples import ConcurrentWrites, Method, as_runs
from memcurve_suites.durability.storing import send, store_all

Replies = dict[int, CallError | None]
"""For each event that was sent, why it was not acknowledged."""


def write_concurrently(
    lab: Lab[Any], stage: int, seed: int, method: Method, own: DurabilityOptions, options: CommonOptions
) -> ConcurrentWrites:
    cell = lab.cell
    diary, control = (Diary(seed, history, cell.agent_salt) for history in (CONCURRENT, CONTROL))
    numbers = diary.add_everyday(own.writers * own.writes)
    replies = _write_at_once(lab, diary, [numbers[writer :: own.writers] for writer in range(own.writers)])
    errors = [error for error in replies.values() if error]
    if errors:
        cell.ensure_alive(errors[-1])
    settle(cell, [diary.agent], options.settle_timeout_s)
    found = look(cell.client, diary, numbers, method)
    control.add_everyday(len(numbers))
    store_all(cell, control, options)
    return ConcurrentWrites(
        stage=stage,
        writers=own.writers,
        requests=len(replies),
        failed_requests=len(errors),
        acknowledged=as_runs(number for number, error in replies.items() if not error),
        found=found,
        control=look(cell.client, control, numbers, method),
    )


def _write_at_once(lab: Lab[Any], diary: Diary, shares: Sequence[Sequence[int]]) -> Replies:
    start, replies = Barrier(len(shares)), Replies()

    def write(client: Client, share: Sequence[int]) -> None:
        start.wait()
        for number in share:
            try:
                send(client, diary, [number])
                replies[number] = None
            except CallError as error:
                replies[number] = error
                if error.outcome == "timeout":
                    return

    with ExitStack() as stack:
        clients = [stack.enter_context(lab.connect()) for _ in shares]
        threads = stack.enter_context(ThreadPoolExecutor(len(shares), "writer"))
        # An interruption must not wait for the writers.
        stack.callback(start.abort)
        for client in clients:
            stack.callback(client.abort, CellFailedError("the run was interrupted", "stopped"))
        list(threads.map(write, clients, shares))
    return replies
