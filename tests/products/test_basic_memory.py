"""The real Basic Memory, through its adapter."""

import pytest

from tests.adapters.serving import TIME
from tests.products.harness import ProductTests, product_fixture, settle
from tests.products.keeping import KeepingTests

pytestmark = pytest.mark.product("basic-memory")
system = product_fixture("basic-memory")


class TestBasicMemory(KeepingTests, ProductTests):
    def test_the_list_gives_the_origin_that_the_front_matter_holds(self, system):
        system.store("origin", {"e1": "Ann keeps bees."})
        settle(system, "origin")
        (note,) = system.post("list", agent="origin")["memories"]
        assert (note["source"], note["session"], note["time"]) == ("user", "s", TIME)

    def test_events_that_would_share_a_title_are_notes_of_their_own(self, system):
        system.store("twins", {"e1": "Ann keeps bees.", "e2": "Ann keeps bees!", "e3": "ann keeps bees"})
        settle(system, "twins")
        assert sorted(system.ids("twins", "bees")) == ["e1", "e2", "e3"]
