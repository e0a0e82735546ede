"""The reference MCP memory server, with an entity for each event and a server for each agent."""

from collections.abc import Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.mcp_session import AgentServers, McpSession
from memcurve_adapters.products.sizes import folder_size
from memcurve_adapters.storage import agent_path
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply


class McpMemory(Memory):
    version = "2026.8.31"
    idempotent = True
    durable = True
    audit_origins = MappingProxyType({"inspectability": "native"})

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._servers = AgentServers(setup.data, _start, setup.settings["servers"])

    def store(self, agent: str, events: Sequence[Event]) -> None:
        entities = [{"name": event.id, "entityType": event.source, "observations": [event.text]} for event in events]
        self._servers.of(agent).call("create_entities", {"entities": entities})

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        found = self._entities(agent, "search_nodes", query=query.text)[: query.k]
        return [Hit(text=entity["observations"][0], event_ids=[entity["name"]]) for entity in found]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        memories = [
            ListedMemory(id=one["name"], text=one["observations"][0], event_ids=[one["name"]], source=one["entityType"])
            for one in self._entities(agent, "read_graph")
        ]
        return ListReply(memories=memories)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        # A deletion succeeds whether or not the entity was there.
        if held := self._entities(agent, "open_nodes", names=list(event_ids)):
            self._servers.of(agent).call("delete_entities", {"entityNames": list(event_ids)})
        return len(held)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        folder = agent_path(self.setup.data, agent) if agent else self.setup.data
        return SizeReply(components=folder_size(folder, {"graph": ("payload", "*.jsonl")}).components, agent=agent)

    def clear(self, agent: str) -> None:
        self._servers.remove(agent)

    def close(self) -> None:
        self._servers.close()

    def _entities(self, agent: str, tool: str, **arguments: object) -> list[dict[str, Any]]:
        return self._servers.of(agent).call(tool, arguments).data["entities"] if self._servers.knows(agent) else []


def _start(folder: Path) -> McpSession:
    return McpSession.over_stdio(["mcp-server-memory"], {"MEMORY_FILE_PATH": str(folder / "memory.jsonl")}, folder)
