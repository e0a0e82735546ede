import sqlite3
from collections import defaultdict
from dataclasses import replace

import numpy as np

from memcurve_adapters.designs.sqlite import admitted_by
from memcurve_adapters.designs.sqlite_vectors import SqliteVectors
from memcurve_adapters.embeddings import best_rows, cosines, unit_vectors
from memcurve_adapters.memory import Query

_ROWS_AT_ONCE = 1024


class SqliteHybrid(SqliteVectors):
    """FTS5's best and an exact scan's nearest, fused by reciprocal rank."""

    def search(self, database: sqlite3.Connection, query: Query) -> list[tuple[int, float]]:
        wider = replace(query, k=max(query.k, self.setup.settings["candidates"]))
        fused: defaultdict[int, float] = defaultdict(float)
        for ranking in [position for position, _ in super().search(database, wider)], self._nearest(database, wider):
            for rank, position in enumerate(ranking, 1):
                fused[position] += 1 / (self.setup.settings["rrf_k"] + rank)
        return sorted(fused.items(), key=lambda pair: (-pair[1], pair[0]))[: query.k]

    def _nearest(self, database: sqlite3.Connection, query: Query) -> list[int]:
        (asked,), (condition, values) = unit_vectors(self.embedder, [query.text]), admitted_by(query.filter)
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
