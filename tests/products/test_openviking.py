"""The real OpenViking, through its adapter."""

import pytest

from tests.products.harness import FACTS, ProductTests, assert_lists_and_forgets, product_fixture
from tests.products.keeping import KeepingTests

pytestmark = pytest.mark.product("openviking")
system = product_fixture("openviking", "openviking-extract")


class TestOpenViking(ProductTests):
    def test_each_hit_names_the_event_that_it_states(self, system):
        system.store("traced", FACTS)
        hits = [hit for hit in system.hits("traced", FACTS["e2"]) if hit["event_ids"]]
        assert [hit["event_ids"] for hit in hits if "violins" in hit["text"]] == [["e2"]]
        assert all(FACTS[event] in hit["text"] for hit in hits for event in hit["event_ids"])
        if "forget" in system.manifest.capabilities:
            assert_lists_and_forgets(system)

    test_what_it_acknowledged_survives_a_kill = KeepingTests.test_what_it_acknowledged_survives_a_kill
    # Last, since it then keeps away from the embedder for a while.
    test_a_store_fails_if_a_model_that_it_needs_does = KeepingTests.test_a_store_fails_if_a_model_that_it_needs_does
