import json
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from memcurve_adapters.designs.sqlite import admitted_by, any_of, best_matches
from memcurve_adapters.designs.sqlite_vectors import SqliteVectors
from memcurve_adapters.designs.words import words_to_scan_for
from memcurve_adapters.embeddings import Vectors, best_rows, cosines, unit_vectors
from memcurve_adapters.memory import Query
from memcurve_adapters.systems.baseline_hybrid import signs
from memcurve_adapters.systems.baseline_hybrid.ranking import Candidates, scores_of

_ROWS = """
SELECT position, session, source = 'assistant', vector FROM events JOIN vectors USING (position)
WHERE position IN (SELECT value FROM json_each(?)) ORDER BY position
"""


class BaselineHybrid(SqliteVectors):
    """Two cheap searches name the candidates, and only those and their neighbours are scored in full."""

    schema = SqliteVectors.schema + signs.SCHEMA

    def keep_vectors(self, database: sqlite3.Connection, positions: Sequence[int], vectors: Vectors) -> None:
        super().keep_vectors(database, positions, vectors)
        signs.keep(database, positions, vectors)

    def unindex(self, database: sqlite3.Connection, position: int) -> None:
        super().unindex(database, position)
        signs.erase(database, position)

    def search(self, database: sqlite3.Connection, query: Query) -> list[tuple[int, float]]:
        found = self.candidates(database, query)
        scores = scores_of(found, self.setup.settings)
        return [(int(found.positions[row]), float(scores[row])) for row in best_rows(scores, query.k)]

    def candidates(self, database: sqlite3.Connection, query: Query) -> Candidates:
        wider = replace(query, k=max(query.k, self.setup.settings["candidates"]))
        (asked,), admitted = unit_vectors(self.embedder, [query.text]), _admitted(database, query)
        bm25 = self._by_words(database, wider)
        named = [*bm25, *signs.nearest(database, asked, wider.k, admitted)]
        pool = {position + step for position in named for step in (-1, 0, 1)}
        pool = pool if admitted is None else pool.intersection(admitted)
        rows = database.execute(_ROWS, [json.dumps(list(pool))]).fetchall()
        positions, sessions, by_assistant, vectors = zip(*rows, strict=True) if rows else [()] * 4
        return Candidates(
            positions=np.array(positions, np.int64),
            sessions=np.unique(sessions, return_inverse=True)[1],
            by_assistant=np.array(by_assistant, np.bool_),
            bm25=np.array([bm25.get(position, 0) for position in positions], np.float32),
            cosines=cosines(np.frombuffer(b"".join(vectors), np.float32).reshape(len(rows), len(asked)), asked),
        )

    def _by_words(self, database: sqlite3.Connection, query: Query) -> dict[int, float]:
        """BM25 over all the words, for the events that hold one of the rarer. FTS5's time goes on ranking matches."""
        statement = "SELECT count(*) FROM search WHERE search MATCH ?"
        counts = {
            word: database.execute(statement, [any_of([word])]).fetchone()[0] for word in words_to_scan_for(query.text)
        }
        if not (words := sorted(filter(counts.get, counts), key=counts.__getitem__)):
            return {}
        totals = accumulate(counts[word] for word in words)
        cut = max(sum(total <= self.setup.settings["matches"] for total in totals), 1)
        rare, common = any_of(words[:cut]), any_of(words[cut:])
        # An event that the second finds too gets its fuller score from there.
        expressions = [rare, f"({rare}) AND ({common})"] if common else [rare]
        return dict(match for expression in expressions for match in best_matches(database, expression, query))


def _admitted(database: sqlite3.Connection, query: Query) -> list[int] | None:
    condition, values = admitted_by(query.filter)
    if condition == "TRUE":
        return None
    return sorted(
        position for (position,) in database.execute(f"SELECT position FROM events WHERE {condition}", values)
    )
