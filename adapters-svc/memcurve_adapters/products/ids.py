"""Which events a product's own ids stand for, where the product cannot keep that itself."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

from memcurve_adapters.storage import file_bytes
from memcurve_contract.wire import Component

ID_MAP = "adapter-ids.sqlite"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS ids (agent, memory, event, PRIMARY KEY (agent, memory, event)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_event ON ids (agent, event);
"""


class IdMap:
    """On disk, so that it neither grows the system's RAM nor is lost in a restart."""

    def __init__(self, data: Path) -> None:
        self._path = data / ID_MAP
        self._database = sqlite3.connect(self._path)
        # A wait for the disk here would read as the product's write latency. Process death loses nothing.
        self._database.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")

    def add(self, agent: str, pairs: Iterable[tuple[str, str]]) -> None:
        """Each pair is the product's id and an event's."""
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO ids VALUES (?, ?, ?)", ((agent, *pair) for pair in pairs))

    def events(self, agent: str, memory: str) -> list[str]:
        rows = self._database.execute("SELECT event FROM ids WHERE agent = ? AND memory = ?", (agent, memory))
        return [event for (event,) in rows]

    def memories(self, agent: str, event: str) -> list[str]:
        rows = self._database.execute("SELECT memory FROM ids WHERE agent = ? AND event = ?", (agent, event))
        return [memory for (memory,) in rows]

    def drop(self, agent: str, memories: Iterable[str]) -> None:
        with self._database:
            self._database.executemany(
                "DELETE FROM ids WHERE agent = ? AND memory = ?", ((agent, memory) for memory in memories)
            )

    def clear(self, agent: str) -> None:
        with self._database:
            self._database.execute("DELETE FROM ids WHERE agent = ?", (agent,))

    def component(self) -> Component:
        return Component(name="adapter's id map", kind="other", where="disk", bytes=file_bytes(self._path))

    def close(self) -> None:
        self._database.close()
