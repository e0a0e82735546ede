"""A real Cassandra node: its flush, its probe and its layout, against its files."""

import os
from dataclasses import replace

import httpx
import pytest
from cassandra.cluster import Cluster
from cassandra.concurrent import execute_concurrent_with_args

from memcurve_adapters.backends.cassandra.node import JOLOKIA_USER, NodeError, flush
from memcurve_collector.folders import allocated_bytes
from tests.backends.servers import served

pytestmark = pytest.mark.slow

ROWS, ROW_BYTES, MIB = 300, 1000, 1 << 20


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with served("cassandra", tmp_path_factory.mktemp("cassandra")) as node:
        node.when_empty = node.probe()
        plant(node, "graph.quads_by_entity")
        plant(node, "config.config")
        flush(node.address)
        yield node


def plant(node, table):
    """Random bytes, which do not compress."""
    replication = "{'class': 'SimpleStrategy', 'replication_factor': 1}"
    with Cluster([node.address.host], connect_timeout=60, control_connection_timeout=60) as cluster:
        session = cluster.connect()
        session.default_timeout = 60
        session.execute(f"CREATE KEYSPACE IF NOT EXISTS {table.split('.')[0]} WITH replication = {replication}")
        session.execute(f"CREATE TABLE IF NOT EXISTS {table} (id blob PRIMARY KEY, body blob)")
        rows = [(os.urandom(8), os.urandom(ROW_BYTES)) for _ in range(ROWS)]
        execute_concurrent_with_args(session, session.prepare(f"INSERT INTO {table} (id, body) VALUES (?, ?)"), rows)


def files(node, table, pattern="*"):
    return list(node.store.root.glob(f"data/{table.replace('.', '/')}-*/nb-{pattern}"))


def length(node, table):
    return sum(file.stat().st_size for file in files(node, table))


def test_an_empty_server_reads_as_zero_and_not_as_unknown(node):
    assert (node.when_empty.bytes, node.when_empty.note) == ({}, "")


def test_the_probe_gives_the_length_of_each_tables_files_to_the_byte(node):
    sizes = node.probe().bytes
    for table in ("graph.quads_by_entity", "config.config"):
        assert sizes[table] == length(node, table) > ROWS * ROW_BYTES
    assert not [table for table in sizes if table.startswith("system")]


def test_without_jolokia_sizes_are_whole_mebibytes_and_say_so(node):
    size = node.probe(ports={"cql": node.address.ports["cql"]})
    assert size.bytes["config.config"] == MIB > length(node, "config.config")
    assert "rounded up" in size.note


def test_what_is_not_flushed_is_named_until_it_is(node):
    plant(node, "config.late")
    before = node.probe()
    assert before.bytes["config.late"] == 0
    assert "lower bound" in before.note
    flush(node.address)
    after = node.probe()
    assert after.bytes["config.late"] > ROWS * ROW_BYTES
    assert "lower bound" not in after.note


def test_a_flush_waits_for_the_compaction_that_it_causes(node):
    counts = []
    for _ in range(4):
        plant(node, "config.compacted")
        flush(node.address)
        counts.append(len(files(node, "config.compacted", "*-Data.db")))
    assert counts == [1, 2, 3, 1]
    assert node.probe().bytes["config.compacted"] == length(node, "config.compacted")


def test_only_triple_tables_count_as_graph_and_indexes(node):
    roles, (folder,) = node.roles(), node.store.root.glob("data/graph/*")
    assert roles["graph"] + roles["indexes"] == allocated_bytes([folder])
    assert roles["graph"] > ROWS * ROW_BYTES > roles["indexes"] > 0
    assert roles["logs"] > 0


def test_it_keeps_to_its_own_address(node):
    assert node.hosts() - {"127.0.0.1"} == {node.address.host}


def test_jolokia_needs_the_password_and_runs_nothing_but_a_flush(node):
    with pytest.raises(NodeError, match="401"):
        flush(replace(node.address, password="wrong"))
    url = f"http://{node.address.host}:{node.address.ports['jolokia']}/jolokia/"
    collect = {"type": "exec", "mbean": "java.lang:type=Memory", "operation": "gc"}
    reply = httpx.post(url, json=collect, auth=(JOLOKIA_USER, node.address.password), trust_env=False)
    assert reply.json()["status"] == 403


def test_the_probe_leaves_nothing_behind(node):
    node.assert_probe_leaves_nothing()


def test_a_node_that_cannot_be_reached_gives_no_sizes(node):
    size = node.probe(ports={"cql": 1})
    assert size.bytes == {}
    assert "NoHostAvailable" in size.note


def test_it_starts_again_on_what_a_kill_left(node):
    node.kill_and_restart()
    assert node.probe().bytes["config.config"] == length(node, "config.config") > 0
