"""One PostgreSQL table for all agents: the events, their B-trees, and search by words, with GIN or without."""

import re
import struct
import threading
import time
from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

import numpy as np
import orjson
import psycopg
from psycopg.adapt import Dumper
from psycopg.pq import Format
from psycopg.types import TypeInfo
from psycopg_pool import ConnectionPool

from memcurve_adapters.designs.paging import PAGE, page_of, resume_at
from memcurve_adapters.designs.words import words_of, words_to_count
from memcurve_adapters.embeddings import Vectors
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, RefusalError, Setup
from memcurve_contract.wire import Component, ComponentKind, Event, Filter, Hit, ListReply, SizeReply

Columns = dict[str, tuple[str, list[object]]]
"""Each column's type, and its value in every row."""

_SCHEMA = """
CREATE TABLE events (
    position bigserial, time timestamptz NOT NULL, agent text COLLATE "C", id text COLLATE "C",
    session text COLLATE "C" NOT NULL, source text NOT NULL, text text NOT NULL, metadata jsonb,
    PRIMARY KEY (agent, id)
) {ending};
CREATE INDEX events_in_order ON events (agent, position);
CREATE INDEX events_by_time ON events (agent, time);
CREATE INDEX events_by_session ON events (agent, session);
"""
# By default a row above 2 kB has its vector moved to another table, which a search would read once more for each row.
_WHOLE_ROWS = "WITH (toast_tuple_target = 8160)"
# A plan kept from when the table was small, or from another agent's query, would be wrong for this one.
_SESSION = {"plan_cache_mode": "force_custom_plan", "jit": "off", "client_min_messages": "warning"}
_TABLES = "SELECT relname FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"
_EXISTS = "SELECT to_regclass(%(table)s)"
_INDEX_BYTES = """
SELECT amname, sum(pg_table_size(indexrelid))::bigint
FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid JOIN pg_am ON pg_am.oid = relam
WHERE indrelid = %(table)s::regclass GROUP BY 1
"""
_SERVER_BYTES = "SELECT pg_database_size(current_database()), (SELECT sum(size)::bigint FROM pg_ls_waldir())"
_LONGEST_COUNTED = 10_000
_SETTLING_A_CALL_S = 20
_SKIPS_DATABASE_STATS_FROM = 160_000
# By default the pool replaces a connection each hour, which would drop its caches in the middle of a run.
_CONNECTION_LIFE_S = 365 * 86_400

# One index for the agent and the words, or each search would read the matches of all agents.
_TEXT_SCHEMA = """
CREATE EXTENSION btree_gin;
ALTER TABLE events ADD words tsvector GENERATED ALWAYS AS (to_tsvector('{language}', text)) STORED;
CREATE INDEX events_by_words ON events USING gin (agent, words);
CREATE FUNCTION any_word_of(text) RETURNS tsquery IMMUTABLE PARALLEL SAFE LANGUAGE sql RETURN (
    SELECT string_agg(array_to_tsvector(ARRAY[lexeme])::text, ' | ')::tsquery
    FROM unnest(to_tsvector('{language}', $1))
);
"""
_RANKED = """
SELECT position, id, text, {rank}(words, any_word_of(%(query)s)) AS score FROM {table}
WHERE {admitted} AND words @@ any_word_of(%(query)s) ORDER BY score DESC, position LIMIT %(k)s
"""
# A tsquery is walked by recursion, so a very long one would exhaust the server's stack.
_LONGEST_QUERY = 10_000


def escape(text: str) -> str:
    """PostgreSQL refuses NUL. It is kept as two other control characters, which part words just as it does."""
    return text.replace("\1", "\1\1").replace("\0", "\1\2")


def unescape(text: str) -> str:
    return re.sub("\1([\1\2])", lambda match: "\1" if match[1] == "\1" else "\0", text)


def admitted_by(agent: str, limits: Filter | None) -> tuple[str, dict[str, object]]:
    """A condition, and its parameters."""
    limits = limits or Filter()
    tests: dict[str, tuple[str, object]] = {
        "agent": ("agent = %(agent)s", agent),
        "session": ("session = %(session)s", limits.session),
        "after": ("time >= %(after)b", limits.after),
        "before": ("time < %(before)b", limits.before),
        "metadata": ("metadata @> %(metadata)s::jsonb", _json(limits.metadata)),
    }
    values = {name: value for name, (_, value) in tests.items() if value is not None}
    return " AND ".join(tests[name][0] for name in values), values


def connection_options(setup: Setup) -> dict[str, Any]:
    server = setup.backends["postgres"]
    return {
        "host": server.host,
        "port": server.ports["sql"],
        "user": "memcurve",
        "dbname": "memcurve",
        "password": server.password,
        "options": " ".join(f"-c {name}={value}" for name, value in _SESSION.items()),
        "client_encoding": "UTF8",
        "autocommit": True,
    }


def register_vectors(connection: psycopg.Connection) -> None:
    """Sends numpy's rows, alone or in lists, in pgvector's binary form."""
    info = TypeInfo.fetch(connection, "vector")
    assert info
    info.register(connection)
    connection.adapters.register_dumper(np.ndarray, type("VectorDumper", (_VectorDumper,), {"oid": info.oid}))


class _VectorDumper(Dumper):
    format = Format.BINARY

    def dump(self, obj: Vectors) -> bytes:
        return struct.pack(">HH", len(obj), 0) + obj.astype(">f4").tobytes()


def _json(metadata: Mapping[str, str] | None) -> str | None:
    return orjson.dumps({escape(key): escape(value) for key, value in metadata.items()}).decode() if metadata else None


class PostgresEvents(Memory):
    """A design adds its columns and indexes to `schema`, and searches.

    With the setting `layout: per_agent`, each agent's rows are a partition, which statements name directly.
    """

    idempotent = True
    durable = True
    filter = True
    concurrency = "all"
    audit_origins = LISTS_ITS_OWN_ROWS

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._partitioned = setup.settings.get("layout") == "per_agent"
        with psycopg.connect(**connection_options(setup)) as connection:
            if setup.settings.get("secure_delete"):
                # Or an old file of the log would be renamed for later use, with all that it holds.
                connection.execute("ALTER SYSTEM SET wal_recycle = off")
                connection.execute("SELECT pg_reload_conf()")
            if connection.execute(_EXISTS, {"table": "events"}).fetchall()[0][0] is None:
                # Sent together, its statements are one transaction.
                connection.execute(self.schema())
            self.version = f"PostgreSQL {connection.info.parameter_status('server_version')}"
            self._skips_database_stats = connection.info.server_version >= _SKIPS_DATABASE_STATS_FROM
        # It grows only when calls overlap, so an idle system has one server process, as without a pool.
        self._pool = ConnectionPool(
            kwargs=connection_options(setup),
            configure=self.prepare,
            min_size=1,
            max_size=self.max_calls,
            max_lifetime=_CONNECTION_LIFE_S,
            num_workers=1,
            open=True,
        )
        self._pool.wait()
        self._altering, self._settling = threading.Lock(), threading.Lock()
        # After a crash, nothing is known to be settled.
        self._unsettled: set[str] = {table for (table,) in self.execute(_TABLES)}
        self._changed, self._checkpointed = object(), object()

    @abstractmethod
    def ranked(self, table: str, admitted: str, query: Query, values: dict[str, object]) -> str | None:
        """A statement for the best %(k)s admitted rows, with id, text and score. Adds its parameters to `values`."""

    @abstractmethod
    def holding(self, text: str, values: dict[str, object]) -> str:
        """The condition that a row holds every word of the text. Adds its parameters to `values`."""

    def schema(self) -> str:
        return _SCHEMA.format(ending="PARTITION BY LIST (agent)" if self._partitioned else _WHOLE_ROWS)

    def prepare(self, connection: psycopg.Connection) -> None:
        """Called for each connection, once the schema is there."""

    def columns(self, events: Sequence[Event]) -> Columns:
        return {
            "id": ("text", [event.id for event in events]),
            "text": ("text", [escape(event.text) for event in events]),
            "time": ("timestamptz", [event.time for event in events]),
            "session": ("text", [event.session for event in events]),
            "source": ("text", [event.source for event in events]),
            "metadata": ("jsonb", [_json(event.metadata) for event in events]),
        }

    def derived_columns(self) -> dict[str, str]:
        """The table's columns that serve search, by their components' names. Their bytes are not payload."""
        return {}

    def execute(self, statement: str, values: Mapping[str, object] | None = None) -> psycopg.Cursor[Any]:
        """The cursor holds all of its rows, so it can be read after its connection has gone back to the pool."""
        connection = self._pool.getconn()
        try:
            return connection.execute(statement, values)
        except psycopg.errors.ProgramLimitExceeded as error:
            raise RefusalError(f"PostgreSQL cannot hold this: {error.diag.message_primary}. Send less.") from None
        finally:
            self._pool.putconn(connection)

    def store(self, agent: str, events: Sequence[Event]) -> None:
        columns, table = self.columns(events), self._name(agent)
        if not self._table(agent):
            partition = f"PARTITION OF events FOR VALUES IN ('{agent}') {_WHOLE_ROWS}"
            with self._altering:
                self.execute(f"CREATE TABLE IF NOT EXISTS {table} {partition}")
        # Not COPY, which cannot skip an id that is there.
        arrays = ", ".join(f"%({name})b::{kind}[]" for name, (kind, _) in columns.items())
        self._change(
            table,
            f"INSERT INTO {table} (agent, {', '.join(columns)}) SELECT %(agent)s, * FROM unnest({arrays}) "
            "ON CONFLICT DO NOTHING",
            {"agent": agent} | {name: values for name, (_, values) in columns.items()},
        )

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        table, (admitted, values) = self._table(agent), admitted_by(agent, query.filter)
        values["k"] = query.k
        if not table or not (statement := self.ranked(table, admitted, query, values)):
            return []
        found = self.execute(statement, values)
        return [Hit(text=unescape(text), event_ids=[event_id], score=score) for _, event_id, text, score in found]

    def count(self, agent: str, text: str, limits: Filter | None) -> int:
        if len(text) > _LONGEST_COUNTED:
            raise RefusalError(f"query: a count takes at most {_LONGEST_COUNTED} characters, and this has {len(text)}.")
        admitted, values = admitted_by(agent, limits)
        if words_to_count(text):
            admitted += f" AND {self.holding(text, values)}"
        if not (table := self._table(agent)):
            return 0
        return int(self.execute(f"SELECT count(*) FROM {table} WHERE {admitted}", values).fetchall()[0][0])

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        values = {"agent": agent, "first": resume_at(cursor), "k": PAGE + 1}
        if not (table := self._table(agent)):
            return page_of([])
        page = "agent = %(agent)s AND position >= %(first)s ORDER BY position LIMIT %(k)s"
        columns = "position, id, text, extract(epoch FROM time)::float8, session, source"
        found = self.execute(f"SELECT {columns} FROM {table} WHERE {page}", values)
        return page_of((position, event_id, unescape(text), *origin) for position, event_id, text, *origin in found)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        if not (table := self._table(agent)):
            return 0
        statement = f"DELETE FROM {table} WHERE agent = %(agent)s AND id = ANY(%(ids)s)"
        if deleted := self._change(table, statement, {"agent": agent, "ids": list(event_ids)}):
            self._scrub(table)
        return deleted

    def clear(self, agent: str) -> None:
        if not self._partitioned:
            if self._change("events", "DELETE FROM events WHERE agent = %(agent)s", {"agent": agent}):
                self._scrub("events")
        elif table := self._table(agent):
            with self._settling, self._altering:
                self._change(table, f"DROP TABLE {table}", None)
                self._unsettled.remove(table)
            self._scrub(None)

    def _scrub(self, table: str | None) -> None:
        """PostgreSQL overwrites nothing, so each file that had the rows is replaced. None is a dropped table."""
        if not self.setup.settings.get("secure_delete"):
            return
        with self._settling:
            if table:
                # The planner's statistics quote rows, and ANALYZE leaves them as they are if none is left.
                self.execute("DELETE FROM pg_statistic WHERE starelid = %(table)s::regclass", {"table": table})
                self.execute(f"VACUUM (FULL, ANALYZE) {table}")
            for statement in "VACUUM FULL pg_statistic", "SELECT pg_switch_wal()", "CHECKPOINT":
                self.execute(statement)

    def settle(self, agent: str) -> bool:
        """Does now what autovacuum and the checkpointer would do later, for all agents at once."""
        # Or one agent would be told that all is settled while another's call is still at it.
        with self._settling:
            return self._settle()

    def _settle(self) -> bool:
        """A table's mark is taken off before its work, so that a change which ends meanwhile puts it back."""
        # Also empties GIN's pending list, and takes deleted rows out of HNSW's graph, however few they are.
        options = "ANALYZE, INDEX_CLEANUP ON"
        if self._partitioned and self._skips_database_stats:
            # Or each partition's VACUUM would end by reading the catalogue's rows for all the others.
            options += ", SKIP_DATABASE_STATS"
        deadline = time.monotonic() + _SETTLING_A_CALL_S
        for done, table in enumerate(sorted(self._unsettled)):
            # Thousands of partitions would outlast one call's time limit.
            if done and time.monotonic() > deadline:
                return False
            self._unsettled.remove(table)
            try:
                self.execute(f"VACUUM ({options}) {table}")
            except psycopg.Error:
                self._unsettled.add(table)
                raise
        if self._checkpointed != (changed := self._changed):
            self.execute("CHECKPOINT")
            self._checkpointed = changed
        return True

    def snapshot_size(self, agent: str | None) -> SizeReply:
        derived = self.derived_columns()
        held: Counter[str] = Counter(dict.fromkeys(["events", *derived, "b-trees"], 0))
        sums = "".join(f", coalesce(sum(pg_column_size({column})), 0)" for column in derived.values())
        # One table a statement, since the locks on thousands of partitions would not fit the server's table of them.
        for (table,) in self.execute(_TABLES).fetchall():
            statement = f"SELECT pg_table_size('{table}'){sums}" + (f" FROM {table}" if derived else "")
            ((whole, *parts),) = self.execute(statement).fetchall()
            held.update({"events": whole - sum(parts)} | dict(zip(derived, parts, strict=True)))
            for method, size in self.execute(_INDEX_BYTES, {"table": table}):
                held["b-trees" if method == "btree" else method] += size
        ((database, log),) = self.execute(_SERVER_BYTES).fetchall()
        held.update({"other pages": max(database - held.total(), 0), "write-ahead log": log})
        kinds: dict[str, ComponentKind] = {"events": "payload", "other pages": "other", "write-ahead log": "log"}
        return SizeReply(
            components=[
                Component(name=name, kind=kinds.get(name, "index"), where="disk", bytes=size)
                for name, size in held.items()
            ]
        )

    def close(self) -> None:
        self._pool.close()

    def _change(self, table: str, statement: str, values: Mapping[str, object] | None) -> int:
        try:
            return self.execute(statement, values).rowcount
        finally:
            self._unsettled.add(table)
            self._changed = object()

    def _name(self, agent: str) -> str:
        # An agent's name may be longer than a table's.
        return f"events_{sha256(agent.encode()).hexdigest()[:24]}" if self._partitioned else "events"

    def _table(self, agent: str) -> str | None:
        """The table that holds the agent's rows, if there is one yet."""
        name = self._name(agent)
        return name if not self._partitioned or self._exists(name) else None

    def _exists(self, table: str) -> bool:
        return self.execute(_EXISTS, {"table": table}).fetchall()[0][0] is not None


class PostgresScan(PostgresEvents):
    """A word matches wherever it lies in the text, in either case."""

    def holding(self, text: str, values: dict[str, object]) -> str:
        # No word holds any of LIKE's own characters.
        values["patterns"] = [f"%{word}%" for word in dict.fromkeys(words_of(text))]
        return "text ILIKE ALL (%(patterns)s)"


class PostgresText(PostgresEvents):
    """Stems and stop words are those of the `language` setting."""

    def schema(self) -> str:
        return super().schema() + _TEXT_SCHEMA.format(language=self.setup.settings["language"])

    def derived_columns(self) -> dict[str, str]:
        return super().derived_columns() | {"words": "words"}

    def holding(self, text: str, values: dict[str, object]) -> str:
        values["query"] = escape(text)
        every_word = f"plainto_tsquery('{self.setup.settings['language']}', %(query)s)"
        return f"(numnode({every_word}) = 0 OR words @@ {every_word})"

    def ranked_by_words(self, table: str, admitted: str, query: Query, values: dict[str, object]) -> str:
        values["query"] = escape(query.text[:_LONGEST_QUERY])
        return _RANKED.format(rank=self.setup.settings["rank"], table=table, admitted=admitted)
