import pytest

from tests.adapters.any_text import assert_conforms
from tests.products.harness import (
    ProductTests,
    assert_fails_with_its_models,
    assert_lists_and_forgets,
    product,
    product_fixture,
)

pytestmark = pytest.mark.product("langgraph")
system = product_fixture("langgraph")


class TestLangGraph(ProductTests):
    def test_a_model_that_fails_is_an_error(self, system):
        assert_fails_with_its_models(system)

    def test_it_lists_its_events_and_forgets_just_those_named(self, system):
        assert_lists_and_forgets(system)


def test_the_store_in_memory_takes_any_text_and_passes_the_check(tmp_path):
    with product("langgraph", tmp_path, store="memory") as running:
        assert_conforms(running)
        assert "durable" not in running.http.get("/v1/info").json()["capabilities"]
