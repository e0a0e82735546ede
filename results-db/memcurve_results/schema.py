"""The tables. A change here needs a migration; a test compares the two."""

import re
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    false,
)

METADATA = MetaData()

# SQLite numbers rows by itself only in a column that is declared INTEGER.
_SERIAL = BigInteger().with_variant(Integer, "sqlite")

CAPABILITIES = ("forget", "filter", "count", "durable")


class AnyText(TypeDecorator[str]):
    """Text that may hold NUL, which PostgreSQL refuses. There it is kept as ␀0, and ␀ itself as ␀␀."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None or dialect.name != "postgresql":
            return value
        return value.replace("␀", "␀␀").replace("\0", "␀0")

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None or dialect.name != "postgresql":
            return value
        return re.sub("␀([␀0])", lambda match: "\0" if match[1] == "0" else "␀", value)


runs = Table(
    "runs",
    METADATA,
    Column("id", Text, primary_key=True),
    Column("manifest", Text, nullable=False),
)

samples = Table(
    "samples",
    METADATA,
    Column("id", _SERIAL, primary_key=True),
    Column("run", Text, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
    Column("cell", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("data", Text, nullable=False),
    Index("samples_by_cell", "run", "cell"),
)

measurements = Table(
    "measurements",
    METADATA,
    Column("id", _SERIAL, primary_key=True),
    Column("run", Text, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
    Column("suite", Text, nullable=False),
    Column("workload", AnyText, nullable=False),
    Column("system", AnyText, nullable=False),
    Column("params", AnyText, nullable=False),
    Column("repeat", Integer),
    Column("stage", BigInteger),
    Column("agents", Integer, nullable=False),
    Column("slice", AnyText, nullable=False),
    Column("metric", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("events", BigInteger, nullable=False),
    Column("value", Double),
    Column("low", Double),
    Column("high", Double),
    Column("unit", Text, nullable=False),
    Column("n", BigInteger, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("note", AnyText, nullable=False),
    *(Column(name, Boolean, nullable=False, server_default=false()) for name in ("lower_bound", "noisy", "scripted")),
    Column("missing_repeats", Integer, nullable=False, server_default="0"),
    *(Column(name, Text, nullable=False, server_default="") for name in ("law", "flags")),
    # Without the slice, since users name their own classes and PostgreSQL limits the size of an index entry.
    Index("measurements_by_metric", "run", "metric"),
)

# The rest are digests: all that the dashboards' views select from. digests.py writes them.

summaries = Table(
    "summaries",
    METADATA,
    Column("run", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("state", Text, nullable=False),
    Column("started", DateTime(timezone=True), nullable=False),
    Column("finished", DateTime(timezone=True)),
    Column("workload", AnyText, nullable=False),
    Column("k", BigInteger),
    Column("repeats", Integer),
    Column("embedder", AnyText),
    Column("machine", AnyText, nullable=False),
)

cells = Table(
    "cells",
    METADATA,
    Column("run", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("system", AnyText, nullable=False),
    Column("params", AnyText, nullable=False),
    Column("repeat", Integer, nullable=False),
    Column("launcher", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("series", AnyText),
)

systems = Table(
    "systems",
    METADATA,
    Column("run", Text, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False, index=True),
    *(Column(name, AnyText) for name in ("system", "params", "verified", "caveat", "backends", "parts")),
    *(Column(f"declares_{capability}", Boolean) for capability in CAPABILITIES),
)

stages = Table(
    "stages",
    METADATA,
    Column("run", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("stage", BigInteger, primary_key=True),
    Column("events", BigInteger, nullable=False),
    Column("questions", BigInteger, nullable=False),
    Column("events_sha256", Text, nullable=False),
    Column("questions_sha256", Text, nullable=False),
)

ticks = Table(
    "ticks",
    METADATA,
    Column("id", _SERIAL, primary_key=True),
    Column("run", Text, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
    Column("cell", Integer, nullable=False),
    Column("saved", DateTime(timezone=True), nullable=False),
    Column("events", BigInteger, nullable=False),
    Column("write_ms", Double),
    Column("query_ms", Double),
    Index("ticks_by_cell", "run", "cell"),
)


def _of_rows(name: str, *columns: Column[Any]) -> Table:
    """A digest of measurements, which is dropped with them."""
    return Table(
        name,
        METADATA,
        Column("run", Text, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
        *(Column(name, AnyText) for name in ("suite", "system", "params", "series", "slice", "metric")),
        Column("repeat", Integer),
        *(Column(name, BigInteger) for name in ("stage", "n")),
        *(Column(name, Double) for name in ("value", "low", "high")),
        *columns,
        Index(f"{name}_by_metric", "run", "metric"),
    )


figures = _of_rows(
    "figures",
    *(
        Column(name, AnyText)
        for name in ("shown_in", "source", "unit", "outcome", "note", "series_over_budgets", "mix")
    ),
    *(Column(name, Integer) for name in ("agents", "step")),
    *(Column(name, BigInteger) for name in ("budget", "rate", "concurrency")),
    *(Column(name, Boolean) for name in ("control", "fitted", "lower_bound")),
)

judged = _of_rows(
    "judged",
    *(Column(name, Text) for name in ("gate", "judged_on", "answer")),
    Column("history", BigInteger),
    *(Column(name, Double) for name in ("ceiling", "state_bytes")),
    Column("likely_leak", Boolean),
)
