"""Any MCP memory server, by a mapping of its tools."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from memcurve_adapters.memory import Memory, Query, RefusalError, Setup, give_up
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.mcp_session import AgentServers, McpSession, SessionError, ToolError, ToolResult
from memcurve_adapters.products.sizes import folder_size
from memcurve_adapters.systems.mcp.connecting import check_offered, downloads_of, reach, start
from memcurve_adapters.systems.mcp.mapping import MappingError, SearchTool, Tool, read_bridge_settings
from memcurve_adapters.systems.mcp.replies import Found, check_expressions, ids_in, look_up, memories_in
from memcurve_adapters.variables import UsageError
from memcurve_contract.wire import Component, Event, Hit, ListedMemory, ListReply, SizeReply

_METHODS = {"list": "list_memories", "forget": "forget", "consolidate": "consolidate", "settle": "settle"}
_TRIAL = "trial of the mapping"
_UNNAMED = "no id for "
"""In the id map, this and its own id stand for an event to which the server gave none."""


class McpBridge(Memory):
    max_batch = 100  # Each event is a call.

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.durable, self._ids, self._stored_at = setup.settings["durable"], IdMap(setup.data), 0.0
        self._shared: McpSession | None = None
        try:
            self._bridging = read_bridge_settings(setup.settings)
            self._tools = self._bridging.tools
            check_expressions(self._tools)
            self._servers = AgentServers(setup.data, partial(start, self._bridging, setup))
            self._connect()
        except (MappingError, SessionError) as error:
            raise UsageError(str(error)) from None
        offered = {*self._tools.mapped, *(["settle"] if setup.settings["wait_s"] else [])}
        give_up(self, *(method for call, method in _METHODS.items() if call not in offered))
        if self._shared and not self._tools.clear:
            give_up(self, "clear")

    def _connect(self) -> None:
        if not self._bridging.words:
            self._shared = reach(self.setup)
        elif not self.setup.settings["per_agent"]:
            (folder := self.setup.data / "server").mkdir(exist_ok=True)
            self._shared = start(self._bridging, self.setup, folder)
        session = self._session(_TRIAL)
        self.version = session.version
        check_offered(self._tools, session)
        self._servers.remove(_TRIAL)

    def store(self, agent: str, events: Sequence[Event]) -> None:
        tool = self._tools.store
        for event in events:
            values = event.model_dump(mode="json") | {"agent": agent}
            reply = self._session(agent).call(tool.tool, tool.filled(values))
            named = ids_in(tool.id, reply.data) if tool.id else [event.id]
            self._ids.add(agent, [(own, event.id) for own in named or [_UNNAMED + event.id]])
        self._stored_at = time.monotonic()

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        found, _ = self._find(self._tools.search, agent, query=query.text, k=query.k, time=query.time.isoformat())
        return [Hit(text=one.text, event_ids=self._events(agent, one), score=one.score) for one in found[: query.k]]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        assert self._tools.list
        found, following = self._find(self._tools.list, agent, cursor=cursor)
        memories = [
            ListedMemory(
                id=" ".join(one.ids) or f"{cursor or ''}#{n}", text=one.text, event_ids=self._events(agent, one)
            )
            for n, one in enumerate(found)
        ]
        return ListReply(memories=memories, cursor=str(following) if following else None)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        if unnamed := sum(_UNNAMED + event in self._ids.memories(agent, event) for event in event_ids):
            raise RefusalError(
                f"{unnamed} of these events cannot be deleted, as the reply of {self._tools.store.tool} had no id at "
                f"{self._tools.store.id}. Correct tools.store.id."
            )
        return self._ids.forget(agent, event_ids, lambda memory: self._call(self._tools.forget, agent, id=memory))

    def consolidate(self, agent: str) -> None:
        self._call(self._tools.consolidate, agent)

    def settle(self, agent: str) -> bool:
        return bool(time.monotonic() - self._stored_at >= self.setup.settings["wait_s"])

    def snapshot_size(self, agent: str | None) -> SizeReply:
        if self._bridging.words:
            downloads_of(self.setup).show_written()
            return folder_size(self.setup.data, ids=self._ids)
        return SizeReply(components=[Component(name="server", kind="payload", where="disk"), self._ids.component()])

    def clear(self, agent: str) -> None:
        self._call(self._tools.clear, agent)
        self._servers.remove(agent)
        self._ids.clear(agent)

    def close(self) -> None:
        self._servers.close()
        if self._shared:
            self._shared.close()

    def _session(self, agent: str) -> McpSession:
        return self._shared or self._servers.of(agent)

    def _call(self, tool: Tool | None, agent: str, **values: object) -> ToolResult | None:
        """None where there is nothing to call, or the server says that there is nothing."""
        if not tool or not (self._shared or self._servers.knows(agent)):
            return None
        try:
            return self._session(agent).call(tool.tool, tool.filled(values | {"agent": agent}))
        except ToolError as error:
            if tool.empty and tool.empty.search(str(error)):
                return None
            raise

    def _find(self, tool: SearchTool, agent: str, **values: object) -> tuple[list[Found], Any]:
        if (reply := self._call(tool, agent, **values)) is None:
            return [], None
        try:
            return memories_in(reply, tool), tool.next and look_up(tool.next, reply.data)
        except ValueError as error:
            said = self._session(agent).quote(reply.text)
            raise MappingError(f"The reply of {tool.tool} {error}. It was: {said}") from None

    def _events(self, agent: str, found: Found) -> list[str]:
        """An id that no store gave stands for no event."""
        return [event for own in found.ids for event in self._ids.events(agent, own)]
