"""Calls side by side: a planted wait under the load suite, and `pg-gin` against the same statements from a pool."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from psycopg_pool import ConnectionPool

from benchmarks.lab import Target, run_lab, serving
from memcurve.containers.addresses import backends_variable
from memcurve.home import Home
from memcurve.launchers.local import Processes, place_backends
from memcurve_adapters.backend_manifest import needed_backends
from memcurve_adapters.designs.postgres import admitted_by, connection_options
from memcurve_adapters.loading import load_memory_class
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.memory import Address, Query, Setup
from memcurve_contract.client import Client
from memcurve_contract.wire import RetrieveReply, RetrieveRequest
from memcurve_suites.common.script import prepare_script
from memcurve_suites.load.generator import Call, Schedule, generate
from memcurve_suites.load.transport import Endpoint
from memcurve_workloads.synthetic import SyntheticWorld

_CLIENTS = 16
_LEAST_GAIN = 8
_LEAST_SHARE = 0.7
_CORES_ARE_FULL = 0.9
_EVENTS = 10_000
_QUESTIONS = 200
_CALLS = 1000
_ROUNDS = 3
_AGENT = "a" * 17
_TIME = datetime(2025, 1, 1, tzinfo=UTC)

_PLANTED = """
import asyncio, time
from memcurve_adapters.memory import Memory

class Waiting(Memory):
    keeps_nothing = True
    concurrency = {concurrency!r}

    {define} store(self, agent, events):
        {sleep}(0.02)

    {define} retrieve(self, agent, query):
        {sleep}(0.02)
        return []
"""
_WAYS: dict[str, dict[str, str | None]] = {
    "serial": {"concurrency": None, "define": "def", "sleep": "time.sleep"},
    "threads": {"concurrency": "all", "define": "def", "sleep": "time.sleep"},
    "asynchronous": {"concurrency": None, "define": "async def", "sleep": "await asyncio.sleep"},
}
_Statement = tuple[str, dict[str, object]]


def measure(scratch: Path) -> Iterator[Target]:
    yield from _planted_wait(scratch)
    yield _postgres(scratch)


def _planted_wait(scratch: Path) -> Iterator[Target]:
    for name, way in _WAYS.items():
        (scratch / name).mkdir()
        (scratch / name / "adapter.py").write_text(_PLANTED.format(**way))
        (scratch / name / "system.yaml").write_text(f"name: {name}\nsummary: Waits 20 ms a call.\nverified: real\n")
    load = {"mixes": ["read"], "rates": [40], "concurrency": [_CLIENTS], "findable_writes": 0, "trial_s": 2}
    plan = {"suite": "load", "systems": [str(scratch / name) for name in _WAYS], "stages": [100], "queries": 20}
    (file := scratch / "plan.yaml").write_text(
        json.dumps(plan | {"options": {"idle_s": 0, "warmups": 2, "load": load}})
    )
    rates = {
        row.system: row.value
        for row in run_lab([str(file)], scratch / "lab").bundle.measurements()
        if row.metric == "throughput_per_s" and row.slice.startswith("concurrency") and row.repeat and row.value
    }
    if missing := _WAYS.keys() - rates.keys():
        raise SystemExit(f"The load suite gave no throughput for {', '.join(missing)}.")
    serial = rates.pop("serial")
    for name, rate in rates.items():
        detail = f"{rate / serial:.1f} times: {rate:,.0f} calls a second against {serial:,.0f}, with {_CLIENTS} clients"
        yield Target(
            f"with a wait of 20 ms, the serial rate over that of {name}", serial / rate, 1 / _LEAST_GAIN, detail
        )


@dataclass(frozen=True)
class _Trial:
    rate: float
    cores: dict[str, float]
    """How many each party kept busy."""

    def __str__(self) -> str:
        busy = ", ".join(f"{party} {cores:.2f}" for party, cores in self.cores.items())
        cost = 1000 * sum(self.cores.values()) / self.rate
        return f"{self.rate:,.0f} calls a second ({cost:.2f} ms of CPU each; cores busy: {busy})"


def _postgres(scratch: Path) -> Target:
    os.environ.setdefault("MEMCURVE_INSTALLS", str(Home.from_environment().installs))
    manifest, data = packaged_systems()["pg-gin"], scratch / "pg"
    settings = manifest.settings({})
    backends = needed_backends(manifest, settings)
    (placed,) = place_backends(backends)
    setup = Setup(data, settings, "", {"postgres": Address(placed.host, placed.ports, placed.password)})
    env = {**os.environ, **backends_variable([placed]), "MEMCURVE_SETTINGS": json.dumps(settings)}
    data.mkdir()
    with ExitStack() as stack:
        Processes(stack, data, env).start_backends(backends)
        host = ["-m", "memcurve_adapters", str(manifest.folder)]
        url, pid = stack.enter_context(serving(host, scratch, env | {"MEMCURVE_DATA": str(data)}))
        client = stack.enter_context(Client(url))
        requests = _fill(client, scratch / "spool")
        with closing(load_memory_class(manifest.folder)(setup)) as memory:
            statements = [_statement(memory, request) for request in requests]
        pool = stack.enter_context(ConnectionPool(kwargs=connection_options(setup), min_size=_CLIENTS, open=True))
        pool.wait()
        sides = partial(_through_the_lab, url, requests), partial(_directly, pool, statements)
        # Also warms both pools.
        if (found := sides[0]()()) != sides[1]()() or not any(found):
            raise SystemExit("The lab and the direct pool found different events, or none.")
        # In turns, so that a drift of the machine falls on both sides.
        rounds = [[_timed(side, pid) for side in sides] for _ in range(_ROUNDS)]
    lab, direct = (sorted(trials, key=lambda trial: trial.rate)[_ROUNDS // 2] for trials in zip(*rounds, strict=True))
    detail = f"the lab reaches {lab.rate / direct.rate:.0%} with {_CLIENTS} clients: {lab} against {direct}"
    if lab.rate >= _LEAST_SHARE * direct.rate:
        return Target("pg-gin, a direct pool's rate over the lab's", direct.rate / lab.rate, 1 / _LEAST_SHARE, detail)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    unused = 1 - sum(lab.cores.values()) / cores
    name = f"pg-gin misses {_LEAST_SHARE:.0%} of a direct pool's rate, so the share of {cores} cores left unused"
    return Target(name, unused, 1 - _CORES_ARE_FULL, detail)


def _fill(client: Client, spool: Path) -> list[RetrieveRequest]:
    script = prepare_script(
        SyntheticWorld(0), [_EVENTS], queries=_QUESTIONS, warmups=0, seed=0, spool=spool, advance=lambda _: None
    )
    (stage,) = script.stages
    for _, events in script.batches(stage, 0, _EVENTS, 1000):
        client.store_encoded(_AGENT, events)
    client.settle(_AGENT)
    asked = [RetrieveRequest(agent=_AGENT, query=question.text, k=10, time=_TIME) for question in stage.questions]
    return [asked[place % len(asked)] for place in range(_CALLS)]


def _statement(memory: Any, request: RetrieveRequest) -> _Statement:
    admitted, values = admitted_by(_AGENT, None)
    values["k"] = request.k
    return memory.ranked("events", admitted, Query(request.query, request.k, _TIME), values), values


def _through_the_lab(url: str, requests: Sequence[RetrieveRequest]) -> Callable[[], list[list[str]]]:
    """Makes the calls. What it returns reads the events' ids from the replies, off the clock as in the suite."""
    calls = [Call("retrieve", request.model_dump_json().encode()) for request in requests]
    schedule = Schedule(calls=calls, connections=_CLIENTS, rate=None, deadline_s=120, reply_s=10)
    bodies = [
        reply.body for reply in generate(Endpoint(url), schedule, lambda: None).replies if reply and reply.status == 200
    ]
    if len(bodies) != len(calls):
        raise SystemExit("pg-gin did not answer every call.")
    return lambda: [[hit.event_ids[0] for hit in RetrieveReply.model_validate_json(body).hits] for body in bodies]


def _directly(pool: ConnectionPool[Any], statements: Sequence[_Statement]) -> Callable[[], list[list[str]]]:
    left, found = iter(list(enumerate(statements))), {}

    def client(_: int) -> None:
        for place, statement in left:
            with pool.connection() as connection:
                found[place] = connection.execute(*statement).fetchall()

    with ThreadPoolExecutor(_CLIENTS) as threads:
        list(threads.map(client, range(_CLIENTS)))
    return lambda: [[row[1] for row in found[place]] for place in sorted(found)]


def _timed(side: Callable[[], object], host: int) -> _Trial:
    own = psutil.Process()
    server = [child for child in own.children(recursive=True) if child.name() == "postgres"]
    parties = {"clients": [own], "host": [psutil.Process(host)], "PostgreSQL": server}

    def used() -> dict[str, float]:
        return {name: sum(_cpu_s(one) for one in processes) for name, processes in parties.items()}

    before, start = used(), time.perf_counter()
    side()
    seconds = time.perf_counter() - start
    return _Trial(_CALLS / seconds, {name: (after - before[name]) / seconds for name, after in used().items()})


def _cpu_s(process: psutil.Process) -> float:
    try:
        return sum(process.cpu_times()[:2])
    except psutil.NoSuchProcess:  # An autovacuum worker.
        return 0
