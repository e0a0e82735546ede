"""Part of the stand-in."""

import sqlite3
from types import SimpleNamespace


class SQLitePayloadStore:
    def __init__(self, path):
        self._database = sqlite3.connect(path)
        self._database.execute("PRAGMA synchronous = OFF")
        self._database.execute("CREATE TABLE IF NOT EXISTS kept (namespace, id, content, PRIMARY KEY (namespace, id))")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._database.commit()
        self._database.close()

    @property
    def revision(self):
        return self._database.execute("SELECT count(*) FROM kept").fetchone()[0]

    def put(self, memory):
        row = memory.namespace_id, memory.memory_id, memory.content
        self._database.execute("INSERT INTO kept VALUES (?, ?, ?)", row)

    def get(self, namespace, memory_id):
        rows = self._database.execute("SELECT content FROM kept WHERE namespace = ? AND id = ?", (namespace, memory_id))
        return SimpleNamespace(content=rows.fetchone()[0])
