"""Hindsight through its REST API, with a bank for each agent, and its extraction of facts."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from memcurve_adapters.designs.paging import PAGE, resume_at
from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.conversations import grouped
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.postgres import database_components
from memcurve_adapters.products.servers import LocalServer, NotFoundError
from memcurve_adapters.products.transcripts import Transcripts, Turn, text_of, turns_of
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

# Recall has a budget of tokens, and no k. A memory is at most one chunk, of 3,000 characters.
_DEFAULT_TOKENS, _TOKENS_A_HIT = 4096, 1000


class HindsightClient(Memory):
    durable = True
    max_batch = 100
    concurrency = "all"
    max_calls = 16  # A recall takes several of the 100 connections that its PostgreSQL allows.

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._server = LocalServer("Hindsight", setup.backends["hindsight"])
        self.version = self._server.call("GET", "/version")["api_version"]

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
            events = self._origin(agent, sources or [found])["event_ids"]
            hits.append(Hit(text=self._text(found), event_ids=events, score=found["scores"]["final"]))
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
            memories.append(ListedMemory(id=one["id"], text=one["text"], **self._origin(agent, sources or [one])))
        return ListReply(memories=memories, cursor=str(start + PAGE) if start + PAGE < page["total"] else None)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return SizeReply(components=database_components(self.setup))

    def clear(self, agent: str) -> None:
        self._bank(agent, "DELETE", "")

    def _bank(self, agent: str, method: str, path: str, body: object = None, **query: str | int) -> Any:
        return self._server.call(method, f"/v1/default/banks/{agent}{path}", body, **query)

    def _text(self, found: dict[str, Any]) -> str:
        return str(found["text"])

    @abstractmethod
    def _origin(self, agent: str, facts: list[dict[str, Any]]) -> dict[str, Any]:
        """The `event_ids`, `source` and `time` of a memory that rests on these facts."""


class Extraction(HindsightClient):
    """A conversation is a document. An observation has none, but the facts that it was drawn from have."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._ids, self._transcripts = IdMap(setup.data), Transcripts(setup.data)
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        self._retain(agent, *map(turns_of, grouped(events, self.setup.settings["unit"])))

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        return self._transcripts.forget(
            agent,
            event_ids,
            read=lambda document: self._bank(agent, "GET", f"/documents/{document}")["original_text"],
            delete=lambda document: self._bank(agent, "DELETE", f"/documents/{document}"),
            send=lambda turns: self._retain(agent, turns),
        )

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return SizeReply(components=[*database_components(self.setup), self._ids.component()])

    def clear(self, agent: str) -> None:
        super().clear(agent)
        self._transcripts.clear(agent)

    def _retain(self, agent: str, *conversations: list[Turn]) -> None:
        documents = {uuid4().hex: turns for turns in conversations}
        items = [
            {"document_id": document, "content": text_of(turns), "timestamp": turns[-1].time, "context": "conversation"}
            for document, turns in documents.items()
        ]
        self._bank(agent, "POST", "/memories", {"items": items})
        for document, turns in documents.items():
            self._transcripts.add(agent, document, turns)

    def _text(self, found: dict[str, Any]) -> str:
        dates = dict.fromkeys(filter(None, (found.get("occurred_start"), found.get("occurred_end"))))
        return f"{found['text']} (occurred {' to '.join(dates)})" if dates else str(found["text"])

    def _origin(self, agent: str, facts: list[dict[str, Any]]) -> dict[str, Any]:
        turns = [
            turn for one in facts for turn in self._transcripts.origin(agent, one.get("document_id", ""), one["text"])
        ]
        first = {"source": turns[0].source, "time": turns[0].time} if turns else {}
        return {"event_ids": list(dict.fromkeys(turn.event for turn in turns)), **first}
