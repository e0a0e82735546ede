"""LangMem on a LangGraph store: its memory tools, or its memory manager."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from langchain_openai import ChatOpenAI
from langmem import create_manage_memory_tool, create_memory_store_manager, create_search_memory_tool

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.langgraph_stores import delete, items, namespace, open_store, store_components
from memcurve_adapters.products.locking import lock_methods
from memcurve_adapters.products.swallowed import raising_logged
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
        self.max_batch = 10 if self._manager else 100
        self.durable = setup.settings["store"] == "postgres"
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        for event in events:
            self._ids.add(agent, [(key, event.id) for key in self._write(agent, event)])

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

    def _write(self, agent: str, event: Event) -> list[str]:
        """The keys of the memories that it made or changed."""
        if self._manager is None:
            return [self._manage.invoke({"content": event.text}, _config(agent)).removeprefix("created memory ")]
        message = {"role": "assistant" if event.source == "assistant" else "user", "content": event.text}
        with raising_logged("extraction"):
            return [put["key"] for put in self._manager.invoke({"messages": [message]}, _config(agent))]


def _config(agent: str) -> dict[str, object]:
    return {"configurable": {"agent": agent}}


def _text(value: dict[str, Any]) -> str:
    """The manager wraps what the tool stores bare."""
    return str(value["content"]["content"] if "kind" in value else value["content"])
