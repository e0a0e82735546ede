"""TrustGraph, through its gateway and SDK."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

from trustgraph.api import Api

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.systems.trustgraph import triples
from memcurve_adapters.systems.trustgraph.queues import Queues
from memcurve_adapters.systems.trustgraph.stores import Stores
from memcurve_adapters.systems.trustgraph.triples import FLOW, WORKSPACE, Registry, collection_of
from memcurve_contract.wire import Component, Event, Hit, SizeReply

# The SDK's own batch size. Many more vectors would pass Pulsar's limit on a message.
_BATCH = 100


class TrustGraph(Memory):
    """An agent is a collection. An event is a few triples, an entity context and a chunk."""

    version = version("trustgraph-base")

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        os.environ["no_proxy"] = "*"  # The SDK has no other way to be kept from a proxy.
        backends, own = setup.backends, setup.backends["trustgraph"]
        api = Api(f"http://{own.host}:{own.ports['api']}", timeout=600, token=f"tg_{own.password}", workspace=WORKSPACE)
        self._flow, self._bulk = api.flow().id(FLOW), api.bulk()
        self._queues = Queues(f"http://{own.host}:{own.ports['metrics']}")
        self._stores = Stores(backends["cassandra"], backends.get("qdrant") or backends["qdrant_edge"])
        self._lookups = ThreadPoolExecutor(10)
        self._queues.await_quiet(2)
        self._registered = Registry(api.config(), self._queues)
        self._stamp = 0

    def store(self, agent: str, events: Sequence[Event]) -> None:
        collection = collection_of(agent)
        self._registered.add(collection)
        self._stamp = max(self._stamp + 1, time.time_ns() // 1000)
        named = [(triples.stamp_prefix(self._stamp) + event.id, event) for event in events]
        facts = [triple for iri, event in named for triple in triples.event_triples(iri, event)]
        contexts = [{"entity": {"t": "i", "i": iri}, "context": event.text} for iri, event in named]
        metadata = {"id": "", "collection": collection}
        # TrustGraph embeds entity contexts itself, but chunks only where its librarian has cut them from a document.
        messages = []
        for batch in (named[start : start + _BATCH] for start in range(0, len(named), _BATCH)):
            vectors = self._flow.embeddings([event.text for _, event in batch])
            chunks = [{"chunk_id": iri, "vector": vector} for (iri, _), vector in zip(batch, vectors, strict=True)]
            messages.append({"metadata": metadata, "chunks": chunks})
        self._stores.expect(collection, self._stamp, len(events), len(facts), dimension=len(vectors[0]))
        self._queues.expect(len(facts) + 2 * len(events))
        self._bulk.import_triples(FLOW, facts, metadata, _BATCH)
        self._bulk.import_entity_contexts(FLOW, contexts, metadata, _BATCH)
        self._bulk.import_document_embeddings(FLOW, messages)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        collection = collection_of(agent)
        # The SDK's helpers for these two searches raise AttributeError.
        search = {"vector": self._flow.embeddings([query.text])[0], "collection": collection, "limit": query.k}
        if self.setup.settings["search"] == "graph":
            entities = self._flow.request("service/graph-embeddings", search)["entities"]
            found = [(match["entity"]["i"], match["score"]) for match in entities]
        else:
            chunks = self._flow.request("service/document-embeddings", search)["chunks"]
            found = [(match["chunk_id"], match["score"]) for match in chunks]
        texts = self._lookups.map(lambda match: self._text(collection, match[0]), found)
        return [
            Hit(text=text, event_ids=[iri.rpartition("/")[2]], score=score)
            for (iri, score), text in zip(found, texts, strict=True)
        ]

    def settle(self, agent: str) -> bool:
        if not self._queues.drained():
            return False
        self._stores.check(collection_of(agent), agent)
        return self._stores.at_rest()

    def snapshot_size(self, agent: str | None) -> SizeReply:
        # TrustGraph tells no sizes. The lab measures those of its stores.
        held = [Component(name="triples", kind="payload", where="disk")]
        return SizeReply(components=[*held, Component(name="vectors", kind="index", where="disk")])

    def clear(self, agent: str) -> None:
        if (collection := collection_of(agent)) in self._registered:
            # The triple writer would go on filling a collection that is gone.
            self._queues.await_drained()
            self._registered.remove(collection)
            self._stores.check_deleted(collection, agent)

    def _text(self, collection: str, iri: str) -> str:
        """A search gives no text. There is none either while the event's triples are still on their way."""
        parts: list[str] = []
        while not parts or len(parts[-1]) == triples.PART_LENGTH:
            found = self._flow.triples_query(iri, triples.text_part(len(parts)), collection=collection, limit=1)
            parts.append(found[0].o if found else "")
        return "".join(parts)
