"""Reading a history of 1 GB against one of 100 MB, each in a process of its own."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.lab import Target
from memcurve_workloads.opening import open_workload

_LARGE_BYTES = 10**9
_SMALL_BYTES = _LARGE_BYTES // 10
_USERS = 50
_WORDS_IN_A_TEXT = (10, 300)


class _Reading(NamedTuple):
    seconds: float
    peak_rss_mb: float
    events: int


def measure(scratch: Path) -> Iterator[Target]:
    small_file, large_file = _write(scratch / "small", _SMALL_BYTES), _write(scratch / "large", _LARGE_BYTES)
    # In turns, with the small file read about as long as the large, so that a drift of the machine falls on both.
    turns = [small_file] * 5 + [large_file] + [small_file] * 10 + [large_file] + [small_file] * 5
    readings = [(path, _in_child(path)) for path in turns]
    small, large = ([reading for path, reading in readings if path == file] for file in (small_file, large_file))
    small_s, large_s = (fmean(reading.seconds for reading in size) for size in (small, large))
    small_mb, large_mb = (max(reading.peak_rss_mb for reading in size) for size in (small, large))
    detail = f"{large_s:.1f} s for {large[0].events:,} events against {small_s:.1f} s"
    yield Target("time to read 1 GB over that for 100 MB", large_s / small_s, 12, detail)
    detail = f"{large_mb:.0f} MB against {small_mb:.0f} MB"
    yield Target("peak RSS at 1 GB over that at 100 MB", large_mb / small_mb, 1.1, detail)


def _write(path: Path, size: int) -> Path:
    """JSON Lines of chat-length events, with users interleaved and ids in no order, as in a real log."""
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlué", k=chance.randint(2, 8))) for _ in range(5000)]
    texts = [" ".join(chance.choices(words, k=chance.randint(*_WORDS_IN_A_TEXT))) for _ in range(1000)]
    written = number = 0
    with path.open("wb") as file:
        while written < size:
            number += 1
            event = {
                "id": f"{chance.getrandbits(64):x}",
                "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_700_000_000 + number)),
                "agent": f"user-{chance.randrange(_USERS)}",
                "session": number // 1000,
                "source": "user" if number % 2 else "assistant",
                "text": chance.choice(texts),
            }
            written += file.write(json.dumps(event, ensure_ascii=False).encode() + b"\n")
    return path


def _in_child(path: Path) -> _Reading:
    command = [sys.executable, "-m", __spec__.name, str(path)]
    return _Reading(*json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))


def _read(path: Path) -> _Reading:
    """Opens the file and takes every event from it. The interpreter's start is left out: it would flatter the ratio."""
    start = time.perf_counter()
    with closing(open_workload(path, None, path.parent)) as workload:
        lengths = workload.lengths or ()
        events = sum(1 for history, length in enumerate(lengths) for _ in workload.events(history, 0, length))
    return _Reading(time.perf_counter() - start, _peak_rss_mb(), events)


def _peak_rss_mb() -> float:
    """Not from getrusage, whose peak a child inherits from its parent."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


if __name__ == "__main__":
    print(json.dumps(_read(Path(sys.argv[1]))))
