"""Compare runs: their curves on the same axes, below what would make them unlike."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from memcurve_dashboards import findings
from memcurve_dashboards.curves import RUN, RUN_COLUMNS, Curves, K
from memcurve_dashboards.layout import Panel, choice, choice_of_all, dashboard, lookup
from memcurve_dashboards.panels import curve, sql_table
from memcurve_dashboards.sources import many, one

_RUNS = f"run = ANY({many('run')} || {many('against')})"
_CHOSEN = f"{_RUNS} AND system = ANY({many('system')})"
_FIGURES = f"FROM dashboards.figures WHERE run = {one('run')}"
_METRIC = f"metric = {one('metric')}"


def build() -> Dashboard:
    others = f"SELECT run FROM dashboards.runs WHERE run <> {one('run')} ORDER BY started DESC"
    systems = f"SELECT DISTINCT system FROM dashboards.cells WHERE {_RUNS} ORDER BY system"
    metrics = f"SELECT metric {_FIGURES} GROUP BY metric ORDER BY metric <> 'recall@' || {one('k')}, metric"
    slices = f"SELECT slice {_FIGURES} AND {_METRIC} GROUP BY slice ORDER BY slice <> 'all', slice"
    variables = [
        RUN,
        K,
        choice("against", "Against", others).multi(True),
        choice_of_all("system", "System", systems),
        choice("metric", "Metric", metrics),
        choice("slice", "Slice", slices),
        lookup("unit", f"SELECT DISTINCT unit {_FIGURES} AND {_METRIC}"),
    ]
    stages = (
        "SELECT stage, run, events, questions, events_sha256, questions_sha256 "
        f"FROM dashboards.stages WHERE {_RUNS} ORDER BY stage, run"
    )
    figures = (
        "SELECT events, series, run, k, value, low, high, unit, n, outcome, note FROM dashboards.figures "
        f"WHERE {_CHOSEN} AND {_METRIC} AND slice = {one('slice')} ORDER BY events, series, run"
    )
    # The legend gives k because context and latency depend on it. Recall is drawn at the first run's k for all.
    curves = Curves(where=_CHOSEN, series="series || ', ' || run || ', k=' || k")
    rows: dict[str, list[Panel]] = {
        "Are they alike?": [
            sql_table(
                "Runs",
                "Time and RAM compare only on one machine, and context only at one k.",
                f"SELECT {RUN_COLUMNS} FROM dashboards.runs WHERE {_RUNS} ORDER BY started DESC",
            ).height(5),
            sql_table("Inputs", "Equal fingerprints mean the same events and questions.", stages),
            findings.standing(_CHOSEN),
        ],
        "Headlines": curves.headlines(),
        "The chosen metric and slice": [
            curve("${metric}, ${slice} (${unit})", "", "", curves.sql(one("metric"), one("slice"))).span(24),
            sql_table("Figures", "With the 95% interval, where there is one.", figures).height(10),
        ],
    }
    return dashboard("Compare runs", "Runs side by side.", rows, refresh="30s", variables=variables)
