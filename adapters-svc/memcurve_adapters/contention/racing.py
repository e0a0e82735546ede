"""Processes that increment one counter at once. Nothing pauses them between a read and its write."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import pairwise
from multiprocessing.synchronize import Barrier
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from memcurve_adapters.contention.counters import COUNTERS

_START_TIMEOUT_S = 120
_start: Barrier


class _Stint(NamedTuple):
    began: float
    ended: float
    completed: int


def race(family: str, data: Path, processes: int, each: int, *, safely: bool) -> dict[str, object]:
    context = multiprocessing.get_context("fork")
    with TemporaryDirectory(prefix="counter-", dir=data) as name:
        # A connection must not be carried through a fork.
        with closing(COUNTERS[family](Path(name))) as counter:
            counter.create()
        with ProcessPoolExecutor(processes, context, _share, (context.Barrier(processes),)) as pool:
            working = [pool.submit(_work, family, Path(name), each, safely) for _ in range(processes)]
            stints = sorted(future.result() for future in working)
        with closing(COUNTERS[family](Path(name))) as counter:
            value = counter.read()
            counter.drop()
    completed = [stint.completed for stint in stints]
    return {
        "completed": completed,
        "failed": processes * each - sum(completed),
        "counter": value,
        "overlapped": any(later.began < earlier.ended for earlier, later in pairwise(stints)),
    }


def _share(start: Barrier) -> None:
    global _start
    _start = start


def _work(family: str, folder: Path, each: int, safely: bool) -> _Stint:
    counter, completed = COUNTERS[family](folder), 0
    _start.wait(_START_TIMEOUT_S)
    began = time.monotonic()
    for _ in range(each):
        try:
            counter.increment(safely=safely)
        except Exception:
            continue  # An increment that is refused is not lost, and is counted apart.
        completed += 1
    return _Stint(began, time.monotonic(), completed)
