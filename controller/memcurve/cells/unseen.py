"""Holding the lab's readings against the system's own account, for what lies where the lab does not look."""

from collections.abc import Sequence

from memcurve_analysis.formatting import format_bytes, join_remarks
from memcurve_analysis.samples import MemorySample, ReportedComponent
from memcurve_collector.watch import DiskReading

# A system may count before compression, or count what it has reserved, so only a wide gap is a contradiction.
_CONTRADICTS_AT = 10
_REMARKABLE_AT = 2
_GROWN_AT = 1.1
_REMEDY = "Have it write under MEMCURVE_DATA, or name its folder in `watch`"


class DiskCheck:
    """For one start of a system."""

    def __init__(self) -> None:
        self._last: tuple[DiskReading, int] | None = None
        """The first reading since which no watched file has changed, and what the system then reported."""

    def checked(self, disk: DiskReading, components: Sequence[ReportedComponent], *, has_events: bool) -> DiskReading:
        """Without its sizes, if the system's store cannot be in what was watched."""
        if disk.bytes is None:
            return disk
        on_disk = [one.bytes for one in components if one.where == "disk"]
        reported = sum(filter(None, on_disk))
        # Lengths, since a sparse file is longer than its blocks, and an empty folder has blocks.
        seen = disk.bytes if disk.file_bytes is None else disk.file_bytes
        if self._last is None or _state(self._last[0]) != _state(disk):
            self._last = disk, reported
        gap = f"the system reports {format_bytes(reported)} on disk, and the watched files hold {format_bytes(seen)}"
        if reported > _CONTRADICTS_AT * seen:
            why = gap
        elif disk.changed_ns and reported > _GROWN_AT * self._last[1]:
            why = f"the system's own figure has grown to {format_bytes(reported)}, and no watched file has changed"
        elif None in on_disk and has_events and not seen:
            why = "the system says that it keeps its data on disk, and the watched files are empty"
        elif reported > _REMARKABLE_AT * seen:
            return disk.model_copy(update={"note": join_remarks(disk.note, gap)})
        else:
            return disk
        return disk.model_copy(update={"bytes": None, "parts": {}, "roles": {}, "note": f"{why}. {_REMEDY}"})


def exceeds_memory(components: Sequence[ReportedComponent], where: str, memory: MemorySample) -> bool:
    """Whether the system reports far more in RAM, or in VRAM, than the watched processes hold there."""
    seen = memory.vram_bytes if where == "vram" else memory.ram_bytes
    if seen is None:
        return False
    mapped = memory.mapped_file_bytes or 0 if where == "ram" else 0
    return sum(one.bytes or 0 for one in components if one.where == where) > _CONTRADICTS_AT * (seen + mapped)


def _state(disk: DiskReading) -> tuple[int | None, ...]:
    return disk.bytes, disk.file_bytes, disk.changed_ns
