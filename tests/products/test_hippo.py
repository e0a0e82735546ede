import pytest

from tests.products.harness import ProductTests, assert_lists_and_forgets, product_fixture

pytestmark = pytest.mark.product("hippo")
system = product_fixture("hippo")


class TestHippo(ProductTests):
    pass


def test_it_lists_and_forgets(system):
    assert_lists_and_forgets(system)


def test_a_text_or_an_id_that_looks_like_a_flag_is_kept_as_it_is(system):
    system.store("flags", {"--global": "--pin the lighthouse key"})
    (hit,) = system.hits("flags", "--budget lighthouse")
    assert (hit["text"], hit["event_ids"]) == ("--pin the lighthouse key", ["--global"])


def test_a_merged_copy_names_its_events_and_outlives_one_that_is_forgotten(system):
    system.store("sleepy", {"a": "The cellar door code is 4417 since May.", "b": "The cellar door code is 4417."})
    system.post("consolidate", agent="sleepy")
    assert system.post("forget", agent="sleepy", event_ids=["a"]) == {"forgotten": 1}
    kept = {tuple(sorted(one["event_ids"])): one["text"] for one in system.post("list", agent="sleepy")["memories"]}
    assert set(kept) == {("b",), ("a", "b")}
    assert "since May" in kept["a", "b"]
