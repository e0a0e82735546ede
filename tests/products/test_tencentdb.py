import pytest

from tests.products.built import built_fixture
from tests.products.harness import ProductTests, settle

pytestmark = pytest.mark.product("tencentdb")
system = built_fixture("MEMCURVE_TEST_TENCENTDB", "tencentdb", "tencentdb-extract")


class TestTencentDb(ProductTests):
    pass


def test_all_of_a_long_history_is_there_once_it_has_settled_and_gone_once_it_is_cleared(system):
    texts = [f"Locker {number} holds a parcel." for number in range(112)]
    for start in range(0, len(texts), 16):
        system.store("long", {f"e{number}": texts[number] for number in range(start, start + 16)})
    settle(system, "long")
    first = system.post("list", agent="long")
    second = system.post("list", agent="long", cursor=first["cursor"])
    assert second["cursor"] is None
    assert first["memories"][0].get("session") == ("s" if system.manifest.name == "tencentdb" else None)
    assert sorted(memory["text"] for memory in first["memories"] + second["memories"]) == sorted(texts)
    system.post("clear", agent="long")
    assert system.post("list", agent="long")["memories"] == []
