import pytest

from tests.adapters.serving import event
from tests.hosted.clients import ClientTests, assert_cleans_up, client_fixture, failure
from tests.hosted.stand_ins.supermemory import Supermemory

pytestmark = pytest.mark.product("supermemory")
running = client_fixture("supermemory", Supermemory)


class TestSupermemory(ClientTests):
    def test_a_write_that_may_have_been_done_is_not_sent_again(self, system, agent, monkeypatch):
        monkeypatch.setattr(system.stand_in, "fails_after_writing", True)
        assert "503" in failure(system, "store", agent=agent, events=[event("e1", "Once.")])
        assert len(system.stand_in.refusals) == 1
        system.stand_in.refusals.clear()


def test_a_dead_cells_leftovers_are_removed_and_nothing_else(tmp_path):
    assert_cleans_up("supermemory", Supermemory(), tmp_path)
