"""Making calls to a model side by side, with the results that one at a time would give."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

Result = TypeVar("Result")

_MOST_THREADS = 64
_RAMP = 3
_MOST_AHEAD = 8
"""Times the room. A slow job holds up the results behind it, and only in the end the jobs."""


def results(
    jobs: Iterable[Callable[[], Result]], room: Callable[[], int], wanted: Callable[[], float] = lambda: math.inf
) -> Generator[Result]:
    """In order. `room` says how many jobs may run now, and `wanted` how many more results are of use, at the least.

    The first job runs alone, so that a fault which all would meet is paid for once. After an error no job starts, and
    those in hand still give their results, as they are paid for.
    """
    waiting, started, given = iter(jobs), deque[Future[Result]](), 0
    with ThreadPoolExecutor(_MOST_THREADS) as pool:
        try:
            while True:
                while started and started[0].done():
                    result = started[0].result()
                    started.popleft()
                    given += 1
                    yield result
                running = [future for future in started if not future.done()]
                if not any(future.done() and future.exception() for future in started):
                    most = min(room(), 1 + _RAMP * given)
                    while len(running) < most and len(started) < min(wanted(), _MOST_AHEAD * most):
                        if (job := next(waiting, None)) is None:
                            break
                        started.append(pool.submit(job))
                        running.append(started[-1])
                if not started:
                    return
                if not started[0].done():
                    wait(running, return_when=FIRST_COMPLETED)
        except (Exception, KeyboardInterrupt):
            yield from (future.result() for future in started if future.exception() is None)
            raise
