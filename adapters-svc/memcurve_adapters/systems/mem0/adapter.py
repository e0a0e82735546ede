"""Mem0's open-source SDK."""

import sys
from collections.abc import Sequence
from importlib.metadata import version
from itertools import groupby
from typing import Any

from memcurve_adapters.embeddings import embedding_dimension
from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.conversations import grouped, message
from memcurve_adapters.products.locking import lock_methods
from memcurve_adapters.products.sizes import folder_size
from memcurve_adapters.products.swallowed import raising_logged
from memcurve_adapters.products.tracing import closest, marks
from memcurve_contract.auditing import Candidate, Version
from memcurve_contract.wire import Component, Event, Filter, Hit, ListedMemory, ListReply, SizeReply

from .downloads import use_full_retriever

_ALL = 10**9
# mem0 ranks the best max(4k, 60) by similarity. A search for more than this could rank them otherwise.
_SAME_POOL = 15


def open_client(setup: Setup) -> Any:
    if setup.settings["retriever"] == "full":
        use_full_retriever(setup.settings)
    else:
        # mem0 uses these if it can import them. So it cannot, as after a plain `pip install mem0ai`.
        sys.modules.update(dict.fromkeys(("spacy", "fastembed")))  # type: ignore[arg-type]
    import mem0

    dimensions = embedding_dimension(setup.models_url)
    provider, place = _vector_store(setup)
    return mem0.Memory.from_config(
        {
            "vector_store": {"provider": provider, "config": {**place, "embedding_model_dims": dimensions}},
            "history_db_path": str(setup.data / "history.db"),
        }
    )


def _allow_threads(store: Any, kind: str) -> None:
    """mem0 locks its history, and the clients of the servers are safe on several threads. This covers the rest."""
    if kind == "pgvector":
        lock_methods(store, "_ensure_collection")
    elif kind == "embedded":
        # Qdrant's local mode has no locks. The waits for the models still overlap.
        lock_methods(store, "insert", "search", "search_batch", "keyword_search", "get", "list", "update", "delete")


def sizes(setup: Setup) -> SizeReply:
    if setup.settings["vector_store"] == "embedded":
        return folder_size(setup.data, {"points": ("payload", "qdrant/*"), "history": ("log", "history.db*")})
    components = folder_size(setup.data, {"history": ("log", "history.db*")}).components
    if setup.settings["vector_store"] == "qdrant":
        # The server tells only the lengths of sparse files. The collector measures their blocks.
        return SizeReply(components=[Component(name="points", kind="payload", where="disk", bytes=None), *components])
    from memcurve_adapters.products.postgres import database_components

    return SizeReply(components=database_components(setup) + components)


def _vector_store(setup: Setup) -> tuple[str, dict[str, object]]:
    if setup.settings["vector_store"] == "embedded":
        from qdrant_client.local.persistence import CollectionPersistence

        # Where SQLite is built as on macOS, it would refuse any thread but the first, even under a lock.
        CollectionPersistence.CHECK_SAME_THREAD = False  # type: ignore[attr-defined]
        return "qdrant", {"path": str(setup.data / "qdrant")}
    if setup.settings["vector_store"] == "qdrant":
        server = setup.backends["qdrant"]
        return "qdrant", {"host": server.host, "port": server.ports["http"]}
    # Only here, so that psycopg is no part of the other stores' RAM.
    from memcurve_adapters.products.postgres import database_url

    return "pgvector", {"connection_string": database_url(setup)}


def metadata_of(event: Event) -> dict[str, object]:
    own = {"event_id": event.id, "session": event.session, "source": event.source}
    # On pgvector, ranges are over numbers only.
    times = {"created_at": event.time.isoformat(), "time": event.time.timestamp()}
    return {**own, **times, **{_key(name): value for name, value in event.metadata.items()}}


def _credited(memory: dict[str, Any]) -> list[str]:
    return [] if memory["metadata"].get("untraced") else [memory["metadata"]["event_id"]]


def filters_of(agent: str, limits: Filter | None) -> dict[str, object]:
    filters: dict[str, object] = {"user_id": agent}
    if limits is None:
        return filters
    if limits.session is not None:
        filters["session"] = limits.session
    bounds = {"gte": limits.after, "lt": limits.before}
    if within := {operator: time.timestamp() for operator, time in bounds.items() if time}:
        filters["time"] = within
    # A bare * would be a wildcard.
    return filters | {_key(name): {"eq": value} for name, value in (limits.metadata or {}).items()}


def _key(name: str) -> str:
    """Apart from mem0's own keys, and without the dots and spaces that Qdrant reads as a path."""
    return f"m{name.encode().hex()}"


class Mem0(Memory):
    durable = True
    filter = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._client = open_client(setup)
        self._extract = setup.settings["extract"]
        # The full retriever shares spaCy's pipeline, and creates its store of entities without a lock.
        if setup.settings["retriever"] == "base":
            _allow_threads(self._client.vector_store, setup.settings["vector_store"])
            # An extraction reads the user's last messages and memories before it adds to them.
            self.concurrency = "agents" if self._extract else "all"
        self.version = f"mem0ai {version('mem0ai')}"
        self.max_batch = 10 if self._extract else 100
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}
        self.audit_origins |= {"retrieval_transparency": "native", "mutation_lineage": "native"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        for group in grouped(events, self.setup.settings["unit"] if self._extract else "event"):
            # A call has one set of metadata.
            for _, alike in groupby(group, lambda event: event.metadata):
                with raising_logged("mem0"):
                    self._add(agent, list(alike))

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        found = self._search(agent, query, query.k)
        return [Hit(text=one["memory"], event_ids=_credited(one), score=one["score"]) for one in found]

    def explain_retrieval(self, agent: str, query: Query) -> list[Candidate]:
        return [
            Candidate(
                text=one["memory"],
                event_ids=_credited(one),
                score=one["score"],
                returned=rank < query.k,
                reason=", ".join(f"{name} {value:.3g}" for name, value in one["score_details"].items()),
            )
            for rank, one in enumerate(self._search(agent, query, max(query.k, _SAME_POOL), explain=True))
        ]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        """One page, as get_all has no offset."""
        memories = []
        for one in self._all(user_id=agent):
            kept = one["metadata"]
            origin = {"source": kept["source"], "session": kept["session"], "time": one["created_at"]}
            memories.append(ListedMemory(id=one["id"], text=one["memory"], event_ids=_credited(one), **origin))
        return ListReply(memories=memories)

    def fact_history(self, agent: str, event_id: str) -> list[Version]:
        return [
            Version(text=change["new_memory"], event_ids=[event_id], current=change["new_memory"] == one["memory"])
            for one in self._all(user_id=agent, event_id=event_id)
            for change in self._client.history(one["id"])
        ]

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        held = self._all(user_id=agent, event_id=list(event_ids)) if event_ids else []
        for one in held:
            self._client.delete(one["id"])
        return len({one["metadata"]["event_id"] for one in held})

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return sizes(self.setup)

    def clear(self, agent: str) -> None:
        self._client.delete_all(user_id=agent)

    def close(self) -> None:
        self._client.close()

    def _add(self, agent: str, group: Sequence[Event]) -> None:
        first = group[0]
        # The open-source SDK refuses `timestamp`, and would resolve "yesterday" against the day of the run.
        dated = f"The new messages were written on {first.time:%Y-%m-%d}. Take that as the Observation Date."
        added = self._client.add(
            list(map(message, group)), user_id=agent, metadata=metadata_of(first), infer=self._extract, prompt=dated
        )
        if len(group) == 1:
            return
        events, words = {one.id: one for one in group}, {one.id: marks(one.text) for one in group}
        for memory in added["results"]:
            if (credited := closest(memory["memory"], words)) != [first.id]:
                own = metadata_of(events[credited[0]]) if credited else {"untraced": True}
                # mem0's own update would embed the text again, and add a version to its history.
                store = self._client.vector_store
                store.update(memory["id"], payload=store.get(memory["id"]).payload | own)

    def _search(self, agent: str, query: Query, most: int, explain: bool = False) -> list[dict[str, Any]]:
        if not query.text.strip():  # mem0 raises.
            return []
        # The default threshold silently drops weak hits, which would read as abstention.
        filters = filters_of(agent, query.filter)
        return list(
            self._client.search(query.text, filters=filters, top_k=most, threshold=0, explain=explain)["results"]
        )

    def _all(self, **filters: object) -> list[dict[str, Any]]:
        return list(self._client.get_all(filters=filters, top_k=_ALL)["results"])
