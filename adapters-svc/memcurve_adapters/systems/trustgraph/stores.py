"""What was sent to TrustGraph, held against what Cassandra and Qdrant have."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import httpx
from cassandra.cluster import Cluster

from memcurve_adapters.backends.cassandra.node import flush
from memcurve_adapters.memory import Address
from memcurve_adapters.systems.trustgraph.triples import GRAPHS, WORKSPACE, stamp_prefix

_VECTORS = {"t": "entity vectors", "d": "chunk vectors"}
# Cassandra times out on a count of many rows.
_TRIPLES_A_COUNT = 2000


@dataclass
class _Range:
    """The stores that were stamped from `first` to `last`."""

    first: int
    last: int
    triples: int = 0


@dataclass
class _Unchecked:
    """What one collection was sent since its counts last matched."""

    dimension: int
    vectors_before: Mapping[str, int]
    events: int = 0
    ranges: list[_Range] = field(default_factory=list)


class Stores:
    def __init__(self, cassandra: Address, qdrant: Address) -> None:
        self._cassandra = cassandra
        patient = {"connect_timeout": 60, "control_connection_timeout": 60}
        self._cql = Cluster([cassandra.host], schema_metadata_enabled=False, **patient).connect()
        self._qdrant = httpx.Client(timeout=600, trust_env=False)
        self._collections_url = f"http://{qdrant.host}:{qdrant.ports['http']}/collections"
        self._unchecked: dict[str, _Unchecked] = {}
        self._indexing: set[str] = set()
        self._flushed = False

    def expect(self, collection: str, stamp: int, events: int, triples: int, dimension: int) -> None:
        """To be called before they are sent."""
        if collection not in self._unchecked:
            self._unchecked[collection] = _Unchecked(dimension, self._count_vectors(collection, dimension))
        sent = self._unchecked[collection]
        if not sent.ranges or sent.ranges[-1].triples >= _TRIPLES_A_COUNT:
            sent.ranges.append(_Range(stamp, stamp))
        sent.ranges[-1].last = stamp
        sent.ranges[-1].triples += triples
        sent.events += events
        self._flushed = False

    def check(self, collection: str, agent: str) -> None:
        """With the queues drained. Raises, now and at each later call, unless every count matches."""
        if not (sent := self._unchecked.get(collection)):
            return
        held = Counter(self._count_vectors(collection, sent.dimension))
        held.subtract(sent.vectors_before)
        counts = {_VECTORS[kind]: (held[kind], sent.events) for kind in _VECTORS}
        counts["triples"] = (
            sum(self._count_triples(collection, part) for part in sent.ranges),
            sum(part.triples for part in sent.ranges),
        )
        if wrong := [f"{has} of {due} {what}" for what, (has, due) in counts.items() if has != due]:
            fault = "silently dropped" if any(has < due for has, due in counts.values()) else "repeated"
            raise RuntimeError(
                f"TrustGraph {fault} writes of agent {agent}: its queues no longer move, and its stores hold "
                f"{', '.join(wrong)} sent. The log of the service trustgraph may say why."
            )
        self._indexing.update(self._urls(collection, sent.dimension).values())
        del self._unchecked[collection]

    def at_rest(self) -> bool:
        """Whether Qdrant has built its indexes. If so, Cassandra is flushed too."""
        self._indexing = {url for url in self._indexing if self._is_indexing(url)}
        if not self._indexing and not self._flushed:
            flush(self._cassandra)
            self._flushed = True
        return not self._indexing

    def check_deleted(self, collection: str, agent: str) -> None:
        """TrustGraph only logs a deletion that fails."""
        self._unchecked.pop(collection, None)
        self._indexing = {url for url in self._indexing if collection not in url}
        self._flushed = False
        listed = self._qdrant.get(self._collections_url).raise_for_status().json()["result"]["collections"]
        # This row is the last to be deleted.
        marked = f"SELECT collection FROM {WORKSPACE}.collection_metadata WHERE collection = %s"
        if any(collection in one["name"] for one in listed) or self._cql.execute(marked, [collection]).one():
            raise RuntimeError(
                f"TrustGraph did not delete all of agent {agent}. See the log of the service trustgraph."
            )

    def _urls(self, collection: str, dimension: int) -> dict[str, str]:
        return {kind: f"{self._collections_url}/{kind}_{WORKSPACE}_{collection}_{dimension}" for kind in _VECTORS}

    def _count_vectors(self, collection: str, dimension: int) -> dict[str, int]:
        counts = {}
        for kind, url in self._urls(collection, dimension).items():
            reply = self._qdrant.post(f"{url}/points/count", json={"exact": True})
            counts[kind] = 0 if reply.status_code == 404 else reply.raise_for_status().json()["result"]["count"]
        return counts

    def _count_triples(self, collection: str, part: _Range) -> int:
        count = f"SELECT count(*) FROM {WORKSPACE}.quads_by_collection WHERE collection=%s AND d=%s AND s>=%s AND s<%s"
        ends = stamp_prefix(part.first), stamp_prefix(part.last + 1)
        return sum(self._cql.execute(count, [collection, graph, *ends]).one()[0] for graph in GRAPHS)

    def _is_indexing(self, url: str) -> bool:
        try:
            described = self._qdrant.get(url, timeout=10).raise_for_status().json()["result"]
        except httpx.ReadTimeout:
            # The embedded engine answers nothing while it builds an index, which can outlast a call's time limit.
            return True
        if described["status"] == "red":
            raise RuntimeError(f"Qdrant's optimiser failed on {url}: {described.get('optimizer_status')}")
        return bool(described["status"] == "yellow")
