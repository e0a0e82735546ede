"""The `trustgraph` adapter against the same SDK calls made directly, in turns, on one stack."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.direct import direct_calls, in_turns
from benchmarks.target import Target
from memcurve.home import Home
from memcurve.launchers.base import Launched
from memcurve.launchers.provisions import host_variables
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running.standalone import standalone
from memcurve_adapters.installing import HOST_LIBRARIES, python_environment
from memcurve_adapters.manifest import packaged_systems
from memcurve_contract.client import Client
from memcurve_contract.wire import Event, RetrieveRequest

_EVENTS = 500
_ROUNDS = 6
_QUERIES = 60
_AGENT = "adapter"
_TIME = datetime(2025, 1, 1, tzinfo=UTC)
_SCRIPT = Path(__file__).with_name("trustgraph_direct.py")

_Call = Callable[[str, object], float]


def measure(scratch: Path) -> Iterator[Target]:
    home = Home.from_environment()
    with (
        standalone(Plan.model_validate({"systems": ["trustgraph"]}), home, Progress()) as stack,
        Client(stack.url, direct=True) as client,
        _direct(stack, home, scratch) as direct,
    ):
        stores = in_turns(
            _ROUNDS,
            lambda turn: _store(client, _events(turn)),
            lambda turn: direct("store", [event.model_dump(mode="json") for event in _events(turn)]),
        )
        yield _target(f"storing {_EVENTS} events until settled", *stores)
        queries = in_turns(
            _QUERIES,
            lambda turn: _retrieve(client, _question(turn)),
            lambda turn: direct("retrieve", _question(turn)),
        )
        yield _target("retrieving 10 hits", *queries)


def _target(what: str, adapter_s: float, direct_s: float) -> Target:
    detail = f"{adapter_s * 1000:.0f} ms against {direct_s * 1000:.0f} ms"
    return Target(f"{what}, adapter over SDK", adapter_s / direct_s, 1.1, detail)


def _events(turn: int) -> list[Event]:
    return [
        Event(id=f"e{turn}-{n}", text=f"Gate {n} opens at {n % 24}.", time=_TIME, session=f"s{n // 20}", source="user")
        for n in range(_EVENTS)
    ]


def _question(turn: int) -> str:
    return f"When does gate {turn} open?"


def _store(client: Client, events: list[Event]) -> float:
    start = time.perf_counter()
    client.store(_AGENT, events)
    while not client.settle(_AGENT).reply.settled:
        time.sleep(0.1)
    return time.perf_counter() - start


def _retrieve(client: Client, text: str) -> float:
    found = client.retrieve(RetrieveRequest(agent=_AGENT, query=text, k=10, time=_TIME))
    if sum(bool(hit.text) for hit in found.reply.hits) != 10:
        raise SystemExit("The adapter did not give ten texts.")
    return found.ms / 1000


@contextmanager
def _direct(stack: Launched, home: Home, scratch: Path) -> Iterator[_Call]:
    requirements = packaged_systems()["trustgraph"].folder / "requirements.txt"
    command: list[str | Path] = [python_environment(home.installs, requirements, HOST_LIBRARIES), "-P", _SCRIPT]
    stores = {service.name: service.store for service in stack.watch.services if service.store}
    backends = {name: store.model_dump(include={"host", "ports", "password"}) for name, store in stores.items()}
    env = os.environ | host_variables(scratch / "host") | {"MEMCURVE_BACKENDS": json.dumps(backends), "no_proxy": "*"}
    with direct_calls(command, env) as call:
        yield call
