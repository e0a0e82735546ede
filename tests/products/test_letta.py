"""The real Letta, through its adapter."""

import pytest

from tests.products.harness import ProductTests, product_fixture
from tests.products.keeping import KeepingTests

pytestmark = pytest.mark.product("letta")
system = product_fixture("letta")


class TestLetta(KeepingTests, ProductTests):
    pass
