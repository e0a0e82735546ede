import pytest

from tests.hosted.clients import ClientTests, assert_cleans_up, client_fixture
from tests.hosted.stand_ins.zep import Zep
from tests.products.harness import settle

pytestmark = pytest.mark.product("zep")
running = client_fixture("zep", Zep)


class TestZep(ClientTests):
    def test_a_long_event_becomes_several_episodes_that_are_forgotten_together(self, system, agent):
        system.store(agent, {"long": "word " * 5000})
        settle(system, agent)
        assert system.ids(agent, "word") == ["long"] * 3
        assert system.post("forget", agent=agent, event_ids=["long", "unknown"]) == {"forgotten": 1}
        assert system.hits(agent, "word") == []


def test_a_dead_cells_leftovers_are_removed_and_nothing_else(tmp_path):
    assert_cleans_up("zep", Zep(), tmp_path)
