"""Any MCP memory server, by a mapping of its tools."""

from collections.abc import Mapping
from functools import partial

from memcurve_adapters.memory import Setup, give_up
from memcurve_adapters.products.mapped.calls import MappingError, Storing, filled
from memcurve_adapters.products.mapped.memory import MappedMemory
from memcurve_adapters.products.mapped.replies import Reply
from memcurve_adapters.products.mcp_session import AgentServers, McpSession, SessionError, ToolError
from memcurve_adapters.products.sizes import folder_size
from memcurve_adapters.systems.mcp.connecting import check_offered, downloads_of, reach, start
from memcurve_adapters.systems.mcp.mapping import Tool, read_bridge_settings
from memcurve_adapters.variables import UsageError
from memcurve_contract.wire import SizeReply

_TRIAL = "trial of the mapping"


class McpBridge(MappedMemory):
    def __init__(self, setup: Setup) -> None:
        self._shared: McpSession | None = None
        try:
            self._bridging = read_bridge_settings(setup.settings)
            super().__init__(setup, self._bridging.tools)
            self._servers = AgentServers(setup.data, partial(start, self._bridging, setup))
            self._connect()
        except (MappingError, SessionError) as error:
            raise UsageError(str(error)) from None
        if self._shared and not self.calls.clear:
            give_up(self, "clear")

    def _connect(self) -> None:
        if not self._bridging.words:
            self._shared = reach(self.setup)
        elif not self.setup.settings["per_agent"]:
            (folder := self.setup.data / "server").mkdir(exist_ok=True)
            self._shared = start(self._bridging, self.setup, folder)
        session = self._session(_TRIAL)
        self.version = session.version
        check_offered(self._bridging.tools, session)
        self._servers.remove(_TRIAL)

    def send(self, call: Tool, agent: str, values: Mapping[str, object]) -> Reply | None:
        storing = isinstance(call, Storing)
        if not (storing or self._shared or self._servers.knows(agent)):
            return None
        try:
            result = self._session(agent).call(call.tool, filled(call.arguments, values))
        except ToolError as error:
            if not storing and call.empty and call.empty.search(str(error)):
                return None
            raise
        return Reply(result.text, result.data)

    def quote(self, agent: str, text: str) -> str:
        return self._session(agent).quote(text)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        if self._bridging.words:
            downloads_of(self.setup).show_written()
            return folder_size(self.setup.data, ids=self.ids)
        return super().snapshot_size(agent)

    def clear(self, agent: str) -> None:
        super().clear(agent)
        self._servers.remove(agent)

    def close(self) -> None:
        self._servers.close()
        if self._shared:
            self._shared.close()

    def _session(self, agent: str) -> McpSession:
        return self._shared or self._servers.of(agent)
