"""Each reader on a small and a large file, and JSON Lines against a bare parsing loop, in processes of their own."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.histories import OPTIONS, WRITERS, events
from benchmarks.lab import Target
from memcurve_workloads.opening import FileOptions, open_workload

_SMALL_MB, _LARGE_MB = 4, 16
# The first is timed. The others take longer to fill their buffers, for decoding or for sorting by time.
_SIZES_MB = {"JSON Lines": (20, 200)} | dict.fromkeys(("Parquet", "Claude Code", "Codex", "Slack"), (40, 120))
_BARE = "bare"


class _Reading(NamedTuple):
    cpu_s: float
    peak_rss_mb: float
    events: int


def measure(scratch: Path) -> Iterator[Target]:
    for name, write in WRITERS.items():
        with TemporaryDirectory(dir=scratch) as folder:
            sizes, readings = _SIZES_MB.get(name, (_SMALL_MB, _LARGE_MB)), []
            for size in sizes:
                write(path := Path(folder, str(size)), events(size * 10**6))
                readings.append(_in_child(name, path))
                if readings[-1].events != (written := sum(1 for _ in events(size * 10**6))):
                    raise RuntimeError(f"{name}: {readings[-1].events:,} events were read of {written:,}.")
            small, large = readings
            detail = f"{large.peak_rss_mb:.0f} MB against {small.peak_rss_mb:.0f} MB; {sizes[1] / large.cpu_s:.0f} MB/s"
            ratio = large.peak_rss_mb / small.peak_rss_mb
            yield Target(f"{name}, peak RSS at {sizes[1]} MB over that at {sizes[0]} MB", ratio, 1.1, detail)
            if name == "JSON Lines":
                detail = f"{large.cpu_s:.1f} s for {large.events:,} events against {small.cpu_s:.2f} s"
                yield Target(f"{name}, time for ten times the size", large.cpu_s / small.cpu_s, 12, detail)
                bare = _in_child(_BARE, path)
                detail = f"{large.cpu_s:.1f} s against {bare.cpu_s:.2f} s"
                yield Target(f"{name}, time over that of a bare parsing loop", large.cpu_s / bare.cpu_s, 5, detail)


def _in_child(name: str, path: Path) -> _Reading:
    command = [sys.executable, "-m", __spec__.name, name, str(path)]
    return _Reading(*json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))


def _read(name: str, path: Path) -> _Reading:
    """Opens the file and takes every event from it. The interpreter's start is left out: it would flatter the ratio."""
    start = time.process_time()
    if name == _BARE:
        with path.open(encoding="utf-8") as file:
            count = sum(1 for _ in map(json.loads, file))
    else:
        with closing(open_workload(path, None, path.parent, options=FileOptions(**OPTIONS.get(name, {})))) as workload:
            lengths = enumerate(workload.lengths)
            count = sum(1 for history, length in lengths for _ in workload.events(history, 0, length))
    return _Reading(time.process_time() - start, _peak_rss_mb(), count)


def _peak_rss_mb() -> float:
    """Not from getrusage, whose peak a child inherits from its parent."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


if __name__ == "__main__":
    print(json.dumps(_read(sys.argv[1], Path(sys.argv[2]))))
