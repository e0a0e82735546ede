"""The real Chroma, through its adapter."""

import pytest

from tests.products.harness import ProductTests, product_fixture
from tests.products.stores import StoreTests

pytestmark = pytest.mark.product("chroma")
system = product_fixture("chroma")


class TestChroma(StoreTests, ProductTests):
    # Until they near the process's limit, when Chroma closes some.
    handles_an_agent = 4
