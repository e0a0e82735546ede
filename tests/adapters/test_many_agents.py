"""The built-in systems with more agents than the process may have file handles."""

import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime

import psutil
import pytest

from memcurve_adapters.designs import postgres as postgres_design
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.memory import Query
from memcurve_collector.folders import allocated_bytes
from memcurve_collector.postgres import database_size
from memcurve_contract.wire import Event
from tests.adapters.in_process import FILES, SQLITE, connect, opened, running_postgres
from tests.adapters.serving import hosted

NOW = datetime(2025, 1, 1, tzinfo=UTC)
SPARE_HANDLES = 30
AGENTS = [f"agent{number}" for number in range(2 * SPARE_HANDLES)]
WITH_DATABASES = (*SQLITE, "supersede")
QUESTION = Query("Where does Mara keep her boat", 5, NOW)


@contextmanager
def few_handles():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (psutil.Process().num_fds() + SPARE_HANDLES, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def fact(agent):
    return f"Mara keeps her boat at {agent}."


def populate(memory, agents):
    for agent in agents:
        memory.store(agent, [Event(id="e1", text=fact(agent), time=NOW, session="s", source="user", metadata={})])


@pytest.mark.parametrize("name", [*FILES, *WITH_DATABASES, "fast-weights", "sketch-ring", "recent"])
def test_each_of_more_agents_than_handles_gets_its_own_fact_and_counts_in_the_size(name, tmp_path):
    params = {"open_databases": 4} if name in WITH_DATABASES else {}
    with opened(name, tmp_path, **params) as memory, few_handles():
        populate(memory, AGENTS[:1])
        threads = threading.active_count()
        populate(memory, AGENTS[1:])
        if "settle" in packaged_systems()[name].capabilities:
            assert all(memory.settle(agent) for agent in AGENTS)
        for agent in AGENTS:
            assert [hit.text for hit in memory.retrieve(agent, QUESTION)] == [fact(agent)]
        whole, *each = (
            sum(part.bytes or 0 for part in memory.snapshot_size(who).components) for who in [None, *AGENTS]
        )
        assert whole == sum(each) > 0
        assert threading.active_count() <= threads


def test_the_limit_on_handles_does_stop_a_system_that_keeps_every_agent_open(tmp_path):
    with (
        opened("sqlite-fts", tmp_path, open_databases=len(AGENTS)) as memory,
        few_handles(),
        pytest.raises(Exception, match=r"unable to open|disk I/O"),
    ):
        populate(memory, AGENTS)


@pytest.mark.parametrize("name", WITH_DATABASES)
def test_the_databases_that_stay_open_by_default_take_under_half_of_256_handles(name):
    assert 3 * packaged_systems()[name].settings({})["open_databases"] < 128


def test_the_disk_walk_counts_more_folders_than_there_are_handles(tmp_path):
    for agent in AGENTS:
        (tmp_path / agent).mkdir()
        (tmp_path / agent / "events").write_bytes(b"x" * 5000)
    with few_handles():
        counted = allocated_bytes([tmp_path])
    assert counted == sum(path.stat().st_blocks * 512 for path in tmp_path.rglob("*"))


@pytest.mark.slow
def test_calls_that_arrive_together_each_get_their_own_agents_answer(tmp_path):
    with hosted(packaged_systems()["sqlite-fts"].folder, tmp_path) as system, ThreadPoolExecutor(16) as callers:

        def store_and_ask(agent):
            system.store(agent, {"e1": fact(agent)})
            return [hit["text"] for hit in system.hits(agent, QUESTION.text)]

        assert list(callers.map(store_and_ask, AGENTS)) == [[fact(agent)] for agent in AGENTS]


@pytest.mark.slow
def test_partitions_settle_over_several_polls_and_are_sized_as_one_table(tmp_path, monkeypatch):
    monkeypatch.setattr(postgres_design, "_SETTLING_A_CALL_S", 0)
    with running_postgres(tmp_path) as server, opened("pg-hnsw", tmp_path, server, layout="per_agent") as memory:
        populate(memory, AGENTS[:3])
        assert [memory.settle(AGENTS[0]) for _ in range(3)] == [False, False, True]
        with connect(server) as connection:
            analysed = "SELECT reltuples FROM pg_class WHERE relispartition AND relkind = 'r'"
            assert connection.execute(analysed).fetchall() == [(1,)] * 3
        size = database_size(f"postgresql://memcurve@{server.host}:{server.ports['sql']}/memcurve", server.password)
        reported = {part.name: part.bytes for part in memory.snapshot_size(None).components}
    assert size.tables == {"public.events": reported["events"] + reported["vectors"]}
    assert size.indexes["public.events_by_embedding"] == reported["hnsw"]
    assert sum(size.indexes.values()) == reported["hnsw"] + reported["b-trees"]
