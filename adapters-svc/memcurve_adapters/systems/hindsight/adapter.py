"""Hindsight through its REST API, with a bank for each agent."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from memcurve_adapters.designs.paging import PAGE, resume_at
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, Setup
from memcurve_adapters.products.postgres import database_components
from memcurve_adapters.products.servers import LocalServer, NotFoundError
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

# Recall has a budget of tokens, and no k. A memory is at most one chunk, of 3,000 characters.
_DEFAULT_TOKENS, _TOKENS_A_HIT = 4096, 1000


class Hindsight(Memory):
    """An event is a document."""

    durable = True
    audit_origins = LISTS_ITS_OWN_ROWS
    max_batch = 100
    concurrency = "all"
    max_calls = 16  # A recall takes several of the 100 connections that its PostgreSQL allows.

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._server = LocalServer("Hindsight", setup.backends["hindsight"])
        self.version = self._server.call("GET", "/version")["api_version"]

    def store(self, agent: str, events: Sequence[Event]) -> None:
        items = [
            {"document_id": one.id, "content": one.text, "timestamp": one.time.isoformat(), "context": one.source}
            for one in events
        ]
        self._bank(agent, "POST", "/memories", {"items": items})

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        asked = {
            "query": query.text,
            "query_timestamp": query.time.isoformat(),
            "max_tokens": max(_DEFAULT_TOKENS, _TOKENS_A_HIT * query.k),
            "include": {"source_facts": {"max_tokens": -1}},
        }
        try:
            reply = self._bank(agent, "POST", "/memories/recall", asked)
        except NotFoundError:
            return []
        hits = []
        for found in reply["results"][: query.k]:
            sources = [reply["source_facts"][fact] for fact in found.get("source_fact_ids") or []]
            hits.append(Hit(text=found["text"], event_ids=_events([found, *sources]), score=found["scores"]["final"]))
        return hits

    def settle(self, agent: str) -> bool:
        """By its operations, since it caches its statistics. One that ends may have queued another."""
        try:
            states = ("pending", "processing", "pending")
            busy = any(self._bank(agent, "GET", "/operations", status=state)["total"] for state in states)
            # Last, so that one which fails meanwhile is seen.
            if failed := self._bank(agent, "GET", "/operations", status="failed")["operations"]:
                raise RuntimeError(f"Hindsight's background work failed: {failed[0]}")
            return not busy
        except NotFoundError:
            return True

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        start, memories = resume_at(cursor), []
        try:
            page = self._bank(agent, "GET", "/memories/list", limit=PAGE, offset=start)
        except NotFoundError:
            return ListReply(memories=[])
        for one in page["items"]:
            sources = [self._bank(agent, "GET", f"/memories/{fact}") for fact in one.get("source_memory_ids") or []]
            first = (sources or [one])[0]
            origin = {"event_ids": _events([one, *sources]), "source": first["context"], "time": first["mentioned_at"]}
            memories.append(ListedMemory(id=one["id"], text=one["text"], **origin))
        return ListReply(memories=memories, cursor=str(start + PAGE) if start + PAGE < page["total"] else None)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        forgotten = 0
        for event in event_ids:
            with suppress(NotFoundError):
                self._bank(agent, "DELETE", f"/documents/{event}")
                forgotten += 1
        return forgotten

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return SizeReply(components=database_components(self.setup))

    def clear(self, agent: str) -> None:
        self._bank(agent, "DELETE", "")

    def _bank(self, agent: str, method: str, path: str, body: object = None, **query: str | int) -> Any:
        return self._server.call(method, f"/v1/default/banks/{agent}{path}", body, **query)


def _events(memories: Iterable[dict[str, Any]]) -> list[str]:
    """An observation has no document, but the facts that it was drawn from have."""
    return list(dict.fromkeys(one["document_id"] for one in memories if one.get("document_id")))
