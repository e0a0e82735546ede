"""Many agents: the agents suite."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from memcurve_analysis.catalogue import metrics_by_name
from memcurve_analysis.charts import Chart
from memcurve_dashboards.layout import Panel, dashboard
from memcurve_dashboards.one_suite import CHOSEN, FIGURE, SYSTEMS, metric_name, run_panels, variables
from memcurve_dashboards.panels import curve, sql_table
from memcurve_suites.agents.metrics import AGENTS
from memcurve_suites.agents.views import FIT_RULE, LEAK_RULE, agent_charts

_FROM = "FROM dashboards.agent_figures WHERE"


def build() -> Dashboard:
    leaks = (
        "SELECT series, stage AS events_each, agents, value AS leaked_hits, outcome, note "
        f"{_FROM} {SYSTEMS} AND metric = 'leaked_hits' AND agents > 1 "
        "ORDER BY value DESC NULLS LAST, series, stage, agents"
    )
    costs = (
        f"SELECT series, metric, agents AS fitted_up_to, {FIGURE} {_FROM} {CHOSEN} AND fitted "
        "AND outcome <> 'unsupported' AND (value IS NOT NULL OR metric ~ '^(disk|ram)_') ORDER BY series, metric"
    )
    stops = (
        "SELECT series, stage AS events_each, min(agents) AS first_unfinished_step "
        f"{_FROM} {SYSTEMS} AND metric = 'disk_bytes' AND slice = 'all' "
        "AND outcome IN ('error', 'timeout', 'stopped') GROUP BY series, stage ORDER BY series, stage"
    )
    ledger = (
        f"SELECT series, agents, metric, slice, {FIGURE} {_FROM} {CHOSEN} AND starts_with(metric, 'chat_') "
        "ORDER BY series, agents, metric, slice"
    )
    rows: dict[str, list[Panel]] = {
        "Run": run_panels(),
        "Leaks": [sql_table("Hits from other agents", f"{LEAK_RULE} With repeats, a count is their mean.", leaks)],
        "Costs": [
            sql_table("What one more agent costs", FIT_RULE, costs).height(10),
            sql_table("Where systems stopped", "In every repeat. The report gives the reason.", stops).height(5),
        ],
        **{topic.title: [_curve(chart) for chart in topic.charts] for topic in agent_charts("${k}")},
        "The ledger": [sql_table("The ledger", "Spending on chat models, for each step alone.", ledger)],
    }
    chosen = variables(AGENTS, "agent_figures")
    return dashboard("Many agents", "What grows with the number of agents.", rows, refresh="30s", variables=chosen)


def _curve(chart: Chart) -> Panel:
    sql = (
        f"SELECT agents, series, value {_FROM} {CHOSEN} AND metric = {metric_name(chart.metric)} "
        "AND slice = 'all' AND outcome <> 'unsupported'"
    )
    unit = metrics_by_name(1, AGENTS)[chart.metric.replace("${k}", "1")].unit
    return curve(chart.title, chart.caption, unit, sql, x="agents")
