"""The real TrustGraph from text to answers, on one stack, with the scripted model and stand-in embeddings."""

from ipaddress import ip_address

import httpx
import psutil
import pytest
from cassandra.cluster import Cluster

from tests.adapters.serving import TIME
from tests.lab import wait_until
from tests.products.harness import FACTS, ProductTests, product_fixture, settle

pytestmark = pytest.mark.product("trustgraph-rag")
system = product_fixture("trustgraph-rag")


def store_of(system, name):
    return next(service.store for service in system.cell.watch.services if service.name == name)


def held(system):
    """The librarian's documents by kind, with its orders to process them."""
    with Cluster([store_of(system, "cassandra").host], connect_timeout=60, control_connection_timeout=60) as cluster:
        cql = cluster.connect("librarian")
        documents = {(row.document_type, row.id) for row in cql.execute("SELECT id, document_type FROM document")}
        return documents | {("processing", row.id) for row in cql.execute("SELECT id FROM processing")}


def objects(system):
    garage = store_of(system, "garage")
    url, token = f"http://{garage.host}:{garage.ports['admin']}/v2", {"Authorization": f"Bearer {garage.password}"}
    with httpx.Client(base_url=url, headers=token, timeout=60, trust_env=False) as admin:
        (bucket,) = admin.get("ListBuckets").json()
        return admin.get("GetBucketInfo", params={"id": bucket["id"]}).json()["objects"]


def ask(system, agent, query):
    return system.http.post("/v1/retrieve", json={"agent": agent, "query": query, "k": 100, "time": TIME})


def test_edges_are_traced_to_every_event_that_stated_them_and_asking_changes_nothing(system):
    system.store("traced", FACTS)
    system.store("traced", {"again": FACTS["e2"]})
    settle(system, "traced")
    reply = ask(system, "traced", "Who repairs violins?").json()
    assert {hit["text"]: hit["event_ids"] for hit in reply["hits"]} == {
        "lisbon definition Ann keeps bees in Lisbon.": ["e1"],
        "ann mentions lisbon": ["e1"],
        "sundays definition Bob repairs violins on Sundays.": ["e2", "again"],
        "bob mentions sundays": ["e2", "again"],
        "glaciers definition Cleo studies glaciers.": ["e3"],
        "cleo mentions glaciers": ["e3"],
    }
    assert reply["hits"][0]["event_ids"] == ["e2", "again"]
    assert reply["answer"] == FACTS["e2"]
    settle(system, "traced")
    again = ask(system, "traced", "Who repairs violins?").json()
    assert {hit["text"] for hit in again["hits"]} == {hit["text"] for hit in reply["hits"]}


def test_clearing_takes_the_agents_documents_chunks_and_answers_and_no_others(system):
    def garage_agrees():
        # It counts in the background.
        wait_until(lambda: objects(system) == sum(kind != "processing" for kind, _ in held(system)))

    system.store("bystander", {"e1": FACTS["e1"]})
    settle(system, "bystander")
    before = held(system)
    system.store("cleared", {"e1": FACTS["e1"]})
    settle(system, "cleared")
    system.hits("cleared", "bees")
    assert sorted(kind for kind, _ in held(system) - before) == ["answer", "chunk", "processing", "source"]
    garage_agrees()
    system.post("clear", agent="cleared")
    assert held(system) == before
    garage_agrees()


def test_nothing_listens_or_calls_beyond_loopback(system):
    roots = [psutil.Process(service.pid) for service in system.cell.watch.services]
    links = [link for root in roots for one in (root, *root.children(True)) for link in one.net_connections()]
    hosts = {end.ip.removeprefix("::ffff:") for link in links for end in (link.laddr, link.raddr) if end}
    assert hosts and all(ip_address(host).is_loopback for host in hosts), hosts


class TestTrustGraphRag(ProductTests):
    pass


# Last, since the adapter settles no more after a loss.
def test_a_model_that_fails_is_an_error_and_no_empty_memory(system):
    system.store("outage", {"e1": FACTS["e1"]})
    settle(system, "outage")
    system.models.failure = "no model today"
    assert ask(system, "outage", "bees").status_code == 500
    system.store("outage", {"e2": FACTS["e2"]})
    while (reply := system.http.post("/v1/settle", json={"agent": "outage"})).json() == {"settled": False}:
        pass
    assert reply.status_code == 500
    assert "silently dropped 1 of" in reply.json()["detail"]
