import pytest

from tests.adapters.serving import event
from tests.hosted.clients import ClientTests, all_listed, assert_cleans_up, client_fixture, failure
from tests.hosted.stand_ins.google import Google
from tests.products.harness import FACTS

pytestmark = pytest.mark.product("google-memory-bank")
running = client_fixture("google-memory-bank", Google, wait_s=15)


class TestGoogle(ClientTests):
    waits = ()

    def test_an_operation_that_never_ends_is_given_up(self, system, agent):
        system.stand_in.arrives_as = "stuck"
        assert "the limit is 15 s" in failure(system, "store", agent=agent, events=[event("e1", "Never.")])

    def test_a_long_event_is_stored_whole_in_facts_that_the_service_takes(self, system, agent):
        text = "".join(f"Word{number}." for number in range(700))
        system.store(agent, {"e1": text})
        stored = [memory["text"].removeprefix("Extracted: ") for memory in all_listed(system, agent)]
        assert ("".join(stored), len(stored)) == (text, 1 if system.extracts else 3)

    def test_memories_are_generated_from_a_session_at_a_time(self, system, agent):
        system.stand_in.calls.clear()
        system.store(agent, FACTS)
        assert sum(path.endswith(":generate") for _, path in system.stand_in.calls) == system.extracts
        assert [memory["event_ids"] for memory in all_listed(system, agent)] == [["e1"], ["e2"], ["e3"]]


def test_a_dead_cells_leftovers_are_removed_and_nothing_else(tmp_path):
    assert_cleans_up("google-memory-bank", Google(), tmp_path, suffixes=[""])
