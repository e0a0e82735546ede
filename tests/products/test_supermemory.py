import pytest

from tests.adapters.serving import event
from tests.hosted.clients import ClientTests, all_listed, assert_cleans_up, client_fixture, failure
from tests.hosted.stand_ins.supermemory import Supermemory
from tests.products.harness import FACTS, settle

pytestmark = pytest.mark.product("supermemory")
running = client_fixture("supermemory", Supermemory)


class TestSupermemory(ClientTests):
    def test_a_write_that_may_have_been_done_is_not_sent_again(self, system, agent, monkeypatch):
        monkeypatch.setattr(system.stand_in, "fails_after_writing", True)
        assert "503" in failure(system, "store", agent=agent, events=[event("e1", "Once.")])
        assert len(system.stand_in.refusals) == 1
        system.stand_in.refusals.clear()

    def test_a_passage_names_all_of_its_turns_and_forgetting_one_keeps_the_others(self, system, agent, monkeypatch):
        system.store(agent, FACTS)
        assert system.post("forget", agent=agent, event_ids=["e2", "unknown"]) == {"forgotten": 1}
        settle(system, agent)
        assert [memory["event_ids"] for memory in all_listed(system, agent)] == [["e1"], ["e3"]]
        monkeypatch.setattr(system.stand_in, "passages", True)
        last = system.hits(agent, "bees")[-1]
        assert last["event_ids"] == (["e1", "e3"] if system.extracts else ["e3"])
        assert "violins" not in last["text"]


def test_a_dead_cells_leftovers_are_removed_and_nothing_else(tmp_path):
    assert_cleans_up("supermemory", Supermemory(), tmp_path)
