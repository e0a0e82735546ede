"""sqlite-vec's vec0 table beside the events, through APSW, since many builds of Python cannot load an extension."""

import sqlite3
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import cast

import apsw
import sqlite_vec

from memcurve_adapters.designs.sqlite import Clause, SqliteEvents, admitted_by
from memcurve_adapters.embeddings import Embedder, embedding_dimension, unit_vectors
from memcurve_adapters.memory import Query, Setup, give_up

_MOST_NEIGHBOURS = 4096


class SqliteVec(SqliteEvents):
    version = f"sqlite-vec {version('sqlite-vec')}, SQLite {apsw.sqlite_lib_version()}"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._embedder = Embedder(setup.models_url)
        self._column = f"vector float[{embedding_dimension(setup.models_url)}] distance_metric=cosine"
        give_up(self, "count")

    def connect(self, path: Path) -> sqlite3.Connection:
        database = apsw.Connection(str(path))
        database.set_busy_timeout(5000)  # As the standard library does.
        database.enable_load_extension(True)
        database.load_extension(sqlite_vec.loadable_path())
        database.enable_load_extension(False)
        return cast(sqlite3.Connection, database)

    def create_tables(self, database: sqlite3.Connection) -> None:
        with database:
            database.execute(f"{self.schema} CREATE VIRTUAL TABLE IF NOT EXISTS nearest USING vec0 ({self._column})")

    def index(self, database: sqlite3.Connection, after: int) -> None:
        if added := database.execute("SELECT position, text FROM events WHERE position > ?", [after]).fetchall():
            positions, texts = zip(*added, strict=True)
            rows = zip(positions, (vector.tobytes() for vector in unit_vectors(self._embedder, texts)), strict=True)
            database.executemany("INSERT INTO nearest (rowid, vector) VALUES (?, ?)", rows)

    def unindex(self, database: sqlite3.Connection, position: int) -> None:
        database.execute("DELETE FROM nearest WHERE rowid = ?", [position])

    def search(self, database: sqlite3.Connection, query: Query) -> list[tuple[int, float]]:
        (asked,), (condition, values) = unit_vectors(self._embedder, [query.text]), admitted_by(query.filter)
        among = "TRUE" if condition == "TRUE" else f"rowid IN (SELECT position FROM events WHERE {condition})"
        if query.k <= _MOST_NEIGHBOURS:
            statement = f"SELECT rowid, distance FROM nearest WHERE vector MATCH ? AND {among} AND k = ?"
        else:
            statement = f"SELECT rowid, vec_distance_cosine(vector, ?) FROM nearest WHERE {among} ORDER BY 2, 1 LIMIT ?"
        found = database.execute(statement, [asked.tobytes(), *values, query.k])
        # A vector of zeros has no cosine.
        scored = [(position, 0 if distance is None else 1 - distance) for position, distance in found]
        return sorted(scored, key=lambda pair: (-pair[1], pair[0]))

    def count_holding(self, database: sqlite3.Connection, words: Sequence[str], admitted: Clause) -> int:
        raise NotImplementedError
