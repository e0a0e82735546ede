"""On PostgreSQL, `figures` tells budgets apart, and marks controls and what rests on the scripted model."""

from alembic import op

revision = "0005"
down_revision = "0004"

# PostgreSQL cannot read a NUL in JSON, and a failed system's log may hold one.
_CELLS = r"jsonb_array_elements(replace(r.manifest, '\u0000', '\ufffd')::jsonb -> 'cells')"
_LABEL = "m.system || CASE WHEN {0} <> '' THEN ' (' || {0} || ')' ELSE '' END || marked.marks"

# As in 0004, with four more columns. Outside the budget suite, `budget` may be a system's own parameter.
_FIGURES = f"""
    SELECT m.run, r.k, m.system, m.params, m.repeat, {_LABEL.format("m.params")} AS series,
        m.stage, s.events, replace(replace(m.slice, '"', '%22'), '$', '%24') AS slice,
        m.metric, m.source, m.value, m.low, m.high, m.unit, m.n, m.outcome,
        CASE WHEN m.outcome IN ('error', 'timeout', 'stopped') THEN 'the report gives the reason' ELSE m.note END
            AS note,
        m.suite, played.control, m.budget, {_LABEL.format("m.cell_params")} AS series_over_budgets
    FROM (
        SELECT *, bool_or(repeat IS NULL) OVER (PARTITION BY run, metric, slice, system, params, stage) AS combined,
            CASE WHEN suite = 'budget' THEN substring(';' || params, ';budget=([0-9]+)')::bigint END AS budget,
            CASE WHEN suite = 'budget' THEN ltrim(regexp_replace(params, '(^|;)budget=[0-9]+', ''), ';')
                ELSE params END AS cell_params
        FROM measurements WHERE params !~ '(^|;)k='
    ) m JOIN summaries r USING (run) JOIN stages s USING (run, stage),
        LATERAL (
            SELECT (m.run, m.system) IN (SELECT run, system FROM cells WHERE launcher = 'lab') AS control
        ) played,
        LATERAL (
            SELECT CASE WHEN (m.run, m.system, m.cell_params) IN (
                    SELECT r.id, cell ->> 'system', cell ->> 'params' FROM runs r, {_CELLS} cell
                    WHERE strpos(r.manifest, 'client only') > 0 AND cell ->> 'verified' = 'client only'
                ) THEN ' [client only]' WHEN played.control THEN ' [control]' ELSE '' END
                || CASE WHEN strpos(m.note, 'scripted model') > 0 THEN ' [scripted model, a stand-in]' ELSE '' END
                || CASE WHEN r.repeats > 1 AND m.repeat IS NOT NULL THEN ' #' || m.repeat ELSE '' END
                || CASE WHEN m.source = 'reported' THEN ', reported' ELSE '' END AS marks
        ) marked
    WHERE m.repeat IS NULL OR NOT m.combined
"""


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(f"CREATE OR REPLACE VIEW dashboards.figures AS {_FIGURES}")
