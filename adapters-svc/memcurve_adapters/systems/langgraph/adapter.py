"""LangGraph's long-term memory store, with semantic search."""

from collections.abc import Sequence
from importlib.metadata import version

from langgraph.store.base import GetOp, PutOp

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.langgraph_stores import delete, items, namespace, open_store, store_components
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply


class LangGraph(Memory):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._store = open_store(setup, fields=["text"])
        self.version = f"langgraph {version('langgraph')}"
        self.durable = setup.settings["store"] == "postgres"
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        self._store.batch(
            [PutOp(namespace(agent), event.id, event.model_dump(mode="json", exclude={"id"})) for event in events]
        )

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        found = self._store.search(namespace(agent), query=query.text, limit=query.k)
        return [Hit(text=item.value["text"], event_ids=[item.key], score=item.score) for item in found]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        held = items(self._store, agent)
        return ListReply(memories=[ListedMemory(id=item.key, event_ids=[item.key], **item.value) for item in held])

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        asked = self._store.batch([GetOp(namespace(agent), event_id) for event_id in set(event_ids)])
        held = [item.key for item in asked if item]
        delete(self._store, agent, held)
        return len(held)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return SizeReply(components=store_components(self.setup))

    def clear(self, agent: str) -> None:
        delete(self._store, agent, [item.key for item in items(self._store, agent)])
