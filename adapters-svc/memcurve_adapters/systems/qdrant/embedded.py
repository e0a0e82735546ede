"""Qdrant Edge: the server's own engine, inside this process."""

import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import qdrant_edge as edge

from memcurve_adapters.systems.qdrant.engine import PAIRS, SESSION, TENANT, TIME, Engine, Payload, Point, Selection
from memcurve_contract.wire import Component, ComponentKind

_BLOCK = 512
_COMPONENTS: list[tuple[str, ComponentKind, str]] = [
    ("write-ahead log", "log", "wal"),
    ("payload", "payload", "segments/*/payload_storage"),
    ("quantised vectors", "index", "segments/*/vector_storage/quantized*"),
    ("vectors", "index", "segments/*/vector_storage"),
    ("HNSW graph", "index", "segments/*/vector_index"),
    ("payload indexes", "index", "segments/*/payload_index"),
    ("point ids", "index", "segments/*/*id_tracker*"),
    ("other files", "other", "*"),
]
"""A file counts for the first that it lies under."""


class Embedded(Engine):
    """One shard. It has no background work, so it is optimised in `settle`, and now and then in `insert`."""

    version = f"Qdrant Edge {version('qdrant-edge-py')}"

    def __init__(self, data: Path, settings: Mapping[str, Any]) -> None:
        self._folder, self._settings = data / "shard", settings
        self._unoptimised = 0
        self.exists = self._folder.exists()
        # A killed process may have left work undone.
        self._settled = not self.exists
        self._shard: Any = edge.EdgeShard.load(str(self._folder)) if self.exists else None

    def prepare(self, dimension: int) -> None:
        if self.exists:
            return
        # Made aside, so that a kill leaves a whole shard or none.
        draft = self._folder.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        shard = edge.EdgeShard.create(str(draft), _config(dimension, self._settings))
        for field, schema in {
            TENANT: edge.KeywordIndexParams(is_tenant=True),
            SESSION: edge.KeywordIndexParams(enable_hnsw=False),
            PAIRS: edge.KeywordIndexParams(enable_hnsw=False),
            TIME: edge.DatetimeIndexParams(enable_hnsw=False),
        }.items():
            shard.update(edge.UpdateOperation.create_field_index(field, schema))
        shard.flush()
        shard.close()
        draft.rename(self._folder)
        self._shard, self.exists = edge.EdgeShard.load(str(self._folder)), True

    def insert(self, points: Sequence[Point]) -> None:
        rows = [edge.Point(point.id, point.vector, point.payload) for point in points]
        self._update(edge.UpdateOperation.upsert_points(rows, update_mode=edge.UpdateMode.InsertOnly))
        self._unoptimised += len(rows)
        # Optimising blocks the whole process, so a million points must not be left for one call.
        if self._unoptimised >= self._settings["optimise_every"]:
            self.settle()

    def search(self, vector: list[float], among: Selection, limit: int) -> list[tuple[Payload, float]]:
        settings = self._settings
        params = edge.SearchParams(
            hnsw_ef=settings["ef"],
            quantization=edge.QuantizationSearchParams(
                rescore=settings["rescore"], oversampling=settings["oversampling"]
            ),
            acorn=edge.AcornSearchParams(enable=among.narrowed),
        )
        request = edge.QueryRequest(
            limit, query=edge.Query.Nearest(vector), filter=_filter(among), params=params, with_payload=True
        )
        return [(point.payload, point.score) for point in self._shard.query(request)]

    def count(self, among: Selection) -> int:
        return int(self._shard.count(edge.CountRequest(exact=True, filter=_filter(among))))

    def page(self, among: Selection, start: str | None, limit: int) -> tuple[list[Payload], str | None]:
        records, following = self._shard.scroll(edge.ScrollRequest(start, limit, _filter(among), with_payload=True))
        return [record.payload for record in records], None if following is None else str(following)

    def delete(self, ids: Sequence[str]) -> int:
        held = len(self._shard.retrieve(list(ids), with_payload=False, with_vector=False))
        self._update(edge.UpdateOperation.delete_points(list(ids)))
        return held

    def delete_all(self, among: Selection) -> None:
        self._update(edge.UpdateOperation.delete_points_by_filter(_filter(among)))

    def settle(self) -> bool:
        if not self._settled:
            self._shard.optimize()
            self._shard.flush()
            self._settled, self._unoptimised = True, 0
        return True

    def components(self) -> list[Component]:
        """Allocated blocks: its files are sparse, and an empty shard's are over 100 MB long."""
        held: Counter[str] = Counter()
        counted: set[Path] = set()
        for name, _, pattern in _COMPONENTS:
            paths = {path for top in self._folder.glob(pattern) for path in (top, *top.rglob("*"))} - counted
            held[name] = sum(path.stat().st_blocks * _BLOCK for path in paths)
            counted |= paths
        return [Component(name=name, kind=kind, where="disk", bytes=held[name]) for name, kind, _ in _COMPONENTS]

    def close(self) -> None:
        if self.exists:
            self._shard.close()

    def _update(self, operation: Any) -> None:
        self._settled = False
        self._shard.update(operation)


def _config(dimension: int, settings: Mapping[str, Any]) -> Any:
    int8 = edge.ScalarQuantizationConfig(edge.ScalarType.Int8, quantile=0.99, always_ram=True)
    return edge.EdgeConfig(
        vectors=edge.EdgeVectorParams(dimension, edge.Distance.Cosine, on_disk=settings["vectors_on_disk"]),
        # No graph over all agents, which no search would use, but one for each.
        hnsw_config=edge.HnswIndexConfig(
            m=0,
            payload_m=settings["m"],
            ef_construct=settings["ef_construct"],
            full_scan_threshold=settings["full_scan_threshold_kb"],
            on_disk=settings["graph_on_disk"],
        ),
        quantization_config=int8 if settings["quantised"] else None,
        optimizers=edge.EdgeOptimizersConfig(indexing_threshold=settings["indexing_threshold_kb"]),
    )


def _filter(among: Selection) -> Any:
    conditions = [edge.FieldCondition(field, match=edge.MatchValue(value)) for field, value in among.matches]
    if among.after or among.before:
        after, before = (time and time.isoformat() for time in (among.after, among.before))
        conditions.append(edge.FieldCondition(TIME, range=edge.RangeDateTime(gte=after, lt=before)))
    return edge.Filter(must=conditions)
