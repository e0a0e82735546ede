import pytest

from tests.products.conversing import ConversingTests
from tests.products.harness import ProductTests, assert_fails_with_its_models, assert_lists_and_forgets, product_fixture

pytestmark = pytest.mark.product("crewai")
system = product_fixture("crewai", "crewai-fenced", "crewai-extract")


class TestCrewAI(ConversingTests, ProductTests):
    def test_a_model_that_fails_is_an_error(self, system):
        assert_fails_with_its_models(system)

    def test_it_lists_its_events_and_forgets_just_those_named(self, system):
        assert_lists_and_forgets(system)
