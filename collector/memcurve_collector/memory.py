"""What any probe of RAM offers, and the sampling of its peak."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, Self

from memcurve_analysis.samples import Activity, MemoryReading

SAMPLE_INTERVAL_S = 0.1
SIZES = {
    name: "vram_note" if name == "vram_bytes" else "note"
    for name in MemoryReading.model_fields
    if name.endswith("_bytes")
}
"""Each size of a reading, and the field that says why it is missing."""


class MemoryProbe(Protocol):
    """A way to see one system's RAM."""

    def read(self) -> MemoryReading:
        """An exact reading, which may be slow."""

    def sample(self, peak: int) -> MemoryReading:
        """A quick reading. Its sizes may be too low, but not if `ram_bytes` is well above the given peak."""


class Member(MemoryProbe, Protocol):
    """A container or a process tree: one term of a system's sums."""

    def activity(self) -> Activity:
        """Its work since it started."""

    def pids(self) -> list[int]:
        """Its processes. Empty if they are out of sight."""

    def own(self, pids: Iterable[int]) -> set[int]:
        """Those of the processes that belong to it."""


@dataclass(frozen=True, slots=True)
class Unwatched:
    """Implements `Member` for what the lab cannot see."""

    reason: str

    def read(self) -> MemoryReading:
        return MemoryReading(note=self.reason)

    def sample(self, peak: int) -> MemoryReading:
        return self.read()

    def activity(self) -> Activity:
        return Activity(cpu_note=self.reason, block_note=self.reason)

    def pids(self) -> list[int]:
        return []

    def own(self, pids: Iterable[int]) -> set[int]:
        return set()


class PeakSampler:
    """The highest of each size while the context is open. Both ends are read exactly."""

    def __init__(self, probe: MemoryProbe) -> None:
        self._probe = probe
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._sample, name="peak sampler", daemon=True)
        self.peak = MemoryReading()

    def __enter__(self) -> Self:
        self.peak = self._probe.read()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        self._keep_highest(self._probe.read())

    def _sample(self) -> None:
        try:
            while not self._stop.wait(SAMPLE_INTERVAL_S):
                self._keep_highest(self._probe.sample(self.peak.ram_bytes or 0))
        except Exception as error:
            note = f"sampling failed: {error!r}"
            self.peak = MemoryReading(note=note, vram_note=note)

    def _keep_highest(self, reading: MemoryReading) -> None:
        self.peak = _highest(self.peak, reading)


def _highest(peak: MemoryReading, reading: MemoryReading) -> MemoryReading:
    """One blind sample makes the peak unknown."""
    changes: dict[str, object] = {}
    for size, note in SIZES.items():
        old, new = getattr(peak, size), getattr(reading, size)
        if old is not None and new is None:
            changes |= {size: None, note: getattr(reading, note)}
        elif old is not None and new > old:
            changes[size] = new
    if peak.parts:
        changes["parts"] = {name: _highest(part, reading.parts[name]) for name, part in peak.parts.items()}
    return peak.model_copy(update=changes) if changes else peak
