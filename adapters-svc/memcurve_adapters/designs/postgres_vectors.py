"""Nearest neighbours with pgvector."""

from collections.abc import Sequence

import psycopg

from memcurve_adapters.designs.postgres import Columns, PostgresEvents, register_vectors
from memcurve_adapters.embeddings import Embedder, unit_vectors
from memcurve_adapters.manifest import ManifestError
from memcurve_adapters.memory import Query, RefusalError, Setup
from memcurve_contract.wire import Event

_COLUMN = "ALTER TABLE events ADD embedding vector({dimension}) NOT NULL;"
# Between unit vectors the inner product is the cosine, and costs less.
_INDEX = """
CREATE INDEX events_by_embedding ON events USING hnsw (embedding vector_ip_ops)
WITH (m = {m}, ef_construction = {ef_construction});
"""
# Sorted again, since a relaxed scan gives its rows a little out of order.
_RANKED = """
SELECT position, id, text, -distance AS score FROM (
    SELECT position, id, text, embedding <#> %(vector)b AS distance FROM {table}
    WHERE {admitted} ORDER BY {order} LIMIT %(k)s
) AS nearest ORDER BY score DESC, position
"""
_HAS_COLUMN = "SELECT FROM pg_attribute WHERE attrelid = 'events'::regclass AND attname = 'embedding'"
_MOST_INDEXED_DIMENSIONS = 2000


class PostgresVectors(PostgresEvents):
    """The first store adds the column and its index, since only the model's reply tells the dimension."""

    def __init__(self, setup: Setup) -> None:
        if setup.settings["ef_construction"] < 2 * setup.settings["m"]:
            raise ManifestError("parameter ef_construction: pgvector needs at least twice m. Raise it, or lower m.")
        super().__init__(setup)
        self._has_column = self.execute(_HAS_COLUMN).rowcount > 0
        self._embedder = Embedder(setup.models_url)
        self._exact = setup.settings["search"] == "exact"

    def schema(self) -> str:
        return "CREATE EXTENSION vector;" + super().schema()

    def prepare(self, connection: psycopg.Connection) -> None:
        super().prepare(connection)
        register_vectors(connection)
        settings = self.setup.settings
        for name in ("ef_search", "iterative_scan", "max_scan_tuples"):
            connection.execute(f"SET hnsw.{name} = '{settings[name]}'")
        if settings["search"] == "index":
            # Every other way to the nearest rows has to sort them.
            connection.execute("SET enable_sort = off")

    def columns(self, events: Sequence[Event]) -> Columns:
        vectors = unit_vectors(self._embedder, [event.text for event in events])
        if not self._has_column:
            self._add_column(vectors.shape[1])
        return super().columns(events) | {"embedding": ("vector", list(vectors))}

    def derived_columns(self) -> dict[str, str]:
        return super().derived_columns() | {"vectors": "embedding" if self._has_column else "NULL::vector"}

    def ranked_by_vector(self, table: str, admitted: str, query: Query, values: dict[str, object]) -> str | None:
        if not self._has_column:
            return None
        (values["vector"],) = unit_vectors(self._embedder, [query.text])
        return _RANKED.format(table=table, admitted=admitted, order="distance, position" if self._exact else "distance")

    def close(self) -> None:
        self._embedder.close()
        super().close()

    def _add_column(self, dimension: int) -> None:
        if dimension > _MOST_INDEXED_DIMENSIONS and not self._exact:
            raise RefusalError(
                f"the model's vectors have {dimension} dimensions, and pgvector's HNSW takes "
                f"{_MOST_INDEXED_DIMENSIONS}. Choose a smaller model, or set the parameter search to exact."
            )
        # Sent together, they are one transaction.
        statements = (_COLUMN + ("" if self._exact else _INDEX)).format(dimension=dimension, **self.setup.settings)
        with self._altering:
            if not self._has_column:
                self.execute(statements)
                self._has_column = True
