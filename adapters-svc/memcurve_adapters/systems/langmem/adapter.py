"""LangMem on a LangGraph store: its memory tools, or its memory manager."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from langchain_openai import ChatOpenAI
from langmem import create_manage_memory_tool, create_memory_store_manager, create_search_memory_tool

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.conversations import grouped, message
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.langgraph_stores import delete, items, namespace, open_store, store_components
from memcurve_adapters.products.locking import lock_methods
from memcurve_adapters.products.swallowed import raising_logged
from memcurve_adapters.products.tracing import traced
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply


class LangMem(Memory):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._store, self._ids = open_store(setup, fields=["$"]), IdMap(setup.data)
        place = {"namespace": namespace("{agent}"), "store": self._store}
        self._manage, self._search = create_manage_memory_tool(**place), create_search_memory_tool(**place)
        self._manager = None
        if setup.settings["extract"]:
            self._manager = create_memory_store_manager(ChatOpenAI(model="default"), **place)
            # Neither store serves two batches at once, so only the waits for the chat model overlap.
            lock_methods(type(self._store), "batch")
            self.concurrency = "agents"
        self.version = f"langmem {version('langmem')}"
        self.max_batch = 30 if self._manager else 100
        self.durable = setup.settings["store"] == "postgres"
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        for group in grouped(events, self.setup.settings["unit"] if self._manager else "event"):
            self._ids.add(agent, traced(self._write(agent, group), group))

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        found = json.loads(self._search.invoke({"query": query.text, "limit": query.k}, _config(agent)))
        return [
            Hit(text=_text(item["value"]), event_ids=self._ids.events(agent, item["key"]), score=item["score"])
            for item in found
        ]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        memories = [
            ListedMemory(id=item.key, text=_text(item.value), event_ids=self._ids.events(agent, item.key))
            for item in items(self._store, agent)
        ]
        return ListReply(memories=memories)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        def delete(key: str) -> None:
            self._manage.invoke({"action": "delete", "id": key}, _config(agent))

        return self._ids.forget(agent, event_ids, delete)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return SizeReply(components=[*store_components(self.setup), self._ids.component()])

    def clear(self, agent: str) -> None:
        delete(self._store, agent, [item.key for item in items(self._store, agent)])
        self._ids.clear(agent)

    def _write(self, agent: str, group: list[Event]) -> list[tuple[str, str]]:
        """The key and the text of each memory that it made or changed."""
        if self._manager is None:
            said = self._manage.invoke({"content": group[0].text}, _config(agent))
            return [(said.removeprefix("created memory "), group[0].text)]
        with raising_logged("extraction"):
            puts = self._manager.invoke({"messages": list(map(message, group))}, _config(agent))
        return [(put["key"], _text(put["value"])) for put in puts]


def _config(agent: str) -> dict[str, object]:
    return {"configurable": {"agent": agent}}


def _text(value: dict[str, Any]) -> str:
    """The manager wraps what the tool stores bare."""
    return str(value["content"]["content"] if "kind" in value else value["content"])
