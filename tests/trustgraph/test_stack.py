"""The real TrustGraph, on one stack for the module. Only the embedding model is a stand-in."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest
from cassandra.cluster import Cluster

from memcurve.launchers.provisions import host_variables
from memcurve_adapters.installing import HOST_LIBRARIES, python_environment
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.recipe import listens
from tests.adapters.any_text import assert_conforms, assert_declares_what_is_listed
from tests.adapters.serving import Hosted, event, free_port, host_environment, served
from tests.adapters.stand_in_embeddings import StandInEmbeddings
from tests.lab import wait_until
from tests.launching import launched

pytestmark = pytest.mark.slow

MODEL = StandInEmbeddings()


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    with served(MODEL) as url, launched("trustgraph", tmp_path_factory.mktemp("tg"), models_url=f"{url}/v1") as running:
        running.stores = {one.name: one.store for one in running.cell.watch.services if one.store}
        yield running


@pytest.fixture(scope="module")
def cql(system):
    remember(system, "first", {"e": "TrustGraph makes its keyspace with its first collection."})
    with Cluster([system.stores["cassandra"].host], connect_timeout=60, control_connection_timeout=60) as cluster:
        yield cluster.connect("default")


def ask(system, service, port, method, path, **options):
    store = system.stores[service]
    url = f"http://{store.host}:{store.ports[port]}{path}"
    return httpx.request(method, url, trust_env=False, timeout=120, **options)


def configure(system, **request):
    token = {"Authorization": f"Bearer tg_{system.stores['trustgraph'].password}"}
    body = {"workspace": "default", **request}
    return (
        ask(system, "trustgraph", "api", "POST", "/api/v1/config", json=body, headers=token).raise_for_status().json()
    )


def vector_collections(system):
    listed = ask(system, "qdrant_edge", "http", "GET", "/collections").json()["result"]["collections"]
    return {one["name"] for one in listed}


def remember(system, agent, texts):
    system.store(agent, texts)
    settle(system, agent)


def begin(system, agent, texts):
    """Gives the name of the new agent's collection."""
    before = vector_collections(system)
    remember(system, agent, texts)
    (collection,) = {name.split("_")[2] for name in vector_collections(system) - before}
    return collection


def settle(system, agent):
    wait_until(lambda: system.post("settle", agent=agent)["settled"])


def complaint(system, agent):
    replies = []

    def answered():
        replies.append(system.http.post("/v1/settle", json={"agent": agent}))
        return replies[-1].json() != {"settled": False}

    wait_until(answered)
    assert replies[-1].status_code == 500
    return replies[-1].json()["detail"]


def quads(cql, collection):
    return list(cql.execute("SELECT d, s, p, o FROM quads_by_collection WHERE collection = %s", [collection]))


@contextmanager
def second_adapter(system, folder, **settings):
    source = packaged_systems()["trustgraph"].folder
    python = python_environment(Path(os.environ["MEMCURVE_INSTALLS"]), source / "requirements.txt", HOST_LIBRARIES)
    backends = {name: one.model_dump(include={"host", "ports", "password"}) for name, one in system.stores.items()}
    settings |= {"vectors": "embedded", "bus": "pulsar" if "pulsar" in backends else "rabbitmq"}
    port = free_port()
    env = host_environment(
        port=port, data=folder / "data", models_url="-", backends=json.dumps(backends), settings=json.dumps(settings)
    )
    command = [python, "-m", "memcurve_adapters", source]
    with (
        subprocess.Popen(command, env=env | host_variables(folder / "host"), cwd=folder) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120) as http,
    ):
        try:
            wait_until(lambda: process.poll() is not None or listens("127.0.0.1", port))
            yield Hosted(process, http, None, None)
        finally:
            process.kill()


def test_a_settled_event_is_on_disk_with_its_provenance_and_was_embedded_as_it_is(system, cql):
    MODEL.requests.clear()
    tables = system.stores["cassandra"].root / "data/default"
    flushed, before = set(tables.glob("quads_by_*/*-Data.db")), vector_collections(system)
    system.post("store", agent="one", events=[event("e1", "The gate is green.") | {"metadata": {"a": "é"}}])
    settle(system, "one")
    (collection,) = {name.split("_")[2] for name in vector_collections(system) - before}
    assert [request["input"] for request in MODEL.requests] == [["The gate is green."]] * 2
    rows = quads(cql, collection)
    assert {row.o for row in rows if row.d == ""} == {"The gate is green.", '{"a":"é"}'}
    provenance = {row.p.rpartition("#")[2] for row in rows if row.d == "urn:graph:source"}
    assert provenance == {"generatedAtTime", "wasGeneratedBy", "wasAttributedTo"}
    assert set(tables.glob("quads_by_*/*-Data.db")) - flushed


def test_any_text_comes_back_unchanged(system):
    texts = {"empty": "", "nul": "a\0b", "iri": "https://a.invalid/b", "even": "🤗" * 4000, "long": "ab c" * 20_001}
    remember(system, "texts", texts)
    assert {hit["event_ids"][0]: hit["text"] for hit in system.hits("texts", "a", k=2**31 - 1)} == texts


def test_clearing_an_agent_spares_those_whose_names_it_starts(system, cql):
    collections = {agent: begin(system, agent, {"e": f"note of {agent}"}) for agent in ("run", "run_2", "Run")}
    # Still in the queues as the clear arrives.
    system.store("run", {f"late{n}": f"note {n}" for n in range(100)})
    system.post("clear", agent="run")
    settle(system, "run")
    assert system.hits("run", "note") == quads(cql, collections.pop("run")) == []
    for agent in collections:
        assert [hit["text"] for hit in system.hits(agent, "note")] == [f"note of {agent}"]


def test_vectors_that_are_dropped_in_silence_are_reported(system):
    collection = begin(system, "dropped", {"e0": "kept"})
    remember(system, "bystander", {"e0": "kept"})
    configure(system, operation="delete", keys=[{"type": "collection", "key": collection}])
    wait_until(lambda: not any(collection in name for name in vector_collections(system)))
    assert system.store("dropped", {"e1": "lost", "e2": "lost too"}) == {"stored": 2}
    said = complaint(system, "dropped")
    assert "silently dropped writes of agent dropped" in said
    assert "0 of 2 entity vectors, 0 of 2 chunk vectors" in said
    assert complaint(system, "dropped") == said
    settle(system, "bystander")


def test_a_missing_triple_is_reported(system, cql):
    collection = begin(system, "short", {"e0": "kept"})
    system.store("short", {"e1": "lost"})
    wait_until(lambda: len(quads(cql, collection)) == 8)
    (lost,) = (row for row in quads(cql, collection) if row.o == "lost")
    cql.execute("DELETE FROM quads_by_collection WHERE collection = %s AND d = '' AND s = %s", [collection, lost.s])
    assert "hold 3 of 4 triples" in complaint(system, "short")


def test_each_variant_searches_its_own_vectors_and_a_new_adapter_carries_on(system, tmp_path):
    collection = begin(system, "both", {"red": "red door", "blue": "blue gate"})
    search = packaged_systems()["trustgraph-documents"].params["search"].default
    with second_adapter(system, tmp_path, search=search) as documents:
        remember(documents, "both", {"green": "green hatch"})
        assert documents.ids("both", "green hatch")[0] == system.ids("both", "green hatch")[0] == "green"
        ask(system, "qdrant_edge", "http", "DELETE", f"/collections/t_default_{collection}_{MODEL.dimension}")
        assert system.hits("both", "blue gate") == []
        assert [hit["text"] for hit in documents.hits("both", "blue gate", k=1)] == ["blue gate"]


def test_the_embedded_engine_refuses_a_filter_that_it_would_pass_over(system):
    search = {"query": {"nearest": [1.0]}, "limit": 1, "with_payload": True, "filter": {"must": []}}
    reply = ask(system, "qdrant_edge", "http", "POST", "/collections/any/points/query", json=search)
    assert (reply.status_code, "filter" in reply.text) == (400, True)


def test_nothing_listens_or_calls_beyond_loopback(system):
    roots = [psutil.Process(service.pid) for service in system.cell.watch.services]
    links = [link for root in roots for one in (root, *root.children(True)) for link in one.net_connections()]
    hosts = {end.ip.removeprefix("::ffff:") for link in links for end in (link.laddr, link.raddr) if end}
    assert hosts and all(host.startswith("127.") for host in hosts), hosts


def test_it_declares_the_capabilities_that_its_manifest_lists(system):
    assert_declares_what_is_listed(system, "trustgraph")


def test_it_passes_the_conformance_check(system):
    assert_conforms(system)
