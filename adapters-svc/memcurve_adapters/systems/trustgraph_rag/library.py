"""What Cassandra and Qdrant hold of the documents, where TrustGraph has no call that says so."""

from collections.abc import Iterable

from memcurve_adapters.systems.trustgraph.stores import Stores
from memcurve_adapters.systems.trustgraph.triples import WORKSPACE
from memcurve_adapters.systems.trustgraph_rag.tracing import documents_prefix


class LibraryStores(Stores):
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
