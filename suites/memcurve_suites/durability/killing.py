"""Writing without a pause until a kill, from another thread, ends it."""

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count
from random import Random
from threading import Event
from typing import Any

from memcurve_contract.client import CallError, ConnectionLostError
from memcurve_suites.api import CellFailedError, Lab
from memcurve_suites.durability.events import Diary
from memcurve_suites.durability.storing import send

_REQUESTS_BEFORE = (2, 8)
_REQUEST_SIZES = (1, 1, 1, 2, 5, 20)
_RESET_WAIT_S = 1


def write_until_killed(lab: Lab[Any], diary: Diary, chance: Random) -> tuple[list[int], Sequence[int]]:
    """The events that were acknowledged, and those in flight.

    Chance decides each request's size, the request with which the kill sets out, and how far into it.
    """
    client, most = lab.cell.client, lab.cell.info.max_batch
    fatal_request, share = chance.randint(*_REQUESTS_BEFORE), chance.random()
    begun, gone, stopped, acknowledged = Event(), Event(), Event(), list[int]()

    def kill(delay_s: float) -> None:
        if stopped.wait(delay_s):
            return
        begun.set()
        try:
            lab.kill()
            gone.set()
        finally:
            # A container's network can vanish before the reset of its connections gets out.
            if not stopped.wait(_RESET_WAIT_S):
                client.abort(ConnectionLostError("the system was killed", 0))

    with ThreadPoolExecutor(1, "kill") as thread:
        killing: Future[None] | None = None
        start = time.perf_counter()
        try:
            for request in count():
                numbers = diary.add_everyday(min(chance.choice(_REQUEST_SIZES), most))
                if request == fatal_request:
                    killing = thread.submit(kill, share * (time.perf_counter() - start) / request)
                after_the_kill = gone.is_set()
                send(client, diary, numbers)
                if after_the_kill:
                    raise CellFailedError(
                        "it still answered after its processes were killed; keep it in the foreground"
                    )
                acknowledged += numbers
        except CallError:
            if not begun.is_set():
                raise
        finally:
            stopped.set()
    assert killing
    killing.result()
    return acknowledged, numbers
