import json
from collections.abc import Sequence
from uuid import NAMESPACE_OID, UUID, uuid5

from memcurve_adapters.embeddings import Embedder
from memcurve_adapters.memory import Memory, Query, RefusalError, Setup
from memcurve_adapters.products.locking import lock_methods
from memcurve_adapters.systems.qdrant.engine import PAIRS, SESSION, TENANT, TIME, Engine, Payload, Point, Selection
from memcurve_contract.wire import Event, Filter, Hit, ListedMemory, ListReply, SizeReply

_PAGE = 500
# Qdrant reserves room for `limit` results, so a larger k is first cut to what the agent has.
_MODEST_LIMIT = 1000


class Qdrant(Memory):
    """One collection, with a point for each event and the agent as its tenant."""

    idempotent = True
    durable = True
    filter = True
    concurrency = "all"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._embedder = Embedder(setup.models_url)
        self._engine = _open_engine(setup)
        self.version = self._engine.version

    def store(self, agent: str, events: Sequence[Event]) -> None:
        # Within one batch Qdrant would keep the last of two with the same id.
        first: dict[str, Event] = {}
        for event in events:
            first.setdefault(event.id, event)
        vectors = self._embedder.embed([event.text for event in first.values()])
        self._engine.prepare(vectors.shape[1])
        pairs = zip(first.values(), vectors.tolist(), strict=True)
        self._engine.insert([Point(_point_id(agent, e.id), vector, _payload(agent, e)) for e, vector in pairs])

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not self._engine.exists:
            return []
        among = _selection(agent, query.filter or Filter())
        limit = query.k if query.k <= _MODEST_LIMIT else max(min(query.k, self._engine.count(among)), 1)
        (vector,) = self._embedder.embed([query.text]).tolist()
        found = self._engine.search(vector, among, limit)
        return [Hit(text=payload["text"], event_ids=[payload["id"]], score=score) for payload, score in found]

    def settle(self, agent: str) -> bool:
        return not self._engine.exists or self._engine.settle()

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        try:
            start = None if cursor is None else str(UUID(cursor))
        except ValueError:
            raise RefusalError("cursor: this system never gave it. Send null, or the last reply's cursor.") from None
        payloads, following = self._engine.page(Selection(agent), start, _PAGE) if self._engine.exists else ([], None)
        memories = [ListedMemory(id=one["id"], text=one["text"], event_ids=[one["id"]]) for one in payloads]
        return ListReply(memories=memories, cursor=following)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        ids = sorted({_point_id(agent, event_id) for event_id in event_ids})
        return self._engine.delete(ids) if ids and self._engine.exists else 0

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return SizeReply(components=self._engine.components())

    def clear(self, agent: str) -> None:
        if self._engine.exists:
            self._engine.delete_all(Selection(agent))

    def close(self) -> None:
        self._engine.close()
        self._embedder.close()


def _open_engine(setup: Setup) -> Engine:
    # Imported late, so that the other engine's library is not in this one's RAM.
    if setup.settings["engine"] == "server":
        from memcurve_adapters.systems.qdrant.server import Server

        server = Server(setup.backends["qdrant"], setup.settings)
        lock_methods(server, "prepare")
        return server
    from memcurve_adapters.systems.qdrant.embedded import Embedded

    embedded = Embedded(setup.data, setup.settings)
    # Qdrant Edge promises nothing about threads, so only the waits for the embedding model overlap.
    lock_methods(embedded, "prepare", "insert", "search", "count", "page", "delete", "delete_all", "settle")
    return embedded


def _point_id(agent: str, event_id: str) -> str:
    return str(uuid5(NAMESPACE_OID, f"{agent}/{event_id}"))


def _payload(agent: str, event: Event) -> Payload:
    payload: Payload = {"id": event.id, "text": event.text, "source": event.source}
    payload |= {TENANT: agent, SESSION: event.session, TIME: event.time.isoformat()}
    return payload | {PAIRS: _pairs(event.metadata)} if event.metadata else payload


def _selection(agent: str, limits: Filter) -> Selection:
    keywords = [(SESSION, limits.session)] if limits.session else []
    keywords += [(PAIRS, pair) for pair in _pairs(limits.metadata or {})]
    return Selection(agent, keywords, limits.after, limits.before)


def _pairs(metadata: dict[str, str]) -> list[str]:
    """A keyword for each pair, so that one index serves every key, and none is read as a path."""
    return [json.dumps(pair, ensure_ascii=False, separators=(",", ":")) for pair in metadata.items()]
