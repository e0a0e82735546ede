"""On PostgreSQL, views of each system's standing, of the two gates and of the recall ceiling."""

from alembic import op

revision = "0004"
down_revision = "0003"

# PostgreSQL cannot read a NUL in JSON, and a failed system's log may hold one.
_CELLS = r"jsonb_array_elements(replace(r.manifest, '\u0000', '\ufffd')::jsonb -> 'cells')"
_PAIRS = "(SELECT string_agg(key || ' (' || value || ')', ', ' ORDER BY key) FROM jsonb_each_text(cell -> '{}'))"
_DECLARED = ", ".join(
    f"coalesce(jsonb_exists(cell -> 'info' -> 'capabilities', '{capability}'), false) AS declares_{capability}"
    for capability in ("forget", "filter", "count", "durable")
)

_VIEWS = {
    "systems": f"""
        SELECT DISTINCT ON (r.id, cell ->> 'system', cell ->> 'params')
            r.id AS run, cell ->> 'system' AS system, cell ->> 'params' AS params,
            coalesce(cell ->> 'verified', 'not by the lab') AS verified, cell ->> 'caveat' AS caveat,
            {_PAIRS.format("backends")} AS backends, {_PAIRS.format("parts")} AS parts, {_DECLARED}
        FROM runs r, {_CELLS} cell
        ORDER BY r.id, cell ->> 'system', cell ->> 'params', cell ->> 'info' IS NULL, cell -> 'number'
    """,
    # As in 0002, with the mark of `client only`, for which the strpos spares parsing nearly every manifest. A window
    # finds the figures across repeats: until a new run's rows had been analysed, a join took quadratic time.
    "figures": f"""
        SELECT m.run, r.k, m.system, m.params, m.repeat,
            m.system || CASE WHEN m.params <> '' THEN ' (' || m.params || ')' ELSE '' END
                || CASE WHEN (m.run, m.system, m.params) IN (
                    SELECT r.id, cell ->> 'system', cell ->> 'params' FROM runs r, {_CELLS} cell
                    WHERE strpos(r.manifest, 'client only') > 0 AND cell ->> 'verified' = 'client only'
                ) THEN ' [client only]' ELSE '' END
                || CASE WHEN r.repeats > 1 AND m.repeat IS NOT NULL THEN ' #' || m.repeat ELSE '' END
                || CASE WHEN m.source = 'reported' THEN ', reported' ELSE '' END AS series,
            m.stage, s.events, replace(replace(m.slice, '"', '%22'), '$', '%24') AS slice,
            m.metric, m.source, m.value, m.low, m.high, m.unit, m.n, m.outcome,
            CASE WHEN m.outcome IN ('error', 'timeout', 'stopped') THEN 'the report gives the reason' ELSE m.note END
                AS note
        FROM (
            SELECT *, bool_or(repeat IS NULL) OVER (PARTITION BY run, metric, slice, system, params, stage) AS combined
            FROM measurements WHERE params !~ '(^|;)k='
        ) m JOIN summaries r USING (run) JOIN stages s USING (run, stage)
        WHERE m.repeat IS NULL OR NOT m.combined
    """,
    # What the gates and the ceiling rest on: the figures that stand for all repeats, with sizes for one agent.
    "per_agent": """
        SELECT f.run, f.k, f.system, f.params, replace(f.series, ', reported', '') AS series, f.events, f.metric,
            greatest(f.events / a.agents, 1) AS history, f.low, f.high,
            CASE WHEN f.metric IN ('state_bytes', 'disk_bytes') THEN f.value / a.agents ELSE f.value END AS value
        FROM dashboards.figures f JOIN summaries r USING (run)
            JOIN (SELECT run, max(agents) AS agents FROM measurements WHERE metric = 'disk_bytes' GROUP BY run) a
                USING (run)
        WHERE f.slice = 'all' AND f.value IS NOT NULL AND (f.repeat IS NULL OR r.repeats = 1)
            AND f.metric IN ('state_bytes', 'disk_bytes', 'retained_bytes_per_agent', 'recall@' || f.k)
    """,
    # The rules of memcurve_analysis.gates. A test holds the two to the same answers.
    "gates": """
        SELECT run, system, params, series, events, 'bounded' AS gate, judged_on, value,
            CASE WHEN earlier IS NULL THEN 'cannot tell'
                WHEN value - earlier > greatest(0.1::float8 * earlier, 4096) THEN 'no'
                WHEN greatest(value, room) >= 100 * history THEN 'cannot tell'
                ELSE 'yes' END AS answer
        FROM (
            SELECT *, CASE metric WHEN 'state_bytes' THEN 'its state' ELSE 'all it retains' END AS judged_on,
                (array_agg(value) OVER curve)[
                    (SELECT count(*) FROM unnest(lengths) length WHERE length * 4 <= history)
                ] AS earlier
            FROM (
                SELECT *, array_agg(history) OVER (PARTITION BY run, system, params, metric) AS lengths,
                    max(value) FILTER (WHERE metric = 'disk_bytes') OVER (PARTITION BY run, system, params, events)
                        * (metric <> 'state_bytes')::int AS room
                FROM dashboards.per_agent
            ) sized
            WHERE metric IN ('state_bytes', 'retained_bytes_per_agent')
            WINDOW curve AS (PARTITION BY run, system, params, metric ORDER BY history)
        ) compared
        WHERE metric <> 'state_bytes'
            OR (run, system, params) IN (SELECT run, system, params FROM dashboards.systems WHERE parts IS NULL)
        UNION ALL
        SELECT run, system, params, series, events, 'useful', metric, value,
            CASE WHEN high < 0.5 THEN 'no' WHEN low >= 0.5 AND k < 0.25 * history THEN 'yes' ELSE 'cannot tell' END
        FROM dashboards.per_agent WHERE metric = 'recall@' || k
    """,
    # Theory: memcurve_analysis.ceiling, by the same halving.
    "ceilings": """
        SELECT s.run, s.system, s.params, s.series || ', ceiling (theory)' AS series, s.events, s.value AS state_bytes,
            CASE WHEN chance >= 1 OR s.history * -ln(chance) <= nats THEN 1 ELSE (
                WITH RECURSIVE halving(step, low, high) AS (
                    SELECT 0, chance, 1::float8
                    UNION ALL
                    SELECT step + 1, CASE WHEN fits THEN p ELSE low END, CASE WHEN fits THEN high ELSE p END
                    FROM halving, LATERAL (SELECT (low + high) / 2 AS p) middle, LATERAL (
                        SELECT s.history * (p * ln(p / chance) + (1 - p) * ln((1 - p) / (1 - chance))) <= nats AS fits
                    ) trial
                    WHERE step < 30
                )
                SELECT max(low) FROM halving
            ) END AS value
        FROM dashboards.per_agent s JOIN dashboards.systems y USING (run, system, params) JOIN summaries r USING (run),
            LATERAL (SELECT s.k::float8 / s.history AS chance, 8 * s.value * ln(2::float8) AS nats) given
        WHERE s.metric = 'state_bytes' AND y.parts IS NULL AND r.workload = 'synthetic'
    """,
    "against_ceilings": """
        SELECT f.run, f.system, f.params, f.series, f.events, f.slice, c.state_bytes, c.value AS ceiling_in_theory,
            f.value, f.low, f.high, f.n, coalesce(f.low > c.value, false) AS likely_leak
        FROM dashboards.ceilings c JOIN dashboards.figures f USING (run, system, params, events)
        WHERE f.metric = 'recall@' || f.k
            AND f.slice IN ('age=uniform;class=negation', 'age=uniform;class=provenance', 'age=uniform;class=semantic')
    """,
}


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        for name, query in _VIEWS.items():
            op.execute(f"CREATE OR REPLACE VIEW dashboards.{name} AS {query}")
