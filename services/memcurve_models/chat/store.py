"""On disk: the lab's replies by the hash of their request, and what each run has spent."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path

from memcurve_models.cache import prepare
from memcurve_models.chat.wire import ChatUsage, Reply

_FILE = Path("chat", "replies.sqlite")
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS uses (key TEXT, run TEXT, PRIMARY KEY (key, run)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS spending (run TEXT PRIMARY KEY, usage TEXT NOT NULL);
"""
_USE = "INSERT OR IGNORE INTO uses VALUES (?, ?)"


class ChatStore:
    """Several gateways may share one folder. No prompt is kept."""

    def __init__(self, folder: Path) -> None:
        (folder / _FILE).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(folder / _FILE, timeout=60, check_same_thread=False)
        prepare(self._db, _SCHEMA)

    def get(self, key: str, run: str) -> Reply | None:
        """The reply, if it is cached, which the run then uses."""
        with self._lock, self._db:
            if row := self._db.execute("SELECT reply FROM replies WHERE key = ?", [key]).fetchone():
                self._db.execute(_USE, [key, run])
        return Reply.model_validate_json(row[0]) if row else None

    def put(self, key: str, reply: Reply, run: str) -> None:
        with self._lock, self._db:
            self._db.execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", [key, reply.model_dump_json()])
            self._db.execute(_USE, [key, run])

    def spent(self, run: str) -> ChatUsage:
        with self._lock:
            row = self._db.execute("SELECT usage FROM spending WHERE run = ?", [run]).fetchone()
        return ChatUsage.model_validate_json(row[0]) if row else ChatUsage()

    def note_spent(self, run: str, usage: ChatUsage) -> None:
        with self._lock, self._db:
            self._db.execute("INSERT OR REPLACE INTO spending VALUES (?, ?)", [run, usage.model_dump_json()])

    def forget(self, run: str) -> int:
        """Overwrites the replies that no other run uses, and counts them."""
        with self._lock:
            with self._db:
                self._db.execute("DELETE FROM uses WHERE run = ?", [run])
                self._db.execute("DELETE FROM spending WHERE run = ?", [run])
                removed = self._db.execute("DELETE FROM replies WHERE key NOT IN (SELECT key FROM uses)").rowcount
            if self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another process keeps the chat cache's log in use")
        return removed

    def close(self) -> None:
        with self._lock:
            self._db.close()


def forget_replies(folder: Path, run: str) -> int:
    if not (folder / _FILE).exists():
        return 0
    with closing(ChatStore(folder)) as store:
        return store.forget(run)
