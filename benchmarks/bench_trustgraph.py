"""The `trustgraph` adapter against the same SDK calls made directly, in turns, on one stack."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.direct import AGENT, TIME, direct_calls, in_turns, question, ten_hits
from benchmarks.lab import Target
from memcurve.home import Home
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running.run import standalone
from memcurve_contract.client import Client
from memcurve_contract.wire import Event

_EVENTS = 500
_ROUNDS = 6
_QUERIES = 60


def measure(scratch: Path) -> Iterator[Target]:
    home = Home.from_environment()
    with standalone(Plan.model_validate({"systems": ["trustgraph"]}), home, Progress()) as stack:
        stores = {service.name: service.store for service in stack.watch.services if service.store}
        backends = {name: store.model_dump(include={"host", "ports", "password"}) for name, store in stores.items()}
        own = {"MEMCURVE_BACKENDS": json.dumps(backends), "no_proxy": "*"}
        with Client(stack.url, direct=True) as client, direct_calls("trustgraph", home, scratch, own) as direct:
            yield in_turns(
                f"storing {_EVENTS} events until settled",
                _ROUNDS,
                lambda turn: _store(client, _events(turn)),
                lambda turn: direct("store", [event.model_dump(mode="json") for event in _events(turn)]),
            )
            yield in_turns(
                "retrieving 10 hits",
                _QUERIES,
                lambda turn: ten_hits(client, turn).ms / 1000,
                lambda turn: direct("retrieve", question(turn)),
            )


def _events(turn: int) -> list[Event]:
    return [
        Event(id=f"e{turn}-{n}", text=f"Gate {n} opens at {n % 24}.", time=TIME, session=f"s{n // 20}", source="user")
        for n in range(_EVENTS)
    ]


def _store(client: Client, events: list[Event]) -> float:
    start = time.perf_counter()
    client.store(AGENT, events)
    while not client.settle(AGENT).reply.settled:
        time.sleep(0.1)
    return time.perf_counter() - start
