"""An SQLite database for each agent: the events, their B-trees, and full-text search with FTS5."""

import json
import sqlite3
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from memcurve_adapters.designs.paging import PAGE, page_of, resume_at
from memcurve_adapters.designs.sqlite_connections import Connections
from memcurve_adapters.designs.words import telling_words, words_of, words_to_count
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, RefusalError, Setup
from memcurve_adapters.storage import agent_path, event_row, file_bytes
from memcurve_contract.wire import Component, ComponentKind, Concurrency, Event, Filter, Hit, ListReply, SizeReply

Clause = tuple[str, list[object]]
"""A condition on `events`, and its parameters."""

EVENTS_SCHEMA = """
CREATE TABLE IF NOT EXISTS events (
    position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, text TEXT NOT NULL,
    time REAL, session TEXT, source TEXT, metadata TEXT
);
CREATE INDEX IF NOT EXISTS events_by_time ON events (time);
CREATE INDEX IF NOT EXISTS events_by_session ON events (session);
"""
_EVENT = "SELECT id, text FROM events WHERE position = ?"
_PAGE_BYTES = """
SELECT iif(name IN ('events', 'vectors'), name, 'indexes'), sum(pgsize) FROM dbstat
WHERE aggregate = TRUE AND name NOT IN ('sqlite_master', 'sqlite_schema') GROUP BY 1
"""
# instr() passes over most rows without parsing them, and tells apart strings that older JSON functions cut at a NUL.
_HAS_PAIR = """instr(metadata, ?) AND EXISTS (
    SELECT 1 FROM json_each(metadata) WHERE key = json_extract(?, '$') AND value = json_extract(?, '$')
)"""
_MOST_PAIRS = 100

_SEARCH_SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5 (
    text, content = events, content_rowid = position, tokenize = 'porter unicode61'
);
"""
# bm25() costs query words times matches, which for two long and repetitive texts exhausts memory.
_MOST_WORDS = 1000
_MOST_REPEATS = 16
_HAS_SECURE_DELETE = sqlite3.sqlite_version_info >= (3, 42)


class SqliteEvents(Memory):
    """A design adds its tables to `schema`, keeps them in step, and searches."""

    version = f"SQLite {sqlite3.sqlite_version}"
    idempotent = True
    durable = True
    filter = True
    # In WAL mode, readers go on beside each other and beside the writer.
    concurrency: Concurrency = "all"
    max_calls = 16  # Each may take a connection, with its file handles and its cache.
    audit_origins = LISTS_ITS_OWN_ROWS

    schema = EVENTS_SCHEMA
    pages: tuple[tuple[str, ComponentKind], ...] = (("events", "payload"), ("indexes", "index"))

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._connections = Connections(self._open, setup.settings["open_databases"])
        self._has_dbstat = _has_dbstat()
        self._secure_delete = bool(setup.settings.get("secure_delete"))

    @abstractmethod
    def search(self, database: sqlite3.Connection, query: Query) -> list[tuple[int, float]]:
        """Positions and their scores, best first."""

    @abstractmethod
    def count_holding(self, database: sqlite3.Connection, words: Sequence[str], admitted: Clause) -> int:
        """How many of the admitted events hold all these words, of which there is at least one."""

    def connect(self, path: Path) -> sqlite3.Connection:
        """Every connection comes from here: two copies of SQLite in one process would undo each other's locks."""
        return sqlite3.connect(path, check_same_thread=False)

    def create_tables(self, database: sqlite3.Connection) -> None:
        database.executescript(f"BEGIN; {self.schema} COMMIT;")

    def index(self, database: sqlite3.Connection, after: int) -> None:
        """Called in the transaction that added the events beyond this position."""

    def unindex(self, database: sqlite3.Connection, position: int) -> None:
        """Called in the transaction that is about to delete this event."""

    def scrub_index(self, database: sqlite3.Connection) -> None:
        """With `secure_delete`, called last in the transaction that deleted events."""

    def store(self, agent: str, events: Sequence[Event]) -> None:
        path = self._path(agent)
        with self._connections.sole_writer(path), self._database(path) as database:
            (last,) = database.execute("SELECT coalesce(max(position), 0) FROM events").fetchone()
            database.executemany("INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", map(event_row, events))
            self.index(database, last)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not (database := self._existing(agent)):
            return []
        hits = []
        # One state for all of its statements, whatever is stored meanwhile.
        database.execute("BEGIN")
        try:
            for position, score in self.search(database, query):
                event_id, text = database.execute(_EVENT, [position]).fetchone()
                hits.append(Hit(text=text, event_ids=[event_id], score=score))
        finally:
            database.execute("COMMIT")
        return hits

    def count(self, agent: str, text: str, limits: Filter | None) -> int:
        words, (condition, values) = words_to_count(text), admitted_by(limits)
        if not (database := self._existing(agent)):
            return 0
        if words:
            return self.count_holding(database, words, (condition, values))
        return int(database.execute(f"SELECT count(*) FROM events WHERE {condition}", values).fetchone()[0])

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        first, database = resume_at(cursor), self._existing(agent)
        statement = "SELECT * FROM events WHERE position >= ? ORDER BY position LIMIT ?"
        return page_of(database.execute(statement, [first, PAGE + 1]).fetchall() if database else [])

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        if not (database := self._existing(agent)):
            return 0
        with database:
            statement = "SELECT position FROM events WHERE id IN (SELECT value FROM json_each(?))"
            held = database.execute(statement, [json.dumps(event_ids)]).fetchall()
            for (position,) in held:
                self.unindex(database, position)
            database.executemany("DELETE FROM events WHERE position = ?", held)
            if held and self._secure_delete:
                self.scrub_index(database)
        if held and self._secure_delete:
            self.settle(agent)  # The log still has the pages as they were.
        return len(held)

    def settle(self, agent: str) -> bool:
        path = self._path(agent)
        if not file_bytes(path.with_suffix(".db-wal")):
            return True
        busy, _, _ = self._database(path).execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy

    def snapshot_size(self, agent: str | None) -> SizeReply:
        held: Counter[str] = Counter()
        for path in self.setup.data.glob("*.db") if agent is None else [self._path(agent)]:
            if path.exists():
                held.update(self._bytes_by_component(path))
        components = [
            *(
                Component(name=name, kind=kind, where="disk", bytes=held[name] if self._has_dbstat else None)
                for name, kind in self.pages
            ),
            Component(name="other pages", kind="other", where="disk", bytes=held["other"]),
            Component(name="write-ahead log", kind="log", where="disk", bytes=held["log"]),
        ]
        return SizeReply(components=components, agent=agent)

    def clear(self, agent: str) -> None:
        path = self._path(agent)
        self._connections.close(path)
        for file in _files(path):
            file.unlink(missing_ok=True)

    def close(self) -> None:
        self._connections.close()

    def _path(self, agent: str) -> Path:
        return agent_path(self.setup.data, agent, ".db")

    def _existing(self, agent: str) -> sqlite3.Connection | None:
        path = self._path(agent)
        return self._database(path) if path.exists() else None

    def _database(self, path: Path) -> sqlite3.Connection:
        return self._connections.to(path)

    def _open(self, path: Path) -> sqlite3.Connection:
        database, synchronous = self.connect(path), "FULL" if self.setup.settings.get("fsync") else "NORMAL"
        for pragma in f"synchronous = {synchronous}", "journal_mode = WAL":
            database.execute(f"PRAGMA {pragma}").fetchall()
        if self._secure_delete:
            database.execute("PRAGMA secure_delete = ON").fetchall()
        self.create_tables(database)
        return database

    def _bytes_by_component(self, path: Path) -> dict[str, int]:
        # A connection of its own, so that being measured neither fills nor evicts the caches that serve queries.
        with closing(self.connect(path)) as database:
            (pages,) = database.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()
            split = dict(database.execute(_PAGE_BYTES)) if self._has_dbstat else {}
        # A page that so far is only in the log counts once, as what it holds.
        return {**split, "other": pages - sum(split.values()), "log": sum(map(file_bytes, _files(path))) - pages}


def admitted_by(limits: Filter | None) -> Clause:
    """The condition is `TRUE` where all are admitted."""
    limits = limits or Filter()
    bounds = {
        "session = ?": limits.session,
        "time >= ?": limits.after and limits.after.timestamp(),
        "time < ?": limits.before and limits.before.timestamp(),
    }
    conditions = [condition for condition, value in bounds.items() if value is not None]
    values: list[object] = [bounds[condition] for condition in conditions]
    if len(limits.metadata or {}) > _MOST_PAIRS:
        raise RefusalError(f"filter.metadata: there are too many pairs. Send at most {_MOST_PAIRS}.")
    for pair in (limits.metadata or {}).items():
        key, value = (json.dumps(part, ensure_ascii=False) for part in pair)
        conditions.append(_HAS_PAIR)
        values += [f"{key}:{value}", key, value]
    return " AND ".join(conditions) or "TRUE", values


def _files(path: Path) -> list[Path]:
    return [path.with_suffix(suffix) for suffix in (".db-wal", ".db-shm", ".db")]


def _has_dbstat() -> bool:
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute(_PAGE_BYTES)
        except sqlite3.OperationalError:
            return False
    return True


class SqliteText(SqliteEvents):
    """FTS5 keeps BM25's statistics by table, so with a database for each agent they are the agent's own."""

    schema = EVENTS_SCHEMA + _SEARCH_SCHEMA

    def index(self, database: sqlite3.Connection, after: int) -> None:
        database.execute(
            "INSERT INTO search (rowid, text) SELECT position, text FROM events WHERE position > ?", [after]
        )

    def unindex(self, database: sqlite3.Connection, position: int) -> None:
        if self._secure_delete and _HAS_SECURE_DELETE:
            database.execute("INSERT INTO search (search, rank) VALUES ('secure-delete', 1)")
        database.execute(
            "INSERT INTO search (search, rowid, text) SELECT 'delete', position, text FROM events WHERE position = ?",
            [position],
        )

    def scrub_index(self, database: sqlite3.Connection) -> None:
        # An older FTS5 only notes that words were deleted, and drops them when it merges its segments.
        if not _HAS_SECURE_DELETE:
            database.execute("INSERT INTO search (search) VALUES ('optimize')")

    def search(self, database: sqlite3.Connection, query: Query) -> list[tuple[int, float]]:
        words = (telling_words if self.setup.settings.get("drop_stop_words") else words_of)(query.text)
        return best_matches(database, any_of(words), query) if words else []

    def count_holding(self, database: sqlite3.Connection, words: Sequence[str], admitted: Clause) -> int:
        (condition, values), expression = admitted, " ".join(f'"{word}"' for word in words)
        return int(database.execute(f"SELECT count(*) {_matches(condition)}", [expression, *values]).fetchone()[0])


def best_matches(database: sqlite3.Connection, expression: str, query: Query) -> list[tuple[int, float]]:
    """The query's k best of those that its filter admits and this FTS5 expression matches, with their BM25."""
    condition, values = admitted_by(query.filter)
    statement = f"SELECT search.rowid, -bm25(search) AS score {_matches(condition)} ORDER BY score DESC, 1 LIMIT ?"
    return database.execute(statement, [expression, *values, query.k]).fetchall()


def _matches(condition: str) -> str:
    if condition == "TRUE":
        return "FROM search WHERE search MATCH ?"
    # CROSS keeps the search outermost. Otherwise it might be run again for each admitted event.
    return f"FROM search CROSS JOIN events ON position = search.rowid WHERE search MATCH ? AND {condition}"


def any_of(words: Sequence[str]) -> str:
    """An FTS5 query. Words are quoted so that none is read as an operator."""
    seen: Counter[str] = Counter()
    quoted = []
    for word in words:
        seen[word] += 1
        if seen[word] <= _MOST_REPEATS:
            quoted.append(f'"{word}"')
    return " OR ".join(quoted[:_MOST_WORDS])
