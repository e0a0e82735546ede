"""The real Graphiti, through its adapter."""

import pytest

from tests.products.harness import ProductTests, product_fixture
from tests.products.keeping import KeepingTests

pytestmark = pytest.mark.product("graphiti")
system = product_fixture("graphiti", "graphiti-extract")


class TestGraphiti(KeepingTests, ProductTests):
    pass
