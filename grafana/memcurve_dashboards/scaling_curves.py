"""Scaling curves: every chart of the report."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from memcurve_dashboards import findings
from memcurve_dashboards.curves import RUN, RUN_COLUMNS, TOPICS, Curves, K
from memcurve_dashboards.layout import Panel, choice, choice_of_all, dashboard
from memcurve_dashboards.panels import sql_table
from memcurve_dashboards.sources import many, one

_RUN = f"run = {one('run')}"
_CHOSEN = f"{_RUN} AND system = ANY({many('system')})"


def build() -> Dashboard:
    systems = f"SELECT DISTINCT system FROM dashboards.cells WHERE {_RUN} ORDER BY system"
    slices = (
        f"SELECT slice FROM dashboards.figures WHERE {_RUN} AND metric = 'recall@1' "
        "GROUP BY slice ORDER BY slice <> 'all', slice"
    )
    gaps = (
        "SELECT series, events, outcome, note, string_agg(metric, ', ' ORDER BY metric) AS metrics "
        f"FROM dashboards.figures WHERE {_CHOSEN} AND slice = 'all' AND value IS NULL "
        "GROUP BY series, events, outcome, note ORDER BY series, events"
    )
    curves = Curves(where=_CHOSEN, questions="slice")
    rows: dict[str, list[Panel]] = {
        "Run": [
            sql_table("Run", "", f"SELECT {RUN_COLUMNS} FROM dashboards.runs WHERE {_RUN}").height(4),
            findings.standing(_CHOSEN),
        ],
        "The two gates": findings.gates(_CHOSEN),
        **{topic.title: [curves.panel(chart) for chart in topic.charts] for topic in TOPICS},
        "The ceiling": [findings.against_theory(_CHOSEN)],
        "Where the bytes are": findings.services(_CHOSEN),
        "Questions": findings.questions(_CHOSEN),
        "Durability": [findings.durability(_CHOSEN)],
        "Gaps": [sql_table("Figures that are missing", "A missing figure is never drawn as 0.", gaps).height(10)],
    }
    variables = [RUN, K, choice_of_all("system", "System", systems), choice("slice", "Slice of questions", slices)]
    return dashboard("Scaling curves", "What grows with the history.", rows, refresh="30s", variables=variables)
