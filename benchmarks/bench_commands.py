"""Commands, REST routes and Python calls on a small and a large run, over an interpreter that imports the libraries.

It counts CPU time with that of all children, so a busy machine does not upset it. Waiting shows in the wall time.
Left out are `resume` and `calibrate`, which are runs, and `errata`, `predictions` and `recording`, which need a data
set or an extracting product.
"""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import httpx
import psutil

from benchmarks.lab import Target, serving
from memcurve.child import free_port
from memcurve_results.bundle import Bundle
from memcurve_workloads.synthetic import SyntheticWorld

_UNIT = ["-c", "import httpx, numpy, sqlalchemy; from pydantic import BaseModel"]
_SYSTEMS = "--system sqlite-fts --system recent"


class _Size(NamedTuple):
    stages: str
    queries: int
    events_in_file: int


_SIZES = _Size("100,300", 20, 100), _Size("1k,3k,10k", 500, 50_000)

_Limits = dict[str, tuple[float, float]]

# Beside each is its limit, or one for each size. These guard against a slide.
_ALONE: dict[str, float] = {
    "--help": 1,
    "systems": 3,
    "doctor": 4,
    "data": 3,
    "new mine": 1,
    "check sqlite-fts": 8,
    "clean events --dry-run": 3,
}
_COMMANDS: _Limits = {
    "inspect events.jsonl": (3, 8),
    "questions events.jsonl --reader scripted": (8, 16),
    f"run {_SYSTEMS} --stages {{stages}} --queries {{queries}} --dry-run": (4, 8),
    f"run {_SYSTEMS} --stages {{stages}} --queries {{queries}} --out out": (20, 60),
    "runs": (3, 3),
    "report out --out again.html": (10, 20),
    "report out --format csv,markdown,json": (10, 20),
    "compare out:sqlite-fts out:recent": (5, 10),
    "estimate out --events 1M": (4, 5),
    "leaderboard out": (20, 30),
    "verify out": (10, 30),
}
_CALLS: _Limits = {
    "frame()": (5, 6),
    "questions()": (5, 10),
    "__str__()": (5, 10),
}
_ROUTES: _Limits = {
    "/v1/runs": (0.2, 0.2),
    "/v1/runs/{run}/measurements": (0.5, 1),
    "/v1/runs/{run}/report": (10, 20),
    "/v1/runs/{run}/bundle": (10, 20),
    "/v1/runs/{run}/comparison?baseline={run}&system=recent&baseline_system=sqlite-fts": (5, 10),
    "/parts/{run}/overview": (10, 15),
}
_ROUTES_ALONE = {"/v1/health": 0.2, "/metrics": 0.2, "/v1/suites": 0.5, "/v1/systems": 1, "/openapi.json": 1}
_CHANGES: _Limits = {
    "read out --reader scripted": (20, 80),
    "delete out": (4, 5),
    "import out": (12, 40),
}


class _Cost(NamedTuple):
    name: str
    cpu_s: float
    wall_s: float


def measure(scratch: Path) -> Iterator[Target]:
    unit_s = median(_python("", _UNIT, scratch).cpu_s for _ in range(5))
    print(f"  Each is over {unit_s:.2f} s of CPU, in which Python imports pydantic, httpx, NumPy and SQLAlchemy.")
    for cost, limit in _costs(scratch):
        yield Target(cost.name, cost.cpu_s / unit_s, limit, f"{cost.cpu_s:.2f} s of CPU in {cost.wall_s:.2f} s")


def _costs(scratch: Path) -> Iterator[tuple[_Cost, float]]:
    (folder := scratch / "alone").mkdir()
    # A new database's migrations are no command's cost.
    _command("runs", folder)
    for line, limit in _ALONE.items():
        yield _command(line, folder), limit
    for place, size in enumerate(_SIZES):
        (folder := scratch / ("small", "large")[place]).mkdir()
        _write_events(folder / "events.jsonl", size.events_in_file)
        for cost, limit in _on_a_run(folder, size, place):
            yield cost._replace(name=f"{folder.name}: {cost.name}"), limit


def _on_a_run(folder: Path, size: _Size, place: int) -> Iterator[tuple[_Cost, float]]:
    for line, limits in _COMMANDS.items():
        yield _command(line.format(**size._asdict()), folder), limits[place]
    for call, limits in _CALLS.items():
        code = f"memcurve.load('out').{call}"
        yield _python(code, ["-c", f"import memcurve; {code}"], folder), limits[place]
    run, port = Bundle(folder / "out").manifest().run, free_port()
    server = ["-m", "memcurve", "serve", "--port", str(port)]
    with (
        serving(server, folder, _environment(folder), port) as (url, pid),
        httpx.Client(base_url=url, timeout=None, trust_env=False) as http,
    ):

        def ask(method: str, route: str, body: bytes | None = None) -> _Cost:
            send = partial(http.request, method, route.format(run=run), content=body)
            cpu_s = psutil.Process(pid).cpu_times
            name = f"{method} {route.partition('?')[0]}"
            return _cost(name, lambda: send().raise_for_status(), lambda: sum(cpu_s()[:4]))

        for route, limit in ({} if place else _ROUTES_ALONE).items():
            yield ask("GET", route), limit
        for route, limits in _ROUTES.items():
            yield ask("GET", route), limits[place]
        yield ask("POST", "/v1/workloads?name=events.jsonl", (folder / "events.jsonl").read_bytes()), 0.5
        plan = {"systems": ["sqlite-fts"], "stages": size.stages.split(","), "queries": size.queries}
        yield ask("POST", "/v1/estimates", json.dumps(plan).encode()), 8
    for line, limits in _CHANGES.items():
        yield _command(line, folder), limits[place]


def _write_events(file: Path, count: int) -> None:
    rows = ({"text": event.text, "time": event.time} for event in SyntheticWorld(1).events(0, 0, count))
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


def _environment(folder: Path) -> dict[str, str]:
    """With no Docker engine, whose speed is not the lab's."""
    scratch = folder.parent
    return os.environ | {"MEMCURVE_HOME": str(scratch / "home"), "DOCKER_HOST": f"unix://{scratch}/no-engine"}


def _command(line: str, folder: Path) -> _Cost:
    return _python(line.replace(f" {_SYSTEMS}", ""), ["-m", "memcurve", *line.split()], folder)


def _python(name: str, arguments: Sequence[str], folder: Path) -> _Cost:
    def call() -> None:
        command = [sys.executable, *arguments]
        ended = subprocess.run(command, cwd=folder, env=_environment(folder), capture_output=True, text=True)
        if ended.returncode:
            raise SystemExit(f"{name} failed:\n{ended.stdout}{ended.stderr}")

    return _cost(name, call, lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))


def _cost(name: str, call: Callable[[], object], cpu_s: Callable[[], float]) -> _Cost:
    spent, start = cpu_s(), time.perf_counter()
    call()
    return _Cost(name, cpu_s() - spent, time.perf_counter() - start)
