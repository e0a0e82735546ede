import pytest

from tests.products.harness import FACTS, ProductTests, assert_lists_and_forgets, product_fixture

pytestmark = pytest.mark.product("llamaindex")
system = product_fixture("llamaindex", "llamaindex-extract")


class TestLlamaIndex(ProductTests):
    def test_the_vector_block_names_each_event_and_the_fact_block_gives_all_facts_at_once(self, system):
        if system.manifest.name == "llamaindex":
            assert_lists_and_forgets(system)
            assert system.hits("bystander", FACTS["e2"])[0]["text"] == f"<message role='user'>{FACTS['e2']}</message>"
        else:
            system.store("a", FACTS)
            (hit,) = system.hits("a", "anything")
            assert hit["event_ids"] == []
            assert hit["text"] == "\n".join(f"<fact>{fact}</fact>" for fact in FACTS.values())
