"""A figure's facts get columns, and on PostgreSQL the gate on recall takes the stored chance."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from memcurve_analysis.facts import NO_FACTS
from memcurve_analysis.notes import decode_note

revision = "0007"
down_revision = "0006"

_COLUMNS: tuple[tuple[str, Any, Any], ...] = (
    *((name, sa.Boolean, sa.false()) for name in ("lower_bound", "noisy", "scripted")),
    ("missing_repeats", sa.Integer, "0"),
    *((name, sa.Text, "") for name in ("law", "flags")),
)
# With one agent, its history is the stage's events, so a run without the row still has a chance.
_GATES = """
    DO $$ BEGIN EXECUTE 'CREATE OR REPLACE VIEW dashboards.gates AS SELECT * FROM ('
        || rtrim(pg_get_viewdef('dashboards.gates'::regclass), ';') || $view$) g WHERE gate = 'bounded'
        UNION ALL
        SELECT run, system, params, series, events, 'useful', metric, value,
            CASE WHEN high < 0.5 THEN 'no' WHEN low >= 0.5 AND coalesce(
                (
                    SELECT max(c.value) FROM measurements c
                    WHERE (c.run, c.metric, c.slice, c.events) = (p.run, 'chance_recall', 'all', p.events)
                ),
                CASE WHEN history = events THEN k::float8 / history END
            ) < 0.25 THEN 'yes' ELSE 'cannot tell' END
        FROM dashboards.per_agent p WHERE metric = 'recall@' || k $view$;
    END $$
"""


def upgrade() -> None:
    for name, kind, default in _COLUMNS:
        op.add_column("measurements", sa.Column(name, kind, nullable=False, server_default=default))
    connection = op.get_bind()
    names = [name for name, _, _ in _COLUMNS]
    rows = sa.table("measurements", *map(sa.column, ("id", "note", *names)))
    notes = connection.execute(sa.select(rows.c.id, rows.c.note).where(rows.c.note != "")).all()
    decoded = ((row, facts.columns()) for row, note in notes if (facts := decode_note(note)) != NO_FACTS)
    if changes := [{"row": row, **{name: facts[name] for name in names}} for row, facts in decoded]:
        connection.execute(rows.update().where(rows.c.id == sa.bindparam("row")), changes)
    if connection.dialect.name == "postgresql":
        op.execute(_GATES)
