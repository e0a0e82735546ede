"""MemPalace through the functions behind its MCP tools, with a wing for each agent."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from mempalace import mcp_server as tools
from mempalace.config import sanitize_content
from mempalace.palace import get_collection

from memcurve_adapters.designs.paging import PAGE, resume_at
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, RefusalError, Setup
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

_MOST_HITS = 100
_PARTS: Parts = {
    "write logs": ("log", "*wal*"),
    "drawers": ("payload", "palace/chroma.sqlite3"),
    "hnsw": ("index", "palace/*/*"),
}


class MemPalace(Memory):
    """An event is a drawer, whose source file is named AGENT/EVENT."""

    version = version("mempalace")
    durable = True
    audit_origins = LISTS_ITS_OWN_ROWS

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        # Searching a palace that was never made is an error.
        self._drawers()

    def store(self, agent: str, events: Sequence[Event]) -> None:
        for event in events:
            try:
                sanitize_content(event.text)
            except ValueError as error:
                raise RefusalError(f"MemPalace refuses the event {event.id}: {error}.") from error
            _checked(tools.tool_add_drawer(_wing(agent), "general", event.text, f"{agent}/{event.id}", event.source))

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if query.k > _MOST_HITS:
            raise RefusalError(f"MemPalace gives at most {_MOST_HITS} hits, and k is {query.k}. Ask for fewer.")
        found = _checked(tools.tool_search(query.text, limit=query.k, wing=_wing(agent)))["results"]
        return [Hit(text=one["text"], event_ids=_events(one["source_path"]), score=one["similarity"]) for one in found]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        # From its collection, since the listing tool gives previews alone.
        start = resume_at(cursor)
        page = self._drawers().get(where={"wing": _wing(agent)}, limit=PAGE, offset=start)
        memories = [
            ListedMemory(id=drawer, text=text, event_ids=_events(about["source_file"]), source=about["added_by"])
            for drawer, text, about in zip(page["ids"], page["documents"], page["metadatas"], strict=True)
        ]
        return ListReply(memories=memories, cursor=str(start + PAGE) if len(memories) == PAGE else None)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        replies = [_checked(tools.tool_delete_by_source(f"{agent}/{event}", dry_run=False)) for event in event_ids]
        return sum(reply["deleted"] > 0 for reply in replies)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, _PARTS)

    def clear(self, agent: str) -> None:
        self._drawers().delete(where={"wing": _wing(agent)})

    def _drawers(self) -> Any:
        return get_collection(str(self.setup.data / "palace"), create=True)


def _wing(agent: str) -> str:
    """A wing's name must start and end with a letter or digit."""
    return f"wing-{agent}-0"


def _events(source_file: str) -> list[str]:
    return [source_file.partition("/")[2]]


def _checked(reply: dict[str, Any]) -> dict[str, Any]:
    """Its tools return their errors."""
    if "error" in reply:
        raise RuntimeError(f"MemPalace failed: {reply}")
    return reply
