"""SQLite's full-text search, with each event's embedding kept beside it."""

import sqlite3
from collections.abc import Sequence

from memcurve_adapters.designs.sqlite import SqliteText
from memcurve_adapters.embeddings import Embedder, Vectors, unit_vectors
from memcurve_adapters.memory import Setup

# A table apart, so that reading events does not page through vectors.
_VECTORS_SCHEMA = """
CREATE TABLE IF NOT EXISTS vectors (position INTEGER PRIMARY KEY REFERENCES events, vector BLOB NOT NULL);
"""


class SqliteVectors(SqliteText):
    schema = SqliteText.schema + _VECTORS_SCHEMA
    pages = (*SqliteText.pages, ("vectors", "index"))

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.embedder = Embedder(setup.models_url)

    def index(self, database: sqlite3.Connection, after: int) -> None:
        super().index(database, after)
        if added := database.execute("SELECT position, text FROM events WHERE position > ?", [after]).fetchall():
            positions, texts = zip(*added, strict=True)
            self.keep_vectors(database, positions, unit_vectors(self.embedder, texts))

    def keep_vectors(self, database: sqlite3.Connection, positions: Sequence[int], vectors: Vectors) -> None:
        rows = zip(positions, (vector.tobytes() for vector in vectors), strict=True)
        database.executemany("INSERT INTO vectors VALUES (?, ?)", rows)

    def unindex(self, database: sqlite3.Connection, position: int) -> None:
        super().unindex(database, position)
        database.execute("DELETE FROM vectors WHERE position = ?", [position])

    def close(self) -> None:
        self.embedder.close()
        super().close()
