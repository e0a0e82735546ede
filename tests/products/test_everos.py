"""The real EverOS, through its adapter."""

import pytest

from tests.adapters.serving import TIME
from tests.products.harness import FACTS, ProductTests, product_fixture, settle
from tests.products.keeping import kill_and_restart

pytestmark = pytest.mark.product("everos")
system = product_fixture("everos", "everos-extract")


class TestEverOS(ProductTests):
    sample_within = 0.5  # The same session takes three calls in one run, and four in another.

    def test_hits_and_the_list_name_their_events(self, system):
        system.store("lister", FACTS)
        settle(system, "lister")
        assert "e2" in system.hits("lister", FACTS["e2"])[0]["event_ids"]
        episodes = system.post("list", agent="lister")["memories"]
        assert sorted(event for one in episodes for event in one["event_ids"]) == sorted(FACTS)
        if system.manifest.name == "everos":
            assert {(one["session"], one["time"]) for one in episodes} == {("s", TIME)}

    def test_what_it_acknowledged_survives_a_kill(self, system):
        system.store("survivor", FACTS)
        kill_and_restart(system)
        settle(system, "survivor")
        assert "e3" in system.hits("survivor", FACTS["e3"])[0]["event_ids"]
