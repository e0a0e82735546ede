"""The real Hindsight, through its adapter."""

import pytest

from tests.products.conversing import ConversingTests
from tests.products.harness import ProductTests, product_fixture
from tests.products.keeping import KeepingTests

pytestmark = pytest.mark.product("hindsight")
system = product_fixture("hindsight", "hindsight-extract")


class TestHindsight(ConversingTests, KeepingTests, ProductTests):
    pass
