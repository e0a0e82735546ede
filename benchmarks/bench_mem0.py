"""mem0's system time through its adapter against the same calls made directly, in turns, with one gateway."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks.direct import AGENT, TIME, direct_calls, in_turns, question, ten_hits
from benchmarks.lab import Target
from memcurve.home import Home
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running.run import standalone
from memcurve_adapters.embeddings import Embedder
from memcurve_contract.client import Client
from memcurve_contract.wire import Event

_BATCH = 10
_TURNS = 100


def measure(scratch: Path) -> Iterator[Target]:
    home = Home.from_environment()
    with (
        standalone(Plan.model_validate({"systems": ["mem0"]}), home, Progress()) as mem0,
        # Beside the adapter's own files, since a write's time is mostly its file system's.
        home.occupy("mem0-direct") as data,
    ):
        models_url = psutil.Process(mem0.watch.pid).environ()["MEMCURVE_MODELS_URL"]
        _fill_cache(models_url)
        own = {"MEMCURVE_MODELS_URL": models_url, "MEMCURVE_DATA": str(data / "data")}
        with Client(mem0.url, direct=True) as client, direct_calls("mem0", home, scratch, own) as direct:
            yield in_turns(
                f"storing {_BATCH} events",
                _TURNS,
                lambda turn: _seconds(client.store(AGENT, _events(turn)).system_ms),
                lambda turn: direct("store", [event.model_dump(mode="json") for event in _events(turn)]),
            )
            yield in_turns(
                f"retrieving 10 of {_BATCH * (_TURNS + 1):,}",
                _TURNS,
                lambda turn: _seconds(ten_hits(client, turn).system_ms),
                lambda turn: direct("retrieve", question(turn)),
            )


def _fill_cache(models_url: str) -> None:
    """Otherwise the side that goes first would pay for the model, whose time would also hide the adapter's."""
    with closing(Embedder(models_url)) as embedder:
        for turn in range(_TURNS + 1):
            embedder.embed([question(turn), *(event.text for event in _events(turn))])


def _events(turn: int) -> list[Event]:
    return [
        Event(id=f"e{n}", text=f"Gate {n} opens at {n % 24}.", time=TIME, session=f"s{turn}", source="user")
        for n in range(turn * _BATCH, (turn + 1) * _BATCH)
    ]


def _seconds(system_ms: float | None) -> float:
    if system_ms is None:
        raise SystemExit("The adapter gave no Server-Timing.")
    return system_ms / 1000
