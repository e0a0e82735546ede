"""Tantivy through its Python bindings, with an index for each agent, so that BM25's statistics are its own."""

import shutil
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import tantivy

from memcurve_adapters.designs.paging import PAGE, page_of, resume_at
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, Setup
from memcurve_adapters.products.open_agents import OpenAgents
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_adapters.storage import agent_path, pair_keys
from memcurve_adapters.systems.tantivy.index import AgentIndex, holding, within
from memcurve_contract.wire import Event, Filter, Hit, ListReply, SizeReply

_PARTS: Parts = {"documents": ("payload", "*.store"), "index": ("index", "*")}
_LISTED = ("place", "id", "text", "time", "session", "source")


class Tantivy(Memory):
    version = f"tantivy {version('tantivy')}"
    idempotent = durable = filter = True
    concurrency = "reads"
    audit_origins = LISTS_ITS_OWN_ROWS

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._indexes = OpenAgents(
            setup.settings["open_indexes"], lambda agent: AgentIndex(agent_path(setup.data, agent)), AgentIndex.rest
        )

    def store(self, agent: str, events: Sequence[Event]) -> None:
        index = self._indexes[agent]
        held = set(index.held([event.id for event in events]))
        new = {event.id: event for event in events if event.id not in held}
        index.commit(added=[_fields(event) for event in new.values()])

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        found = self._search(agent, within(query.filter, holding(query.text, tantivy.Occur.Should)), query.k)
        found.sort(key=lambda hit: (-hit[0], hit[1]["place"]))
        return [Hit(text=one["text"][0], event_ids=one["id"], score=score) for score, one in found]

    def count(self, agent: str, text: str, limits: Filter | None) -> int:
        wanted = within(limits, holding(text, tantivy.Occur.Must))
        return self._indexes[agent].count(wanted) if self._has(agent) else 0

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        order = {"order_by_field": "place", "order": tantivy.Order.Asc}
        found = self._search(agent, AgentIndex.from_place(resume_at(cursor)), PAGE + 1, **order)
        return page_of([one[name][0] for name in _LISTED] for _, one in found)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        if held := self._has(agent) and self._indexes[agent].held(event_ids):
            self._indexes[agent].commit(deleted=held)
        return len(held or ())

    def settle(self, agent: str) -> bool:
        if self._has(agent):
            self._indexes[agent].rest()
        return True

    def snapshot_size(self, agent: str | None) -> SizeReply:
        folder = agent_path(self.setup.data, agent) if agent else self.setup.data
        return SizeReply(components=folder_size(folder, _PARTS).components, agent=agent)

    def clear(self, agent: str) -> None:
        self._indexes.drop(agent)
        if self._has(agent):
            folder = agent_path(self.setup.data, agent)
            # First, so that a kill in between leaves an empty index and not a broken one.
            (folder / "meta.json").unlink()
            shutil.rmtree(folder)

    def _has(self, agent: str) -> bool:
        return (agent_path(self.setup.data, agent) / "meta.json").exists()

    def _search(self, agent: str, wanted: Any, most: int, **order: Any) -> list[tuple[Any, Any]]:
        return self._indexes[agent].search(wanted, most, **order) if self._has(agent) else []


def _fields(event: Event) -> dict[str, Any]:
    named = event.model_dump(include={"id", "text", "session", "source"})
    return named | {"time": event.time.timestamp(), "pairs": pair_keys(event.metadata)}
