"""The real sqlite-vec, through its adapter."""

import pytest

from tests.products.harness import ProductTests, product_fixture
from tests.products.stores import StoreTests

pytestmark = pytest.mark.product("sqlite-vec")
system = product_fixture("sqlite-vec")


class TestSqliteVec(StoreTests, ProductTests):
    pass
