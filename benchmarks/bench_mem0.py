"""mem0's system time through its adapter against the same calls made directly, in turns, with one gateway."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import psutil

from benchmarks.direct import direct_calls, in_turns
from benchmarks.target import Target
from memcurve.home import Home
from memcurve.launchers.provisions import host_variables
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running.standalone import standalone
from memcurve_adapters.embeddings import Embedder
from memcurve_adapters.installing import HOST_LIBRARIES, python_environment
from memcurve_adapters.manifest import packaged_systems
from memcurve_contract.client import Client
from memcurve_contract.wire import Event, RetrieveRequest

_BATCH = 10
_TURNS = 100
_AGENT = "adapter"
_TIME = datetime(2025, 1, 1, tzinfo=UTC)
_SCRIPT = Path(__file__).with_name("mem0_direct.py")

_Side = Callable[[int], float]


def measure(scratch: Path) -> Iterator[Target]:
    home = Home.from_environment()
    with standalone(Plan.model_validate({"systems": ["mem0"]}), home, Progress()) as mem0:
        models_url = psutil.Process(mem0.watch.pid).environ()["MEMCURVE_MODELS_URL"]
        _fill_cache(models_url)
        with Client(mem0.url, direct=True) as client, _direct(models_url, home, scratch) as direct:
            yield _compared(
                f"storing {_BATCH} events",
                lambda turn: _seconds(client.store(_AGENT, _events(turn)).system_ms),
                lambda turn: direct("store", [event.model_dump(mode="json") for event in _events(turn)]),
            )
            yield _compared(
                f"retrieving 10 of {_BATCH * (_TURNS + 1):,}",
                lambda turn: _retrieve(client, _question(turn)),
                lambda turn: direct("retrieve", _question(turn)),
            )


def _fill_cache(models_url: str) -> None:
    """Otherwise the side that goes first would pay for the model, whose time would also hide the adapter's."""
    with closing(Embedder(models_url)) as embedder:
        for turn in range(_TURNS + 1):
            embedder.embed([_question(turn), *(event.text for event in _events(turn))])


def _compared(what: str, *sides: _Side) -> Target:
    adapter_s, direct_s = in_turns(_TURNS, *sides)
    detail = f"{adapter_s * 1000:.1f} ms against {direct_s * 1000:.1f} ms"
    return Target(f"{what}, adapter over SDK", adapter_s / direct_s, 1.1, detail)


def _events(turn: int) -> list[Event]:
    return [
        Event(id=f"e{n}", text=f"Gate {n} opens at {n % 24}.", time=_TIME, session=f"s{turn}", source="user")
        for n in range(turn * _BATCH, (turn + 1) * _BATCH)
    ]


def _question(turn: int) -> str:
    return f"When does gate {turn} open?"


def _retrieve(client: Client, text: str) -> float:
    found = client.retrieve(RetrieveRequest(agent=_AGENT, query=text, k=10, time=_TIME))
    if len(found.reply.hits) != 10:
        raise SystemExit("The adapter did not give ten hits.")
    return _seconds(found.system_ms)


def _seconds(system_ms: float | None) -> float:
    if system_ms is None:
        raise SystemExit("The adapter gave no Server-Timing.")
    return system_ms / 1000


@contextmanager
def _direct(models_url: str, home: Home, scratch: Path) -> Iterator[Callable[[str, object], float]]:
    requirements = packaged_systems()["mem0"].folder / "requirements.txt"
    command: list[str | Path] = [python_environment(home.installs, requirements, HOST_LIBRARIES), "-P", _SCRIPT]
    # Beside the adapter's own files, since a write's time is mostly its file system's.
    with home.occupy("mem0-direct") as data:
        own = {"MEMCURVE_MODELS_URL": models_url, "MEMCURVE_DATA": str(data / "data")}
        env = os.environ | host_variables(scratch / "host") | own
        with direct_calls(command, env) as call:
            yield call
