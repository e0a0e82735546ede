"""The real Cognee, through its adapter."""

import pytest

from tests.products.harness import ProductTests, product_fixture
from tests.products.keeping import KeepingTests

pytestmark = pytest.mark.product("cognee")
system = product_fixture("cognee", "cognee-extract")


class TestCognee(KeepingTests, ProductTests):
    pass
