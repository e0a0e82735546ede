"""The real Tantivy, through its adapter."""

import pytest

from tests.products.harness import ProductTests, product_fixture
from tests.products.stores import StoreTests

pytestmark = pytest.mark.product("tantivy")
system = product_fixture("tantivy")


class TestTantivy(StoreTests, ProductTests):
    pass
