import pytest

from tests.adapters.serving import event
from tests.products.built import built_fixture
from tests.products.harness import ProductTests, assert_lists_and_forgets

pytestmark = pytest.mark.product("tree-ring")
system = built_fixture("MEMCURVE_TEST_TREE_RING", "tree-ring")


class TestTreeRing(ProductTests):
    pass


def test_it_lists_and_forgets(system):
    assert_lists_and_forgets(system)


def test_what_it_classes_as_sensitive_is_recalled_and_a_secret_is_refused(system):
    system.store("patient", {"e1": "Bob has a diagnosis."})
    assert system.ids("patient", "diagnosis") == ["e1"]
    reply = system.http.post("/v1/store", json={"agent": "patient", "events": [event("e2", f"key sk-{'a' * 40}")]})
    assert reply.status_code == 422 and "blocked by policy" in reply.text
