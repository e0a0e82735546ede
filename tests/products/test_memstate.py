import pytest

from tests.hosted.clients import ClientTests, assert_cleans_up, client_fixture
from tests.hosted.stand_ins.memstate import Memstate

pytestmark = pytest.mark.product("memstate")
running = client_fixture("memstate", Memstate)


class TestMemstate(ClientTests):
    waits = (True,)


def test_a_dead_cells_leftovers_are_removed_and_nothing_else(tmp_path):
    assert_cleans_up("memstate", Memstate(), tmp_path)
