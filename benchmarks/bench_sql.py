"""Bulk ingestion into each SQL system through the lab, against the same statements run directly.

Directly means the adapter's own `store` and `settle` in this process, on events that were parsed and embedded before
the clock started: no HTTP, JSON or gateway. `null`'s time for the same events is the lab's floor.
"""

import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np

from benchmarks.lab import Target, lab_batches, run_lab
from memcurve.containers.addresses import backends_variable
from memcurve.home import Home
from memcurve.launchers.instruments import open_instruments
from memcurve.launchers.local import Processes, place_backends
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running.run import new_run_id
from memcurve_adapters.backend_manifest import needed_backends
from memcurve_adapters.embeddings import Embedder, Vectors
from memcurve_adapters.loading import load_memory_class
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.memory import Address, Setup
from memcurve_analysis.measurements import ALL
from memcurve_contract.wire import Event

# Fewer events with vectors, since each run embeds them anew, off the clock.
_GROUPS = {
    40_000: ("sqlite-btree", "sqlite-fts", "pg-btree", "pg-gin"),
    3_000: ("sqlite-hybrid", "pg-hnsw", "pg-hybrid"),
}
_BATCH = 1000
_ROUNDS = 2
_AT_MOST = 2


def measure(scratch: Path) -> Iterator[Target]:
    # Each run has a home of its own, and would otherwise install the server again.
    os.environ.setdefault("MEMCURVE_INSTALLS", str(Home.from_environment().installs))
    for size, systems in _GROUPS.items():
        sent = lab_batches(size, _BATCH, scratch / f"spool-{size}")
        batches = [list(map(Event.model_validate_json, events)) for events in sent]
        vectors = _embed(batches, scratch / "home") if packaged_systems()[systems[0]].models else {}
        lab: defaultdict[str, list[float]] = defaultdict(list)
        direct: defaultdict[str, list[float]] = defaultdict(list)
        # In turns, so that a drift of the machine falls on both sides.
        for round_ in range(_ROUNDS):
            for system, seconds in _through_the_lab([*systems, "null"], size, scratch / f"lab-{size}-{round_}"):
                lab[system].append(seconds)
            for system in systems:
                direct[system].append(_directly(system, batches, vectors, scratch / f"{system}-{round_}"))
        for system in systems:
            yield _target(system, size, median(lab[system]), median(direct[system]), median(lab["null"]))


def _target(system: str, size: int, lab: float, direct: float, floor: float) -> Target:
    name = f"{system}, through the lab over directly"
    detail = f"{lab:.2f} s against {direct:.2f} s for {size:,} events, and the lab's floor is {floor:.2f} s"
    if lab / direct <= _AT_MOST:
        return Target(name, lab / direct, _AT_MOST, detail)
    missed = f"with the floor it is missed, at {lab / direct:.3g}: {detail}"
    return Target(f"{name}, less the floor", (lab - floor) / direct, _AT_MOST, missed)


def _embed(batches: Sequence[Sequence[Event]], folder: Path) -> dict[str, Vectors]:
    """By the lab's default model."""
    folder.mkdir(exist_ok=True)
    plan, home, run = Plan.model_validate({"systems": ["file-vector"]}), Home(folder), new_run_id()
    vectors: dict[str, Vectors] = {}
    with home.occupy(run), open_instruments(plan, home, run, Progress(), labelled_only=False, resumed=False) as site:
        site.gateway.start()
        with closing(Embedder(site.gateway.control.cell_url(run))) as embedder:
            for batch in batches:
                texts = [event.text for event in batch]
                vectors.update(zip(texts, embedder.embed(texts), strict=True))
    return vectors


def _through_the_lab(systems: Sequence[str], size: int, folder: Path) -> Iterator[tuple[str, float]]:
    options = {"batch": _BATCH, "single_writes": 0, "warmups": 0, "idle_s": 0, "probe_s": 0}
    plan = folder.with_suffix(".yaml")
    plan.write_text(json.dumps({"systems": systems, "stages": [size], "queries": 1, "options": options}))
    for row in run_lab([str(plan)], folder).bundle.measurements():
        if row.metric == "ingest_events_per_s" and row.slice == ALL and row.repeat and row.value:
            yield row.system, size / row.value


def _directly(system: str, batches: Sequence[Sequence[Event]], vectors: Mapping[str, Vectors], folder: Path) -> float:
    manifest = packaged_systems()[system]
    settings = manifest.settings({})
    backends = needed_backends(manifest, settings)
    placed = place_backends(backends)
    folder.mkdir()
    with ExitStack() as stack:
        env = {**os.environ, **backends_variable(placed), "MEMCURVE_SETTINGS": json.dumps(settings)}
        Processes(stack, folder, env).start_backends(backends)
        stack.enter_context(patch.object(Embedder, "embed", lambda _, texts: np.stack([vectors[t] for t in texts])))
        addresses = {one.manifest.name: Address(one.host, one.ports, one.password) for one in placed}
        memory = stack.enter_context(
            closing(load_memory_class(manifest.folder)(Setup(folder, settings, "", addresses)))
        )
        # As in a cell, a scratch agent comes first.
        memory.store("scratch", batches[0][:1])
        memory.clear("scratch")
        memory.settle("scratch")
        start = time.perf_counter()
        for batch in batches:
            memory.store("a" * 17, batch)
        memory.settle("a" * 17)
        return time.perf_counter() - start
