import pytest

from tests.adapters.serving import event
from tests.hosted.clients import ClientTests, assert_sweeps, client_fixture, failure
from tests.hosted.stand_ins.google import Google

pytestmark = pytest.mark.product("google-memory-bank")
running = client_fixture("google-memory-bank", Google, wait_s=15)


class TestGoogle(ClientTests):
    waits = ()

    def test_an_operation_that_never_ends_is_given_up(self, system, agent):
        system.stand_in.arrives_as = "stuck"
        assert "the limit is 15 s" in failure(system, "store", agent=agent, events=[event("e1", "Never.")])


def test_a_dead_cells_leftovers_are_removed_and_nothing_else(tmp_path):
    assert_sweeps("google-memory-bank", Google(), tmp_path, suffixes=[""])
