"""Which events a product's own ids stand for, where the product cannot keep that itself."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from memcurve_adapters.products.locking import lock_methods
from memcurve_adapters.storage import file_bytes
from memcurve_contract.wire import Component

ID_MAP = "adapter-ids.sqlite"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS ids (agent, memory, event, place, PRIMARY KEY (agent, memory, event)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_event ON ids (agent, event);
"""
_ADD = """
INSERT OR IGNORE INTO ids SELECT :agent, :memory, :event, count(*) FROM ids WHERE agent = :agent AND memory = :memory
"""


class IdMap:
    """On disk, so that it neither grows the system's RAM nor is lost in a restart. Safe on several threads."""

    def __init__(self, data: Path) -> None:
        self._path = data / ID_MAP
        self._database = sqlite3.connect(self._path, check_same_thread=False)
        lock_methods(self, "add", "events", "memories", "drop", "clear")
        # A wait for the disk here would read as the product's write latency. Process death loses nothing.
        self._database.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")

    def add(self, agent: str, pairs: Iterable[tuple[str, str]]) -> None:
        """Each pair is the product's id and an event's."""
        rows = ({"agent": agent, "memory": memory, "event": event} for memory, event in pairs)
        with self._database:
            self._database.executemany(_ADD, rows)

    def events(self, agent: str, memory: str) -> list[str]:
        """In the order of storing. Their ids are opaque, so an order by those would make ranks follow the seed."""
        statement = "SELECT event FROM ids WHERE agent = ? AND memory = ? ORDER BY place"
        return [event for (event,) in self._database.execute(statement, (agent, memory))]

    def memories(self, agent: str, event: str) -> list[str]:
        rows = self._database.execute("SELECT memory FROM ids WHERE agent = ? AND event = ?", (agent, event))
        return [memory for (memory,) in rows]

    def forget(self, agent: str, event_ids: Sequence[str], delete: Callable[[str], object]) -> int:
        """Deletes each memory of these events once, and says how many of the events were held."""
        return self.forget_in_batches(agent, event_ids, lambda batch: delete(*batch), 1)

    def forget_in_batches(
        self, agent: str, event_ids: Sequence[str], delete: Callable[[list[str]], object], size: int | None = None
    ) -> int:
        """The same, with `size` memories to a call, or all. No batch is empty: a product may take that for all."""
        held = [memories for event in dict.fromkeys(event_ids) if (memories := self.memories(agent, event))]
        left = list(dict.fromkeys(memory for memories in held for memory in memories))
        while batch := left[:size]:
            del left[:size]
            delete(batch)
            self.drop(agent, batch)
        return len(held)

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
