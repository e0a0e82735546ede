import psutil
import pytest

from tests.products.harness import FACTS, ProductTests, assert_lists_and_forgets, product_fixture

pytestmark = pytest.mark.product("mcp-memory")
system = product_fixture(("mcp-memory", {"servers": 6}))


class TestMcpMemory(ProductTests):
    pass


def test_it_lists_and_forgets(system):
    assert_lists_and_forgets(system)


def test_it_finds_a_phrase_and_no_question(system):
    system.store("phrases", FACTS)
    assert system.ids("phrases", "KEEPS BEES") == ["e1"]
    assert system.ids("phrases", "Who keeps bees?") == []


def test_a_server_that_was_stopped_for_others_has_lost_nothing(system):
    for number in range(7):
        system.store(f"crowd-{number}", {f"e{number}": "Ann keeps bees."})
    assert len(psutil.Process(system.cell.watch.pid).children()) == 6
    assert system.ids("crowd-0", "bees") == ["e0"]
