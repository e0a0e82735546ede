import pytest

from tests.adapters.serving import event
from tests.products.conversing import ConversingTests
from tests.products.harness import FACTS, ProductTests, assert_lists_and_forgets, product_fixture

pytestmark = pytest.mark.product("agno")
system = product_fixture("agno", "agno-extract")


class TestAgno(ConversingTests, ProductTests):
    def test_it_lists_its_events_and_forgets_just_those_named(self, system):
        assert_lists_and_forgets(system)

    def test_it_gives_the_newest_first_unless_a_model_searches(self, system):
        days = enumerate(FACTS.items(), 1)
        system.post(
            "store", agent="a", events=[event(*fact) | {"time": f"2025-01-0{day}T00:00:00Z"} for day, fact in days]
        )
        assert system.ids("a", "Who keeps bees?", k=2) == (["e1"] if system.manifest.models else ["e3", "e2"])
