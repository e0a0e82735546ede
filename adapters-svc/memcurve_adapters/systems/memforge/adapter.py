"""MemForge, through its REST API."""

import json
from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

from memcurve_adapters.embeddings import embedding_dimension
from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.servers import SuppliedServer
from memcurve_adapters.variables import UsageError
from memcurve_contract.wire import Component, Event, Hit, ListedMemory, ListReply, SizeReply


class MemForge(Memory):
    version = "3.7"
    max_batch = 100  # Each event is a call.
    durable = True
    concurrency = "all"
    max_calls = 4  # A consolidation holds two of the ten connections in its pool, and may ask for more.
    audit_origins = MappingProxyType({"inspectability": "native", "provenance": "adapter"})

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._server, self._mode = SuppliedServer("memforge", setup), setup.settings["mode"]
        if not setup.settings["url"]:
            # MemForge only logs the gateway's refusal, and stores the memory without a vector.
            found = embedding_dimension(setup.models_url)
            if found != setup.settings["dimensions"]:
                raise UsageError(f"The embedding model gives {found} dimensions. Set dimensions to that.")

    def store(self, agent: str, events: Sequence[Event]) -> None:
        for event in events:
            body = {
                "content": event.text,
                "metadata": {"event_id": event.id, "source": event.source},
                "session_id": f"s{event.session}",  # It must start with a letter or a digit.
                "occurred_at": event.time.isoformat(),
            }
            self._server.data("POST", f"memory/{agent}/add", body)

    def settle(self, agent: str) -> bool:
        """Nothing is searchable until it is consolidated, of which a call does at most 500 events."""
        if self._server.data("GET", f"memory/{agent}/stats")["last_seen"].startswith("1970"):
            return True  # So it marks an unknown agent, which it fails to consolidate.
        return not self._server.data("POST", f"memory/{agent}/consolidate", {"mode": self._mode})["hot_rows_processed"]

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        found = self._server.data("GET", f"memory/{agent}/query", q=query.text, limit=query.k)
        return [Hit(text=row["content"], event_ids=self._events(row), score=row["rank"]) for row in found]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        lines = self._server.call("GET", f"memory/{agent}/export").text.split("\n")
        rows = [row for row in map(json.loads, filter(None, lines)) if row["type"] == "memory"]
        # The export has no ids.
        memories = [
            ListedMemory(id=str(n), text=r["content"], event_ids=self._events(r), source=r["metadata"].get("source"))
            for n, r in enumerate(rows)
        ]
        return ListReply(memories=memories)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return SizeReply(components=[Component(name="PostgreSQL", kind="payload", where="disk")])

    def clear(self, agent: str) -> None:
        self._server.data("POST", f"memory/{agent}/clear", {})

    def close(self) -> None:
        self._server.close()

    def _events(self, row: dict[str, Any]) -> list[str]:
        metadata = row["metadata"]
        if metadata.get("consolidation_mode", self._mode) != self._mode and not metadata.get("_llm_skipped"):
            raise RuntimeError("MemForge's chat model failed or is not set, and it joined the events unsummarised.")
        return [source["event_id"] for source in metadata.get("_source_metadata", []) if "event_id" in source]
