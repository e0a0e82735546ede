import psutil
import pytest

from tests.adapters.serving import TIME
from tests.adapters.stand_in_embeddings import StandInEmbeddings
from tests.products.built import built_fixture
from tests.products.harness import FACTS, ProductTests, settle

pytestmark = pytest.mark.product("memforge")
DIMENSIONS = StandInEmbeddings().dimension
system = built_fixture("MEMCURVE_TEST_MEMFORGE", "memforge", "memforge-extract", dimensions=DIMENSIONS)


class TestMemForge(ProductTests):
    pass


def test_a_memory_names_the_events_that_were_consolidated_into_it(system):
    system.store("joined", FACTS)
    settle(system, "joined")
    memories = system.post("list", agent="joined")["memories"]
    assert {memory["source"] for memory in memories} == {"user"}
    listed = sorted(memory["event_ids"] for memory in memories)
    assert listed == ([["e1"], ["e2"], ["e3"]] if system.manifest.name == "memforge" else [["e1", "e2", "e3"]])


def test_it_listens_on_loopback_alone(system):
    (server,) = [service for service in system.cell.watch.services if service.name == "memforge"]
    connections = psutil.Process(server.pid).net_connections()
    assert {one.laddr.ip for one in connections if one.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_summary_that_failed_is_an_error_where_summaries_are_wanted(system):
    system.store("outage", FACTS)
    system.models.failure = "no model today"
    try:
        settle(system, "outage")
    finally:
        system.models.failure = None
    reply = system.http.post("/v1/retrieve", json={"agent": "outage", "query": "bees", "k": 1, "time": TIME})
    assert reply.status_code == (200 if system.manifest.name == "memforge" else 500)
