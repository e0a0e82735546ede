"""Holding a cell to the plan's budget."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

from memcurve.plans.plan import Budget
from memcurve_analysis.formatting import format_bytes
from memcurve_analysis.samples import MemorySample, Sample, SizeSample
from memcurve_collector.watch import CollectorError, Watcher
from memcurve_contract.client import Client
from memcurve_suites.api import CellFailedError

_CLOCK_EVERY_S = 0.1
_READINGS_EVERY_S = 0.5
_READINGS_SHARE_OF_TIME = 0.02


def _is_first(reading: MemorySample | SizeSample) -> bool:
    return reading.stage == 0 or reading.moment == "baseline"


class Watchdog:
    """Stops a cell that passes its budget, also in the middle of a call. With no budget it does nothing."""

    def __init__(
        self,
        budget: Budget,
        watcher: Watcher,
        client: Client,
        warn: Callable[[str], None],
        started: float | None = None,
    ) -> None:
        """`started` is when the cell's clock did, by `time.monotonic`, if that was before this start of its system."""
        self._budget, self._watcher, self._client, self._warn = budget, watcher, client, warn
        self._clock_started: float | None = started or time.monotonic()
        self._saw_disk = False
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="budget", daemon=True)

    def __enter__(self) -> Self:
        if self._budget != Budget():
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if self._thread.is_alive():
            self._thread.join()

    @property
    def started(self) -> float:
        """For the cell's next start. It is later by the time that was off the clock."""
        return time.monotonic() - self._seconds_used()

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        used, self._clock_started = self._seconds_used(), None
        try:
            yield
        finally:
            self._clock_started = time.monotonic() - used

    def notice(self, sample: Sample) -> None:
        """Recorded readings are judged too, so that a quick stage cannot slip between two of the watchdog's own."""
        if isinstance(sample, MemorySample):
            self._judge("RAM", sample.ram_bytes, self._budget.ram, _is_first(sample))
        elif isinstance(sample, SizeSample):
            # That a system writes elsewhere shows only once it has written.
            self._judge("disk", sample.disk_bytes, self._budget.disk, _is_first(sample) or self._saw_disk)
            self._saw_disk = sample.disk_bytes is not None

    def _watch(self) -> None:
        next_reading = 0.0
        while not self._ended.wait(_CLOCK_EVERY_S):
            if self._budget.time_s and self._seconds_used() > self._budget.time_s:
                self._stop(f"it used up its time budget of {self._budget.time_s:g} s")
            if (start := time.monotonic()) > next_reading:
                # A lost collector is the measuring thread's to report.
                with suppress(CollectorError):
                    self._read()
                next_reading = start + max(_READINGS_EVERY_S, (time.monotonic() - start) / _READINGS_SHARE_OF_TIME)

    def _read(self) -> None:
        if self._budget.ram:
            self._judge("RAM", self._watcher.read_memory(0, "idle").ram_bytes, self._budget.ram)
        if self._budget.disk:
            # A database that sizes thousands of tables does so in the system's own RAM, and during timed calls.
            files = self._watcher.read_files()
            self._judge("disk", (files if files.watched else self._watcher.read_disk()).bytes, self._budget.disk)

    def _judge(self, what: str, used: int | None, allowed: int | None, warn_if_unseen: bool = False) -> None:
        if allowed and used is None and warn_if_unseen:
            self._warn(f"The lab cannot see this system's {what}, so its {what} budget is not enforced.")
        elif allowed and used and used > allowed:
            self._stop(f"its {what} reached {format_bytes(used)}, over its budget of {format_bytes(allowed)}")

    def _seconds_used(self) -> float:
        started = self._clock_started
        return 0 if started is None else time.monotonic() - started

    def _stop(self, reason: str) -> None:
        self._client.abort(CellFailedError(reason, "stopped"))
