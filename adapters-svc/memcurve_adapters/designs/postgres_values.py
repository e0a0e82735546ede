"""Events, filters and vectors as PostgreSQL takes them."""

import re
import struct
from collections.abc import Mapping, Sequence

import numpy as np
import orjson
import psycopg
from psycopg.adapt import Dumper
from psycopg.pq import Format
from psycopg.types import TypeInfo

from memcurve_adapters.designs.vectors import Vectors
from memcurve_contract.wire import Event, Filter

Columns = dict[str, tuple[str, list[object]]]
"""Each column's type, and its value in every row."""


def escape(text: str) -> str:
    """PostgreSQL refuses NUL. It is kept as two other control characters, which part words just as it does."""
    return text.replace("\1", "\1\1").replace("\0", "\1\2")


def unescape(text: str) -> str:
    return re.sub("\1([\1\2])", lambda match: "\1" if match[1] == "\1" else "\0", text)


def event_columns(events: Sequence[Event]) -> Columns:
    return {
        "id": ("text", [event.id for event in events]),
        "text": ("text", [escape(event.text) for event in events]),
        "time": ("timestamptz", [event.time for event in events]),
        "session": ("text", [event.session for event in events]),
        "source": ("text", [event.source for event in events]),
        "metadata": ("jsonb", [_json(event.metadata) for event in events]),
    }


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
