"""Under load: the load suite."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from memcurve_analysis.charts import Chart
from memcurve_dashboards.layout import Panel, dashboard
from memcurve_dashboards.one_suite import CHOSEN, FIGURE, metric_name, run_panels, variables
from memcurve_dashboards.panels import curve, sql_table
from memcurve_suites.load.metrics import LOAD
from memcurve_suites.load.views import FINDABLE_RULE, LATENCY, MIX_TITLES, RATE_RULE, SERVICE, THROUGHPUT, recall_chart

_FROM = f"FROM dashboards.load_figures WHERE {CHOSEN}"


def build() -> Dashboard:
    rates = (
        "SELECT series, mix, value AS calls_a_second, lower_bound, low, high, outcome, note "
        f"{_FROM} AND metric = 'max_rate_per_s' ORDER BY mix, series"
    )
    findable = (
        f"SELECT series, mix, metric, lower_bound, {FIGURE} {_FROM} "
        "AND metric IN ('findable_ms_p50', 'findable_ms_p99', 'unfound_share') ORDER BY series, mix, metric"
    )
    at_rest = (
        f"SELECT series, metric, {FIGURE} {_FROM} AND slice = 'all' "
        "AND metric IN ('recall@' || k, 'error_rate', 'events_written') ORDER BY series, metric"
    )
    gaps = (
        f"SELECT series, mix, rate, concurrency, outcome, note {_FROM} AND metric = '{THROUGHPUT.metric}' "
        "AND value IS NULL ORDER BY series, mix, rate, concurrency"
    )
    rows: dict[str, list[Panel]] = {
        "Run": run_panels(),
        "Limits": [
            sql_table("The highest rate", f"{RATE_RULE} The note gives the target.", rates).height(10),
            sql_table("How soon a write is found", FINDABLE_RULE, findable),
        ],
        **{f"{title} under load": _curves(mix) for mix, title in MIX_TITLES.items()},
        "Beside the curves": [
            sql_table("At rest", "Before any load, and by how much the loads then grew the history.", at_rest),
            sql_table("Trials without figures", "As where the generator was the limit.", gaps),
        ],
    }
    chosen = variables(LOAD, "load_figures")
    return dashboard("Under load", "How many calls a system carries.", rows, refresh="30s", variables=chosen)


def _curves(mix: str) -> list[Panel]:
    def against(x: str, chart: Chart, unit: str) -> Panel:
        sql = f"SELECT {x}, series, value {_FROM} AND metric = {metric_name(chart.metric)} AND mix = '{mix}'"
        return curve(f"{chart.title}: {MIX_TITLES[mix].lower()}", chart.caption, unit, sql, x=x).span(6)

    timed = [against("rate", LATENCY, "ms"), against("rate", SERVICE, "ms")]
    recall = [] if mix == "write" else [against("rate", recall_chart("${k}"), "share")]
    return [*timed, against("concurrency", THROUGHPUT, "calls/s"), *recall]
