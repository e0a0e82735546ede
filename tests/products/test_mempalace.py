"""The real MemPalace, through its adapter."""

import pytest

from tests.products.harness import ProductTests, product_fixture
from tests.products.keeping import KeepingTests

pytestmark = pytest.mark.product("mempalace")
system = product_fixture("mempalace")


class TestMemPalace(KeepingTests, ProductTests):
    pass
