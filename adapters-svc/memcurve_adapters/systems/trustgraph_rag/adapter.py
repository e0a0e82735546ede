"""TrustGraph's path from text to answers, through its gateway and SDK."""

import os
import time
from collections.abc import Iterable, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

from trustgraph.api import Api, ProvenanceEvent
from trustgraph.api.types import Literal, Triple, Uri

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.systems.trustgraph.queues import Queues
from memcurve_adapters.systems.trustgraph.stores import Stores
from memcurve_adapters.systems.trustgraph.triples import FACTS, FLOW, PART_LENGTH, WORKSPACE, Registry, collection_of
from memcurve_adapters.systems.trustgraph_rag import tracing
from memcurve_adapters.systems.trustgraph_rag.pipeline import LossError, Pipeline
from memcurve_adapters.systems.trustgraph_rag.tracing import documents_prefix
from memcurve_contract.wire import Component, Event, Hit, RetrieveReply, SizeReply

_DATE = Uri("http://purl.org/dc/elements/1.1/date")
_MOST_ANSWERS = 1_000_000


class LibraryStores(Stores):
    """What Cassandra and Qdrant hold of the documents, where TrustGraph has no call that says so."""

    def documents(self, collection: str) -> list[str]:
        """The librarian's own listing is of all collections, in one message, whose size the bus limits."""
        prefix = documents_prefix(collection)
        listing = "SELECT id FROM librarian.document WHERE workspace = %s AND id >= %s AND id < %s"
        return [row.id for row in self._cql.execute(listing, [WORKSPACE, prefix, f"{prefix}~"])]

    def entity_vectors(self, collections: Iterable[str]) -> int:
        counts = (self._qdrant.post(f"{url}/points/count", json={"exact": True}) for url in self._found(collections))
        return sum(reply.raise_for_status().json()["result"]["count"] for reply in counts)

    def written(self, collections: Iterable[str] = ()) -> None:
        """Has `at_rest` wait for these collections' indexes, and flush again."""
        self._indexing.update(self._found(collections))
        self._flushed = False

    def _found(self, collections: Iterable[str]) -> list[str]:
        if not (prefixes := tuple(f"t_{WORKSPACE}_{collection}_" for collection in collections)):
            return []
        listed = self._qdrant.get(self._collections_url).raise_for_status().json()["result"]["collections"]
        return [f"{self._collections_url}/{one['name']}" for one in listed if one["name"].startswith(prefixes)]


class TrustGraphRag(Memory):
    """An agent is a collection, and an event a document. A hit is an edge that GraphRAG chose."""

    version = version("trustgraph-base")
    # The librarian takes one document at a time, in two calls.
    max_batch = 20

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        os.environ["no_proxy"] = "*"  # The SDK has no other way to be kept from a proxy.
        backends, own = setup.backends, setup.backends["trustgraph"]
        api = Api(f"http://{own.host}:{own.ports['api']}", timeout=600, token=f"tg_{own.password}", workspace=WORKSPACE)
        self._flow, self._library = api.flow().id(FLOW), api.library()
        self._socket = api.socket()
        metrics_url = f"http://{own.host}:{own.ports['metrics']}"
        self._queues, self._pipeline = Queues(metrics_url), Pipeline(metrics_url)
        self._stores = LibraryStores(backends["cassandra"], backends.get("qdrant") or backends["qdrant_edge"])
        self._queues.await_quiet(2)
        self._registered = Registry(api.config(), self._queues)
        self._stamp = 0
        self._entities = self._pipeline.entities()
        self._vectors_before: dict[str, int] = {}
        """Of each collection that was sent documents since the counts last matched."""

    def store(self, agent: str, events: Sequence[Event]) -> None:
        collection = collection_of(agent)
        self._registered.add(collection)
        if collection not in self._vectors_before:
            self._vectors_before[collection] = self._stores.entity_vectors([collection])
        # The chunker would wait in vain for the first part of an empty document.
        for event in (event for event in events if event.text):
            self._stamp = max(self._stamp + 1, time.time_ns() // 1000)
            document = tracing.document_id(collection, self._stamp, event.id)
            dated = [Triple(Uri(document), _DATE, Literal(event.time.isoformat()))]
            self._library.add_document(event.text.encode(), document, dated, title="", comments="")
            self._library.start_processing(document, document, flow=FLOW, collection=collection)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        return self.reply(agent, query).hits

    def reply(self, agent: str, query: Query) -> RetrieveReply:
        # GraphRAG would write its explanation into a collection that no one can delete.
        if (collection := collection_of(agent)) not in self._registered:
            return RetrieveReply(hits=[])
        self._stores.written()
        try:
            # It keeps the question as one triple, whose size Cassandra limits.
            # By default it walks all graphs, and would find its explanations of earlier questions.
            asking = self._socket.flow(FLOW).graph_rag_explain
            parts = list(asking(query.text[:PART_LENGTH], collection, graph=FACTS, streaming=False))
        finally:
            # Between calls no one would answer the gateway's pings.
            self._socket.close()
        explanation = [triple for part in parts if isinstance(part, ProvenanceEvent) for triple in part.triples]
        # The gateway drops an error that has no message, such as a timeout.
        if not (answer := parts[-1].content):
            raise RuntimeError("TrustGraph's GraphRAG gave no answer. The log of the service trustgraph says why.")
        self._pipeline.check_lookups()
        hits = tracing.trace(explanation, partial(self._lookup, collection), query.k)
        return RetrieveReply(hits=hits, answer=answer)

    def settle(self, agent: str) -> bool:
        if not self._pipeline.drained():
            return False
        self._check_vectors()
        return self._stores.at_rest()

    def snapshot_size(self, agent: str | None) -> SizeReply:
        # TrustGraph tells no sizes. The lab measures those of its stores.
        held = [Component(name=name, kind="payload", where="disk") for name in ("documents", "triples")]
        return SizeReply(components=[*held, Component(name="vectors", kind="index", where="disk")])

    def clear(self, agent: str) -> None:
        if (collection := collection_of(agent)) not in self._registered:
            return
        self._pipeline.await_drained()
        self._check_vectors()
        # Deleting a collection leaves its documents, and the answers that GraphRAG saved, with the librarian.
        for document in self._stores.documents(collection):
            self._library.stop_processing(document)
            self._library.remove_document(document)
        for saved in self._lookup(collection, p=tracing.iri(f"{tracing.TG}document"), limit=_MOST_ANSWERS):
            self._library.remove_document(saved["o"]["i"])
        self._registered.remove(collection)
        self._stores.check_deleted(collection, agent)

    def _check_vectors(self) -> None:
        """With the pipeline drained. The writer counts a vector that it drops as handled."""
        if not self._vectors_before:
            return
        due = self._pipeline.entities() - self._entities
        if (held := self._stores.entity_vectors(self._vectors_before) - sum(self._vectors_before.values())) != due:
            raise LossError(f"TrustGraph extracted {due} entity contexts, and Qdrant gained {held} vectors.")
        self._stores.written(self._vectors_before)
        self._entities, self._vectors_before = self._entities + due, {}

    def _lookup(self, collection: str, **pattern: Any) -> list[tracing.Triple]:
        # The SDK's helper takes no quoted triple.
        return list(self._flow.request("service/triples", {"collection": collection, **pattern})["response"])
