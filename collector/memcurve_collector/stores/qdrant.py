"""A Qdrant server by collection."""

from contextlib import closing
from urllib.parse import quote

import httpx
from qdrant_client import QdrantClient

from memcurve_analysis.samples import StoreSize
from memcurve_collector.watch import Store

_TIMEOUT_S = 30
_LENGTHS = "file lengths: they include space that sparse files only reserve, and leave out the write-ahead log"
_TOO_OLD = "this Qdrant does not report a collection's bytes; 1.18 and later do"


def read(name: str, store: Store) -> StoreSize:
    records = _points(store)
    sizes = {}
    # Only HTTP has this route.
    base_url = f"http://{store.host}:{store.ports['http']}/collections"
    with httpx.Client(base_url=base_url, timeout=_TIMEOUT_S, trust_env=False) as http:
        for collection in records:
            reply = http.get(f"{quote(collection, safe='')}/memory")
            if reply.status_code == httpx.codes.NOT_FOUND:
                return StoreSize(service=name, records=records, note=_TOO_OLD)
            sizes[collection] = reply.raise_for_status().json()["result"]["total"]["disk_bytes"]
    return StoreSize(service=name, bytes=sizes, records=records, note=_LENGTHS if sizes else "")


def _points(store: Store) -> dict[str, int]:
    client = QdrantClient(
        host=store.host,
        port=store.ports["http"],
        grpc_port=store.ports["grpc"],
        prefer_grpc=True,
        timeout=_TIMEOUT_S,
        grpc_options={"grpc.enable_http_proxy": 0},
        # It would warn of any server two minor versions away, though these two calls are the same in all.
        check_compatibility=False,
    )
    with closing(client):
        names = sorted(collection.name for collection in client.get_collections().collections)
        # A collection's own points_count is approximate.
        return {name: client.count(name, exact=True).count for name in names}
