import pytest

from tests.products.harness import FACTS, ProductTests, product_fixture

pytestmark = pytest.mark.product("google-adk")
system = product_fixture("google-adk")


class TestGoogleAdk(ProductTests):
    def test_it_finds_by_words_and_counts_just_the_agents_file(self, system):
        system.store("a", FACTS)
        assert system.ids("a", "Who studies glaciers?") == ["e3"]
        assert 0 == system.size("unknown") < system.size("a") <= system.size() == system.bytes_in_files()
