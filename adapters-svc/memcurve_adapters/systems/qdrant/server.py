"""A Qdrant server, over gRPC."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from qdrant_client import QdrantClient, models

from memcurve_adapters.memory import Address
from memcurve_adapters.systems.qdrant.engine import PAIRS, SESSION, TENANT, TIME, Engine, Payload, Point, Selection
from memcurve_contract.wire import Component

_COLLECTION = "memories"
# The lab has time limits of its own.
_TIMEOUT_S = 3600
# The server cannot be asked to flush, or whether it has. It does so on a timer, and this is the shortest.
_FLUSH_INTERVAL_S = 1
_QUIET_S = 2 * _FLUSH_INTERVAL_S


class Server(Engine):
    """Every change is waited for, so it is in the write-ahead log and searchable when it is acknowledged."""

    def __init__(self, address: Address, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self._client = QdrantClient(
            host=address.host,
            port=address.ports["http"],
            grpc_port=address.ports["grpc"],
            prefer_grpc=True,
            timeout=_TIMEOUT_S,
            grpc_options={"grpc.enable_http_proxy": 0},
            # That check goes over HTTP, through any proxy in the environment, and only warns.
            check_compatibility=False,
        )
        self.version = f"Qdrant server {self._client.info().version}"
        self.exists = self._client.collection_exists(_COLLECTION)
        self._prepared = False
        self._last_busy = time.monotonic()

    def prepare(self, dimension: int) -> None:
        if self._prepared:
            return
        if not self.exists:
            self._create(dimension)
            self.exists = True
        keyword = models.KeywordIndexType.KEYWORD
        schemas: dict[str, models.PayloadSchemaParams] = {
            TENANT: models.KeywordIndexParams(type=keyword, is_tenant=True),
            SESSION: models.KeywordIndexParams(type=keyword, enable_hnsw=False),
            PAIRS: models.KeywordIndexParams(type=keyword, enable_hnsw=False),
            TIME: models.DatetimeIndexParams(type=models.DatetimeIndexType.DATETIME, enable_hnsw=False),
        }
        for field, schema in schemas.items():
            self._changed(self._client.create_payload_index(_COLLECTION, field, schema, wait=True))
        self._prepared = True

    def insert(self, points: Sequence[Point]) -> None:
        rows = [models.PointStruct(id=point.id, vector=point.vector, payload=point.payload) for point in points]
        self._changed(self._client.upsert(_COLLECTION, rows, wait=True, update_mode=models.UpdateMode.INSERT_ONLY))

    def search(self, vector: list[float], among: Selection, limit: int) -> list[tuple[Payload, float]]:
        settings = self._settings
        params = models.SearchParams(
            hnsw_ef=settings["ef"],
            quantization=models.QuantizationSearchParams(
                rescore=settings["rescore"], oversampling=settings["oversampling"]
            ),
            acorn=models.AcornSearchParams(enable=among.narrowed),
        )
        found = self._client.query_points(
            _COLLECTION, vector, query_filter=_filter(among), search_params=params, limit=limit
        )
        return [(point.payload or {}, point.score) for point in found.points]

    def count(self, among: Selection) -> int:
        return self._client.count(_COLLECTION, _filter(among), exact=True).count

    def page(self, among: Selection, start: str | None, limit: int) -> tuple[list[Payload], str | None]:
        records, following = self._client.scroll(_COLLECTION, _filter(among), limit, offset=start)
        return [record.payload or {} for record in records], None if following is None else str(following)

    def delete(self, ids: Sequence[str]) -> int:
        held = len(self._client.retrieve(_COLLECTION, ids, with_payload=False))
        self._changed(self._client.delete(_COLLECTION, models.PointIdsList(points=list(ids)), wait=True))
        return held

    def delete_all(self, among: Selection) -> None:
        self._changed(self._client.delete(_COLLECTION, _filter(among), wait=True))

    def settle(self) -> bool:
        collection = self._client.get_collection(_COLLECTION)
        if collection.status == models.CollectionStatus.RED:
            raise RuntimeError(f"Qdrant's optimiser failed: {collection.optimizer_status}")
        if collection.status == models.CollectionStatus.GREY:
            # After a restart the optimisers wait for a change, and an empty one will do.
            self._client.update_collection(_COLLECTION, optimizers_config=models.OptimizersConfigDiff())
        if collection.status != models.CollectionStatus.GREEN:
            self._last_busy = time.monotonic()
        return time.monotonic() - self._last_busy >= _QUIET_S

    def components(self) -> list[Component]:
        """Unknown: the server tells only the lengths of sparse files. The collector measures their blocks."""
        return [
            Component(name="payload", kind="payload", where="disk", bytes=None),
            Component(name="vectors and indexes", kind="index", where="disk", bytes=None),
            Component(name="write-ahead log", kind="log", where="disk", bytes=None),
        ]

    def close(self) -> None:
        self._client.close()

    def _create(self, dimension: int) -> None:
        settings = self._settings
        int8 = models.ScalarQuantizationConfig(type=models.ScalarType.INT8, quantile=0.99, always_ram=True)
        self._client.create_collection(
            _COLLECTION,
            models.VectorParams(size=dimension, distance=models.Distance.COSINE, on_disk=settings["vectors_on_disk"]),
            # No graph over all agents, which no search would use, but one for each.
            hnsw_config=models.HnswConfigDiff(
                m=0,
                payload_m=settings["m"],
                ef_construct=settings["ef_construct"],
                full_scan_threshold=settings["full_scan_threshold_kb"],
                on_disk=settings["graph_on_disk"],
            ),
            quantization_config=models.ScalarQuantization(scalar=int8) if settings["quantised"] else None,
            optimizers_config=models.OptimizersConfigDiff(
                indexing_threshold=settings["indexing_threshold_kb"], flush_interval_sec=_FLUSH_INTERVAL_S
            ),
        )

    def _changed(self, result: models.UpdateResult) -> None:
        self._last_busy = time.monotonic()
        if result.status != models.UpdateStatus.COMPLETED:
            raise RuntimeError(f"Qdrant did not finish a change: its status is {result.status.value}")


def _filter(among: Selection) -> models.Filter:
    conditions: list[models.Condition] = [
        models.FieldCondition(key=field, match=models.MatchValue(value=value)) for field, value in among.matches
    ]
    if among.after or among.before:
        conditions.append(models.FieldCondition(key=TIME, range=models.DatetimeRange(gte=among.after, lt=among.before)))
    return models.Filter(must=conditions)
