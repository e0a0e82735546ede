"""The real LanceDB, through its adapter."""

import pytest

from tests.products.harness import ProductTests, product_fixture
from tests.products.stores import StoreTests

pytestmark = pytest.mark.product("lancedb")
system = product_fixture("lancedb", ("lancedb-hybrid", {"index_from": 1000}))


class TestLanceDb(StoreTests, ProductTests):
    pass
