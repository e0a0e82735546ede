"""Timing a product through its adapter, and through a script that calls it directly in the product's environment."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from benchmarks.lab import Target
from memcurve.home import Home
from memcurve.launchers.provisions import host_variables
from memcurve_adapters.installing import HOST_LIBRARIES, python_environment
from memcurve_adapters.manifest import packaged_systems
from memcurve_contract.client import Client, Timed
from memcurve_contract.wire import RetrieveReply, RetrieveRequest

AGENT = "adapter"
TIME = datetime(2025, 1, 1, tzinfo=UTC)
Direct = Callable[[str, object], float]
"""Makes the call of that name, and says how long it took."""


@contextmanager
def direct_calls(
    system: str, home: Home, scratch: Path, variables: Mapping[str, str], requirements: Path | None = None
) -> Iterator[Direct]:
    requirements = requirements or packaged_systems()[system].folder / "requirements.txt"
    python = python_environment(home.installs, requirements, HOST_LIBRARIES)
    command: list[str | Path] = [python, "-P", Path(__file__).with_name(f"{system}_direct.py")]
    env = {**os.environ, **host_variables(scratch / "host"), **variables}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def call(name: str, argument: object) -> float:
            assert child.stdin and child.stdout
            print(json.dumps([name, argument]), file=child.stdin, flush=True)
            if not (answer := child.stdout.readline()):
                raise SystemExit("The direct calls failed, as above.")
            return float(answer)

        yield call


def in_turns(what: str, turns: int, *sides: Callable[[int], float]) -> Target:
    """The adapter's median over the SDK's. They take turns to go first, and turn 0 only warms up."""
    seconds: list[list[float]] = [[] for _ in sides]
    for turn in range(turns + 1):
        for side in (turn % 2, 1 - turn % 2):
            seconds[side].append(sides[side](turn))
    adapter_s, direct_s = (median(taken[1:]) for taken in seconds)
    detail = f"{adapter_s * 1000:.1f} ms against {direct_s * 1000:.1f} ms"
    return Target(f"{what}, adapter over SDK", adapter_s / direct_s, 1.1, detail)


def question(turn: int) -> str:
    return f"When does gate {turn} open?"


def ten_hits(client: Client, turn: int) -> Timed[RetrieveReply]:
    found = client.retrieve(RetrieveRequest(agent=AGENT, query=question(turn), k=10, time=TIME))
    if sum(bool(hit.text) for hit in found.reply.hits) != 10:
        raise SystemExit("The adapter did not give ten texts.")
    return found
