import sqlite3
from collections import defaultdict
from dataclasses import replace

import numpy as np

from memcurve_adapters.designs.sqlite import SqliteText, admitted_by
from memcurve_adapters.embeddings import Embedder, best_rows, cosines, unit_vectors
from memcurve_adapters.memory import Query, Setup

# A table apart, so that reading events does not page through vectors.
_VECTORS_SCHEMA = """
CREATE TABLE IF NOT EXISTS vectors (position INTEGER PRIMARY KEY REFERENCES events, vector BLOB NOT NULL);
"""
_ROWS_AT_ONCE = 1024


class SqliteHybrid(SqliteText):
    """FTS5's best and an exact scan's nearest, fused by reciprocal rank."""

    schema = SqliteText.schema + _VECTORS_SCHEMA
    pages = (*SqliteText.pages, ("vectors", "index"))

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._embedder = Embedder(setup.models_url)

    def index(self, database: sqlite3.Connection, after: int) -> None:
        super().index(database, after)
        if added := database.execute("SELECT position, text FROM events WHERE position > ?", [after]).fetchall():
            vectors = unit_vectors(self._embedder, [text for _, text in added])
            rows = ((position, vector.tobytes()) for (position, _), vector in zip(added, vectors, strict=True))
            database.executemany("INSERT INTO vectors VALUES (?, ?)", rows)

    def unindex(self, database: sqlite3.Connection, position: int) -> None:
        super().unindex(database, position)
        database.execute("DELETE FROM vectors WHERE position = ?", [position])

    def search(self, database: sqlite3.Connection, query: Query) -> list[tuple[int, float]]:
        wider = replace(query, k=max(query.k, self.setup.settings["candidates"]))
        fused: defaultdict[int, float] = defaultdict(float)
        for ranking in [position for position, _ in super().search(database, wider)], self._nearest(database, wider):
            for rank, position in enumerate(ranking, 1):
                fused[position] += 1 / (self.setup.settings["rrf_k"] + rank)
        return sorted(fused.items(), key=lambda pair: (-pair[1], pair[0]))[: query.k]

    def close(self) -> None:
        self._embedder.close()
        super().close()

    def _nearest(self, database: sqlite3.Connection, query: Query) -> list[int]:
        (asked,), (condition, values) = unit_vectors(self._embedder, [query.text]), admitted_by(query.filter)
        admitted = "" if condition == "TRUE" else f"WHERE position IN (SELECT position FROM events WHERE {condition})"
        found = database.execute(f"SELECT position, vector FROM vectors {admitted} ORDER BY position", values)
        positions, scores = np.empty(0, np.int64), np.empty(0, np.float32)
        while rows := found.fetchmany(_ROWS_AT_ONCE):
            more, vectors = zip(*rows, strict=True)
            matrix = np.frombuffer(b"".join(vectors), np.float32).reshape(len(rows), len(asked))
            positions, scores = np.append(positions, more), np.append(scores, cosines(matrix, asked))
            best = best_rows(scores, query.k)
            positions, scores = positions[best], scores[best]
        return [int(position) for position in positions]
