"""Chroma's persistent client, with a collection for each agent."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import chromadb
from chromadb.errors import NotFoundError

from memcurve_adapters.designs.paging import PAGE, page_of, resume_at
from memcurve_adapters.embeddings import Embedder
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, Setup
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_adapters.storage import pair_keys
from memcurve_contract.wire import Event, Filter, Hit, ListReply, SizeReply

_PARTS: Parts = {"records and their indexes": ("payload", "chroma.sqlite3"), "hnsw": ("index", "*/*")}


class Chroma(Memory):
    version = f"chromadb {chromadb.__version__}"
    idempotent = durable = filter = True
    concurrency = "all"
    audit_origins = LISTS_ITS_OWN_ROWS

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._client = chromadb.PersistentClient(setup.data, chromadb.Settings(anonymized_telemetry=False))
        self._embedder = Embedder(setup.models_url)

    def store(self, agent: str, events: Sequence[Event]) -> None:
        # It passes over an id that it holds, and refuses one that a batch repeats.
        batch = {event.id: event for event in events}
        texts = [event.text for event in batch.values()]
        vectors = self._embedder.embed(texts)
        index = {"hnsw": {"space": "cosine", "ef_search": self.setup.settings["ef_search"]}}
        collection = self._client.get_or_create_collection(_name(agent), configuration=index, embedding_function=None)
        collection.add(list(batch), vectors, [_metadata(event) for event in batch.values()], texts)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not (collection := self._existing(agent)):
            return []
        # It sets aside room for as many as are asked for, and counting its records takes time.
        most = query.k if query.k <= PAGE else max(min(query.k, collection.count()), 1)
        asked = self._embedder.embed([query.text])
        found = collection.query(asked, n_results=most, where=_where(query.filter), include=["documents", "distances"])
        rows = zip(found["ids"][0], found["documents"][0], found["distances"][0], strict=True)
        return [Hit(text=text, event_ids=[event_id], score=1 - distance) for event_id, text, distance in rows]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        first = resume_at(cursor)
        if not (collection := self._existing(agent)):
            return page_of([])
        page = collection.get(limit=PAGE + 1, offset=first)
        rows = enumerate(zip(page["ids"], page["documents"], page["metadatas"], strict=True), first)
        return page_of((at, one, text, of["time"], of["session"], of["source"]) for at, (one, text, of) in rows)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        collection = self._existing(agent)
        held = collection.get(list(set(event_ids)), include=[])["ids"] if collection and event_ids else []
        for start in range(0, len(held), PAGE):
            collection.delete(held[start : start + PAGE])
        return len(held)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, _PARTS)

    def clear(self, agent: str) -> None:
        with suppress(NotFoundError):
            self._client.delete_collection(_name(agent))

    def _existing(self, agent: str) -> Any:
        with suppress(NotFoundError):
            return self._client.get_collection(_name(agent), embedding_function=None)


def _name(agent: str) -> str:
    """It must start and end with a letter or digit."""
    return f"agent-{agent}-0"


def _metadata(event: Event) -> dict[str, Any]:
    pairs = dict.fromkeys(pair_keys(event.metadata), True)
    return {"time": event.time.timestamp(), "session": event.session, "source": event.source, **pairs}


def _where(limits: Filter | None) -> dict[str, Any] | None:
    limits = limits or Filter()
    parts: list[Any] = [
        limits.session and {"session": limits.session},
        limits.after and {"time": {"$gte": limits.after.timestamp()}},
        limits.before and {"time": {"$lt": limits.before.timestamp()}},
        *({key: True} for key in pair_keys(limits.metadata)),
    ]
    parts = [part for part in parts if part]
    return {"$and": parts} if len(parts) > 1 else next(iter(parts), None)
