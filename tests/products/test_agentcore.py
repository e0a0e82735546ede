import pytest

from tests.hosted.clients import ClientTests, assert_cleans_up, client_fixture
from tests.hosted.stand_ins.agentcore import AgentCore

pytestmark = pytest.mark.product("agentcore")
running = client_fixture("agentcore", AgentCore, quiet_s=0.001)


class TestAgentCore(ClientTests):
    pass


def test_a_dead_cells_leftovers_are_removed_and_nothing_else(tmp_path):
    assert_cleans_up("agentcore", AgentCore(), tmp_path, suffixes=[""])
