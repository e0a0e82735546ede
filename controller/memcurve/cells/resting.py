"""A rest that ends once the system's readings are steady."""

import time

from memcurve_analysis.samples import MemorySample
from memcurve_collector.watch import DiskReading, Watcher
from memcurve_suites.common.options import FULL_REST_S

_WINDOW_S = 0.15
_CPU_S = 0.015
"""One tick of the kernel's count, which even a sleeping server's timers earn now and then."""
_RAM_SHARE = 0.001


def rest_until_steady(watcher: Watcher, stage: int, least_s: float) -> None:
    """Within the watcher's `idle` phase. What cannot be read is never steady, and so gets the full rest."""
    end = time.monotonic() + FULL_REST_S
    time.sleep(least_s)
    while end - time.monotonic() > _WINDOW_S:
        files = watcher.read_files()
        watcher.begin_phase(stage, "idle")
        first = watcher.read_memory(stage, "idle")
        time.sleep(_WINDOW_S)
        last, peak = watcher.read_memory(stage, "idle"), watcher.end_phase(stage, "idle")
        watcher.begin_phase(stage, "idle")
        if _is_still(first, peak, last) and _is_unchanged(files, watcher.read_files()):
            return
    time.sleep(max(end - time.monotonic(), 0))


def _is_still(first: MemorySample, peak: MemorySample, last: MemorySample) -> bool:
    sizes = [one.ram_bytes for one in (first, peak, last) if one.ram_bytes is not None]
    cpu_s = peak.activity.cpu_s if peak.activity else None
    if len(sizes) < 3 or cpu_s is None or cpu_s > _CPU_S:
        return False
    return max(sizes) - min(sizes) <= _RAM_SHARE * max(sizes) and first.vram_bytes == last.vram_bytes


def _is_unchanged(before: DiskReading, after: DiskReading) -> bool:
    return before.bytes is not None and before == after
