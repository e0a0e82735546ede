"""TrustGraph's SDK with no adapter, in the system's own environment. Answers each line of JSON with the seconds taken.

It borrows the adapter's triples, so that both write the same, and its ways to wait and to flush. It checks no count.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
from trustgraph.api import Api, ConfigValue

from memcurve_adapters import variables
from memcurve_adapters.backends.cassandra.node import flush
from memcurve_adapters.systems.trustgraph.queues import Queues
from memcurve_adapters.systems.trustgraph.triples import FLOW, WORKSPACE, event_triples, stamp_prefix, text_part
from memcurve_contract.wire import Event

_COLLECTION = "direct0123456789"


class Direct:
    def __init__(self) -> None:
        backends = variables.addresses(["trustgraph", "cassandra"])
        own, qdrant = backends["trustgraph"], backends.get("qdrant") or backends["qdrant_edge"]
        api = Api(f"http://{own.host}:{own.ports['api']}", timeout=600, token=f"tg_{own.password}", workspace=WORKSPACE)
        self._flow, self._bulk, self._cassandra = api.flow().id(FLOW), api.bulk(), backends["cassandra"]
        self._queues = Queues(f"http://{own.host}:{own.ports['metrics']}")
        self._qdrant = httpx.Client(
            base_url=f"http://{qdrant.host}:{qdrant.ports['http']}", trust_env=False, timeout=600
        )
        self._lookups = ThreadPoolExecutor(10)
        api.config().put([ConfigValue("collection", _COLLECTION, "{}")])
        self._queues.await_configuration(api.config().request({"operation": "get", "keys": []})["version"])

    def store(self, given: list[dict[str, Any]]) -> float:
        events, metadata = [Event(**event) for event in given], {"id": "", "collection": _COLLECTION}
        start, prefix = time.perf_counter(), stamp_prefix(time.time_ns() // 1000)
        facts = [triple for event in events for triple in event_triples(prefix + event.id, event)]
        contexts = [{"entity": {"t": "i", "i": prefix + event.id}, "context": event.text} for event in events]
        messages = []
        for batch in (events[first : first + 100] for first in range(0, len(events), 100)):
            vectors = self._flow.embeddings([event.text for event in batch])
            chunks = [{"chunk_id": prefix + e.id, "vector": vector} for e, vector in zip(batch, vectors, strict=True)]
            messages.append({"metadata": metadata, "chunks": chunks})
        self._queues.expect(len(facts) + 2 * len(events))
        self._bulk.import_triples(FLOW, facts, metadata)
        self._bulk.import_entity_contexts(FLOW, contexts, metadata)
        self._bulk.import_document_embeddings(FLOW, messages)
        while not self._queues.drained():
            time.sleep(0.1)
        for kind in "td":
            path = f"/collections/{kind}_{WORKSPACE}_{_COLLECTION}_{len(vectors[0])}"
            while self._qdrant.get(path).raise_for_status().json()["result"]["status"] == "yellow":
                time.sleep(0.1)
        flush(self._cassandra)
        return time.perf_counter() - start

    def retrieve(self, text: str) -> float:
        start = time.perf_counter()
        search = {"vector": self._flow.embeddings([text])[0], "collection": _COLLECTION, "limit": 10}
        entities = self._flow.request("service/graph-embeddings", search)["entities"]
        if sum(map(len, self._lookups.map(self._text, entities))) != 10:
            raise SystemExit("The SDK did not give ten texts.")
        return time.perf_counter() - start

    def _text(self, match: dict[str, Any]) -> Any:
        return self._flow.triples_query(match["entity"]["i"], text_part(0), collection=_COLLECTION, limit=1)


if __name__ == "__main__":
    direct = Direct()
    for line in sys.stdin:
        call, argument = json.loads(line)
        print(getattr(direct, call)(argument), flush=True)
