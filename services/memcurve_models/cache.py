"""Embeddings on disk, by the hash of their text. Several gateways may share one folder."""

import hashlib
import sqlite3
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_fixed

from memcurve_models.embedder import Embedding

_LOOKUP_BATCH = 500
_FORGET_BATCH = 5000
_BUSY_S = 60
# Rows are appended and only the small index on `key` is written at random, which keeps a large cache fast.
# For the same reason `uses` goes by row number, and not by key.
_SCHEMA = """
PRAGMA page_size = 8192;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -32000;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS embeddings (
    entry INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE, tokens INTEGER, cut INTEGER, seconds REAL NOT NULL, vector BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS uses (entry INTEGER, run TEXT, PRIMARY KEY (entry, run)) WITHOUT ROWID;
"""
_FIND = """
SELECT key, tokens, cut, seconds, vector, EXISTS (SELECT 1 FROM uses WHERE uses.entry = embeddings.rowid AND run = ?)
FROM embeddings WHERE key IN ({marks})
"""
_ADD = "INSERT OR IGNORE INTO embeddings (key, tokens, cut, seconds, vector) VALUES (?, ?, ?, ?, ?)"
_USE = "INSERT OR IGNORE INTO uses SELECT rowid, ? FROM embeddings WHERE key = ?"
_USED_BY = "SELECT entry FROM uses WHERE entry > ? AND run = ? ORDER BY entry LIMIT ?"
_DROP_IF_UNUSED = "DELETE FROM embeddings WHERE rowid = :e AND NOT EXISTS (SELECT 1 FROM uses WHERE entry = :e)"


class EmbeddingCache:
    """One model's cache: a file named by its identity."""

    def __init__(self, folder: Path, identity: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(folder / f"{identity}.sqlite", timeout=_BUSY_S, check_same_thread=False)
        prepare(self._db, _SCHEMA)

    def get(self, texts: Sequence[str], run: str) -> dict[str, Embedding]:
        """Those of the texts that are cached, which the run then uses."""
        found, new_uses = {}, []
        for start in range(0, len(texts), _LOOKUP_BATCH):
            wanted = {_key(text): text for text in texts[start : start + _LOOKUP_BATCH]}
            with self._lock:
                rows = self._db.execute(_FIND.format(marks=",".join("?" * len(wanted))), [run, *wanted]).fetchall()
            for key, tokens, cut, seconds, vector, in_use in rows:
                cut = None if cut is None else bool(cut)
                found[wanted[key]] = Embedding(np.frombuffer(vector, np.float32), tokens, cut, seconds)
                if not in_use:
                    new_uses.append((run, key))
        # Warming has noted nearly all, so nothing is written on the ingest clock.
        if new_uses:
            with self._lock, self._db:
                self._db.executemany(_USE, new_uses)
        return found

    def put(self, embeddings: Mapping[str, Embedding], run: str) -> None:
        rows = [(_key(text), e.tokens, e.cut, e.seconds, e.vector.tobytes()) for text, e in embeddings.items()]
        with self._lock, self._db:
            self._db.executemany(_ADD, rows)
            self._db.executemany(_USE, [(run, row[0]) for row in rows])

    def forget(self, run: str) -> int:
        """Overwrites the entries that no other run uses, and counts them. In batches, as others may be writing."""
        removed, after = 0, 0
        with self._lock:
            while entries := [entry for (entry,) in self._db.execute(_USED_BY, [after, run, _FORGET_BATCH])]:
                with self._db:
                    self._db.executemany("DELETE FROM uses WHERE entry = ? AND run = ?", [(e, run) for e in entries])
                    removed += self._db.executemany(_DROP_IF_UNUSED, [{"e": entry} for entry in entries]).rowcount
                after = entries[-1]
            if self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another process keeps the cache's log in use")
        return removed

    def close(self) -> None:
        self._db.close()


def prepare(db: sqlite3.Connection, schema: str) -> None:
    # SQLite does not wait when two connections switch a new file to WAL at once.
    Retrying(retry=retry_if_exception(_is_busy), stop=stop_after_delay(_BUSY_S), wait=wait_fixed(0.05), reraise=True)(
        db.executescript, schema
    )


def _is_busy(error: BaseException) -> bool:
    return isinstance(error, sqlite3.OperationalError) and error.sqlite_errorname.startswith("SQLITE_BUSY")


def forget_run(folder: Path, run: str) -> int:
    """In the cache of every model, none of which has to be loaded."""
    removed = 0
    for file in filter(_is_cache, sorted(folder.glob("*.sqlite"))):
        with closing(EmbeddingCache(folder, file.stem)) as cache:
            removed += cache.forget(run)
    return removed


def _is_cache(file: Path) -> bool:
    """Opening a user's own database as a cache would add tables to it."""
    with closing(sqlite3.connect(file, timeout=_BUSY_S)) as database:
        return bool(database.execute("SELECT 1 FROM pragma_table_info('uses') WHERE name = 'entry'").fetchone())


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
