"""What the benchmarks share: a figure beside its limit, a server of their own, and the real command line."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from memcurve.child import LOOPBACK, free_port, run_child
from memcurve_analysis.measurements import ALL
from memcurve_results.bundle import Bundle
from memcurve_suites.common.script import prepare_script
from memcurve_workloads.synthetic import SyntheticWorld

BARE_SERVER = [str(Path(__file__).with_name("bare_server.py"))]
_WATCH_EVERY_S = 0.05


@dataclass(frozen=True, slots=True)
class Target:
    """`detail` gives the raw figures behind a ratio."""

    name: str
    value: float
    at_most: float
    detail: str

    @property
    def met(self) -> bool:
        return self.value <= self.at_most

    def __str__(self) -> str:
        verdict = "met   " if self.met else "MISSED"
        return f"{verdict}  {self.name}: {self.value:.3g} (at most {self.at_most:g}); {self.detail}"


@dataclass(frozen=True, slots=True)
class LabRun:
    """A finished `memcurve run`."""

    seconds: float
    peak_rss_bytes: int
    """Of the controller alone."""
    bundle: Bundle

    def figures(self, metric: str) -> list[float]:
        """One value for each stage and repeat."""
        rows = [row for row in self.bundle.measurements() if row.metric == metric and row.slice == ALL and row.repeat]
        return [row.value for row in rows if row.value is not None]


def run_lab(arguments: Sequence[str], folder: Path, home: Path | None = None) -> LabRun:
    """From the interpreter's start to its exit, in a new home unless one is given."""
    folder.mkdir()
    command = [sys.executable, "-m", "memcurve", "run", *arguments, "--out", str(folder / "out")]
    peak, log = 0, folder / "log"
    with log.open("wb") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, env=os.environ | {"MEMCURVE_HOME": str(home or folder / "home")}, stdout=output, stderr=output
        )
        controller = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, controller.memory_info().rss)
            time.sleep(_WATCH_EVERY_S)
        seconds = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(f"memcurve failed:\n{log.read_text()}")
    return LabRun(seconds, peak, Bundle(folder / "out"))


@contextmanager
def serving(
    arguments: Sequence[str], scratch: Path, env: Mapping[str, str] = os.environ, port: int = 0
) -> Iterator[tuple[str, int]]:
    """The URL and the process id of a Python server that takes MEMCURVE_PORT, or else `port`, once it answers."""
    port = port or free_port()
    url, env = f"http://{LOOPBACK}:{port}", {**env, "MEMCURVE_PORT": str(port)}
    with run_child([sys.executable, *arguments], env=env, cwd=scratch, log=scratch / "server.log") as server:
        while not server.ending(0.1):
            try:
                httpx.get(url, trust_env=False)
            except httpx.ConnectError:
                continue
            yield url, server.pid
            return
        raise SystemExit(f"{' '.join(arguments)} did not start:\n{server.log_tail()}")


def lab_batches(events: int, batch: int, spool: Path) -> Iterator[Sequence[bytes]]:
    """The very events that the lab sends."""
    script = prepare_script(
        SyntheticWorld(0), [events], queries=1, warmups=0, seed=0, spool=spool, advance=lambda _: None
    )
    return (lines for _, lines in script.batches(script.stages[0], 0, events, batch))
