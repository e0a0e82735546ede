"""On PostgreSQL, views of the agents and load suites, whose rows leave `figures`."""

from alembic import op

revision = "0006"
down_revision = "0005"

# PostgreSQL cannot read a NUL in JSON, and a failed system's log may hold one.
_CELLS = r"jsonb_array_elements(replace(r.manifest, '\u0000', '\ufffd')::jsonb -> 'cells')"

# These suites have many rows at one stage, which the curves against events and the gates would take for one.
_NARROW_FIGURES = """
    DO $$ BEGIN EXECUTE 'CREATE OR REPLACE VIEW dashboards.figures AS SELECT * FROM ('
        || rtrim(pg_get_viewdef('dashboards.figures'::regclass), ';')
        || ') f WHERE suite NOT IN (''agents'', ''load'')';
    END $$
"""
_SERIES = f"""
    m.system || CASE WHEN m.params <> '' THEN ' (' || m.params || ')' ELSE '' END
        || CASE WHEN (m.run, m.system, m.params) IN (
            SELECT r.id, cell ->> 'system', cell ->> 'params' FROM runs r, {_CELLS} cell
            WHERE strpos(r.manifest, 'client only') > 0 AND cell ->> 'verified' = 'client only'
        ) THEN ' [client only]' ELSE '' END
        || CASE WHEN strpos(m.note, 'scripted model') > 0 THEN ' [scripted model, a stand-in]' ELSE '' END
        || CASE WHEN r.repeats > 1 AND m.repeat IS NOT NULL THEN ' #' || m.repeat ELSE '' END
        || CASE WHEN m.source = 'reported' THEN ', reported' ELSE '' END
"""
_FITTED = "metric ~ '^(disk|ram|state|vram)_(bytes_per_agent|shared_bytes)$'"
# The words of a failure may quote the system, which may quote the user's text. A fit's note can end with those of
# the step that it lacks, and an error rate's with the first error.
_OF_A_FIT = (
    "^(mean of |the line |not linear|within noise|two steps|a fit needs|histories are reused|interval not estimable)"
)
_FIT_NOTE = f"""
    array_to_string(ARRAY(SELECT part FROM unnest(string_to_array(m.note, '; ')) part WHERE part ~ '{_OF_A_FIT}'), '; ')
"""


def _figures(suite: str, columns: str, step: str, note: str) -> str:
    """As `figures`: each repeat's row stands until the one across repeats exists."""
    return f"""
        SELECT m.run, r.k, m.system, m.params, m.repeat, {_SERIES} AS series, m.stage, {columns},
            m.slice, m.metric, m.source, m.value, m.low, m.high, m.unit, m.n, m.outcome,
            CASE WHEN m.outcome IN ('error', 'timeout', 'stopped') THEN 'the report gives the reason' ELSE {note} END
                AS note
        FROM (
            SELECT *,
                bool_or(repeat IS NULL) OVER (PARTITION BY run, metric, slice, system, params, stage{step}) AS combined
            FROM measurements WHERE suite = '{suite}' AND stage IS NOT NULL AND params !~ '(^|;)k='
        ) m JOIN summaries r USING (run)
        WHERE m.repeat IS NULL OR NOT m.combined
    """


_VIEWS = {
    "suites": """
        SELECT run, started, (SELECT suite FROM measurements m WHERE m.run = r.run LIMIT 1) AS suite FROM summaries r
    """,
    # Repeats that stop at different steps have fits up to different numbers of agents.
    "agent_figures": _figures(
        "agents",
        f"m.agents, {_FITTED} AS fitted",
        f", CASE WHEN {_FITTED} THEN 0 ELSE agents END",
        f"CASE WHEN {_FITTED} THEN {_FIT_NOTE} ELSE m.note END",
    ),
    "load_figures": _figures(
        "load",
        "substring(m.slice, 'mix=([a-z]+)') AS mix, substring(m.slice, 'rate=([0-9]+)')::bigint AS rate, "
        "substring(m.slice, 'concurrency=([0-9]+)')::bigint AS concurrency, "
        "m.value IS NOT NULL AND strpos(m.note, 'so this is a lower bound') > 0 AS lower_bound",
        "",
        "regexp_replace(m.note, '(^|; )the first: .*', '')",
    ),
}


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(_NARROW_FIGURES)
        for name, query in _VIEWS.items():
            op.execute(f"CREATE VIEW dashboards.{name} AS {query}")
