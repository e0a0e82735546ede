"""The real LightRAG, through its adapter."""

import pytest

from tests.products.harness import ProductTests, assert_fails_with_its_models, product_fixture
from tests.products.keeping import FACTS, KeepingTests

pytestmark = pytest.mark.product("lightrag")
system = product_fixture("lightrag", "lightrag-extract")


class TestLightRag(KeepingTests, ProductTests):
    def test_a_failure_that_it_only_logs_fails_the_call(self, system):
        assert_fails_with_its_models(system)

    def test_its_graph_follows_the_last_chunk_and_earns_no_credit(self, system):
        system.store("graph", FACTS)
        (hit,) = system.hits("graph", FACTS["e2"], k=1)
        assert hit["event_ids"] == ["e2"]
        assert ('"tgt_id"' in hit["text"]) == ("chat" in system.manifest.models)
