import pytest

from tests.products.harness import FACTS, ProductTests, product_fixture

pytestmark = pytest.mark.product("openai-agents")
system = product_fixture("openai-agents")


class TestOpenAIAgents(ProductTests):
    def test_it_gives_the_newest_first_whatever_the_question(self, system):
        system.store("a", FACTS)
        assert system.ids("a", FACTS["e1"], k=2) == ["e3", "e2"]
