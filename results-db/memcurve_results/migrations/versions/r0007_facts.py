"""A figure's facts get columns, and on PostgreSQL the views only select from digests.

Opening the database writes the digests of stored runs, in the same transaction.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

from memcurve_analysis.measurements import NO_FACTS
from memcurve_analysis.notes import decode_note

revision = "0007"
down_revision = "0006"

_FACTS: tuple[tuple[str, Any, Any], ...] = (
    *((name, sa.Boolean, sa.false()) for name in ("lower_bound", "noisy", "scripted")),
    ("missing_repeats", sa.Integer, "0"),
    *((name, sa.Text, "") for name in ("law", "flags")),
)
_DECLARED = "declares_forget, declares_filter, declares_count, declares_durable"
_OF_ROWS = {
    "suite, system, params, series, slice, metric": sa.Text,
    "repeat": sa.Integer,
    "stage, n": sa.BigInteger,
    "value, low, high": sa.Double,
}
_TABLES: dict[str, dict[str, Any]] = {
    "systems": {"system, params, verified, caveat, backends, parts": sa.Text, _DECLARED: sa.Boolean},
    "figures": {
        **_OF_ROWS,
        "shown_in, source, unit, outcome, note, series_over_budgets, mix": sa.Text,
        "agents, step": sa.Integer,
        "budget, rate, concurrency": sa.BigInteger,
        "control, fitted, lower_bound": sa.Boolean,
    },
    "judged": {
        **_OF_ROWS,
        "gate, judged_on, answer": sa.Text,
        "history": sa.BigInteger,
        "ceiling, state_bytes": sa.Double,
        "likely_leak": sa.Boolean,
    },
}
# Events are the stage's, so that a stage that was cut short leaves its gap where its point would be.
_JUDGED = "FROM judged JOIN summaries USING (run) JOIN stages USING (run, stage)"


def _figures(view: str, place: str, more: str = "", join: str = "") -> str:
    """Each repeat's row stands until the one across repeats exists.

    A window finds that one: until a new run's rows have been analysed, a join takes quadratic time.
    """
    return f"""
        SELECT run, k, system, params, repeat, series, stage, {place},
            slice, metric, source, value, low, high, unit, n, outcome, note{more}
        FROM (
            SELECT *,
                bool_or(repeat IS NULL) OVER (PARTITION BY run, metric, slice, system, params, stage, step) AS combined
            FROM figures WHERE shown_in = '{view}'
        ) f JOIN summaries USING (run) {join}
        WHERE repeat IS NULL OR NOT combined
    """


# Each is replaced and keeps its columns, so that users' grants and their own views stay.
_VIEWS = {
    "cells": """
        SELECT run, number AS cell, system, params, repeat, series, launcher, state,
            (SELECT sum(t.events)::bigint FROM ticks t WHERE t.run = c.run AND t.cell = c.number) AS events_stored
        FROM cells c
    """,
    "systems": f"SELECT run, system, params, verified, caveat, backends, parts, {_DECLARED} FROM systems",
    "figures": _figures(
        "figures",
        "events",
        ", suite, control, budget, series_over_budgets, lower_bound",
        "JOIN stages USING (run, stage)",
    ),
    "agent_figures": _figures("agent_figures", "agents, fitted", ", lower_bound"),
    "load_figures": _figures("load_figures", "mix, rate, concurrency, lower_bound"),
    "per_agent": f"""
        SELECT run, k, system, params, series, events, metric, history, low, high, value {_JUDGED} WHERE slice = 'all'
    """,
    "gates": f"""
        SELECT run, system, params, series, events, gate, judged_on, value, answer {_JUDGED} WHERE answer IS NOT NULL
    """,
    "ceilings": f"""
        SELECT run, system, params, series || ', ceiling (theory)' AS series, events, state_bytes, ceiling AS value
        {_JUDGED} WHERE metric = 'state_bytes' AND slice = 'all' AND ceiling IS NOT NULL
    """,
    "against_ceilings": f"""
        SELECT run, system, params, series, events, slice, state_bytes, ceiling AS ceiling_in_theory,
            value, low, high, n, likely_leak
        {_JUDGED} WHERE likely_leak IS NOT NULL
    """,
}


def upgrade() -> None:
    _add_facts()
    op.add_column("cells", sa.Column("series", sa.Text))
    for table, kinds in _TABLES.items():
        run = sa.Column("run", sa.Text, sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False)
        op.create_table(table, run, *(sa.Column(name, kinds[names]) for names in kinds for name in names.split(", ")))
    op.create_index("ix_systems_run", "systems", ["run"])
    for table in ("figures", "judged"):
        op.create_index(f"{table}_by_metric", table, ["run", "metric"])
    if op.get_bind().dialect.name == "postgresql":
        for name, query in _VIEWS.items():
            op.execute(f"CREATE OR REPLACE VIEW dashboards.{name} AS {query}")


def _add_facts() -> None:
    for name, kind, default in _FACTS:
        op.add_column("measurements", sa.Column(name, kind, nullable=False, server_default=default))
    connection = op.get_bind()
    names = [name for name, _, _ in _FACTS]
    rows = sa.table("measurements", *map(sa.column, ("id", "note", *names)))
    notes = connection.execute(sa.select(rows.c.id, rows.c.note).where(rows.c.note != "")).all()
    decoded = ((row, facts.columns()) for row, note in notes if (facts := decode_note(note)) != NO_FACTS)
    if changes := [{"row": row, **{name: facts[name] for name in names}} for row, facts in decoded]:
        connection.execute(rows.update().where(rows.c.id == sa.bindparam("row")), changes)
