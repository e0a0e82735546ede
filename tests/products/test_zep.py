import pytest

from tests.adapters.serving import event
from tests.hosted.clients import ClientTests, assert_cleans_up, client_fixture
from tests.hosted.stand_ins.zep import Zep
from tests.products.harness import settle

pytestmark = pytest.mark.product("zep")
running = client_fixture("zep", Zep)


class TestZep(ClientTests):
    shown = ("user: {}", "Extracted: {} (2024 - 2025)")

    def test_several_events_go_in_a_batch_and_only_what_was_said_has_a_speaker(self, system, agent):
        events = [event("e1", "Ann: Hello."), event("e2", "Hi.") | {"source": "assistant"}]
        system.stand_in.calls.clear()
        system.post("store", agent=agent, events=[*events, event("e3", "A page.") | {"source": "web"}])
        assert [path.rpartition("/")[2] for _, path in system.stand_in.calls] == [
            "graphs",
            "batches",
            "items",
            "process",
        ]
        *_, kept = system.stand_in.tenants.values()
        assert [record.text for record in kept] == ["Ann: Hello.", "assistant: Hi.", "A page."]

    def test_a_long_event_becomes_several_episodes_that_are_forgotten_together(self, system, agent):
        system.store(agent, {"long": "word " * 5000})
        settle(system, agent)
        assert system.ids(agent, "word") == ["long"] * 3
        assert system.post("forget", agent=agent, event_ids=["long", "unknown"]) == {"forgotten": 1}
        assert system.hits(agent, "word") == []


class WithDrafts(Zep):
    def plant(self, name):
        super().plant(name)
        self.batches[name] = {"uuid": name, "status": "draft", "metadata": {"cell": name.rpartition("_")[0]}}


def test_a_dead_cells_leftovers_are_removed_and_nothing_else(tmp_path):
    stand_in = WithDrafts()
    assert_cleans_up("zep", stand_in, tmp_path)
    assert set(stand_in.batches) == set(stand_in.tenants)
