"""The real ReMe, through its adapter."""

import pytest

from tests.adapters.serving import TIME
from tests.products.harness import ProductTests, product_fixture, settle
from tests.products.keeping import FACTS, KeepingTests, listed

pytestmark = pytest.mark.product("reme")
system = product_fixture("reme", "reme-hybrid")
extracting = product_fixture("reme-extract")


class TestReMe(KeepingTests, ProductTests):
    def test_the_list_gives_the_origin_that_the_front_matter_holds(self, system):
        system.store("origin", {"e1": "Ann keeps bees."})
        settle(system, "origin")
        (note,) = system.post("list", agent="origin")["memories"]
        assert (note["source"], note["session"], note["time"]) == ("user", "s", TIME)


class TestAutoMemory(ProductTests):
    @pytest.fixture
    def system(self, extracting):
        return extracting

    test_a_store_fails_if_a_model_that_it_needs_does = KeepingTests.test_a_store_fails_if_a_model_that_it_needs_does

    def test_a_revised_note_stands_for_old_and_new_events_and_goes_with_any_of_them(self, system):
        system.store("reviser", FACTS)
        system.store("reviser", {"e4": "My boat is a ketch."})
        settle(system, "reviser")
        assert system.hits("reviser", "violin ketch")[0]["event_ids"] == ["e1", "e2", "e3", "e4"]
        assert system.post("forget", agent="reviser", event_ids=["e2"]) == {"forgotten": 1}
        assert listed(system, "reviser") == set()
        assert not any("violin" in hit["text"] for hit in system.hits("reviser", "violin"))
        assert not list(system.data.glob(f"{b'reviser'.hex()}/session/dialog/*.jsonl"))
