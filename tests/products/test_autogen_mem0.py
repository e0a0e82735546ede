import pytest

from tests.products.harness import ProductTests, assert_fails_with_its_models, product_fixture

pytestmark = pytest.mark.product("autogen-mem0")
system = product_fixture("autogen-mem0")


class TestAutoGenMem0(ProductTests):
    def test_a_model_that_fails_is_an_error(self, system):
        assert_fails_with_its_models(system)
