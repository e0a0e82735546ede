"""Connections to many SQLite databases, for calls on several threads."""

import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


class Connections:
    """A thread keeps its connection until it asks for another database's, so no two calls share one.

    Those that were given back stay open, the latest first, as far as `most_open` allows.
    """

    def __init__(self, connect: Callable[[Path], sqlite3.Connection], most_open: int) -> None:
        self._connect, self._most_open = connect, most_open
        self._lent: dict[int, tuple[Path, sqlite3.Connection]] = {}
        self._idle: OrderedDict[Path, sqlite3.Connection] = OrderedDict()
        # Opening and closing lock a database for a moment, and SQLite does not always wait for that.
        self._lock = threading.Lock()
        self._written: set[Path] = set()
        self._write_ended = threading.Condition()

    def to(self, path: Path) -> sqlite3.Connection:
        thread = threading.get_ident()
        if (held := self._lent.get(thread)) and held[0] == path:
            return held[1]
        with self._lock:
            if held := self._lent.pop(thread, None):
                if spare := self._idle.pop(held[0], None):
                    spare.close()
                self._idle[held[0]] = held[1]
            database = self._idle.pop(path, None)
            while self._idle and len(self._idle) + len(self._lent) >= self._most_open:
                self._idle.popitem(last=False)[1].close()
            self._lent[thread] = held = path, database or self._connect(path)
        return held[1]

    @contextmanager
    def sole_writer(self, path: Path) -> Iterator[None]:
        """SQLite has one writer for a database, and its own wait for that sleeps and then gives up."""
        with self._write_ended:
            self._write_ended.wait_for(lambda: path not in self._written)
            self._written.add(path)
        try:
            yield
        finally:
            with self._write_ended:
                self._written.remove(path)
                self._write_ended.notify_all()

    def close(self, path: Path | None = None) -> None:
        """Those to this database, or all. No call may be using them."""
        with self._lock:
            for thread in [thread for thread, held in self._lent.items() if path in (None, held[0])]:
                self._lent.pop(thread)[1].close()
            for idle in [idle for idle in self._idle if path in (None, idle)]:
                self._idle.pop(idle).close()
