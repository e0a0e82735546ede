"""Further tests for a product that keeps every plain fact, lists, forgets and is durable."""

from memcurve.launchers.clients import wait_until_ready
from memcurve_contract.client import Client
from tests.adapters.serving import event
from tests.products.harness import settle

FACTS = {"e1": "My hobby is beekeeping.", "e2": "My instrument is the violin.", "e3": "My subject is glaciers."}


def listed(system, agent):
    return {one for memory in system.post("list", agent=agent)["memories"] for one in memory["event_ids"]}


def kill_and_restart(system):
    system.cell.revival.kill()
    system.cell = system.cell.revival.restart()
    system.url = system.http.base_url = system.cell.url
    with Client(system.url, direct=True) as client:
        wait_until_ready(system.cell, client)


class KeepingTests:
    def test_hits_and_the_list_name_their_events_until_these_are_forgotten(self, system):
        system.store("keeper", FACTS)
        settle(system, "keeper")
        assert system.ids("keeper", FACTS["e2"])[0] == "e2"
        assert listed(system, "keeper") == set(FACTS)
        assert system.post("forget", agent="keeper", event_ids=["e2", "never"]) == {"forgotten": 1}
        assert system.post("forget", agent="keeper", event_ids=["e2"]) == {"forgotten": 0}
        settle(system, "keeper")
        assert listed(system, "keeper") == {"e1", "e3"}
        assert not any("violin" in hit["text"] for hit in system.hits("keeper", FACTS["e2"]))
        system.post("clear", agent="keeper")
        assert listed(system, "keeper") == set()

    def test_a_store_fails_if_a_model_that_it_needs_does(self, system):
        system.models.failure = "the model is away"
        try:
            reply = system.http.post("/v1/store", json={"agent": "unlucky", "events": [event("e1", FACTS["e1"])]})
            while reply.is_success and "settle" in system.manifest.capabilities and not reply.json().get("settled"):
                reply = system.http.post("/v1/settle", json={"agent": "unlucky"})
        finally:
            system.models.failure = None
        assert reply.status_code == (500 if system.manifest.models else 200), reply.text

    def test_what_it_acknowledged_survives_a_kill(self, system):
        system.store("survivor", FACTS)
        kill_and_restart(system)
        settle(system, "survivor")
        assert system.ids("survivor", FACTS["e3"])[0] == "e3"
