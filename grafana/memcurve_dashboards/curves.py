"""The report's charts as panels, and the variables that choose what they show."""

from dataclasses import dataclass

from memcurve_analysis.catalogue import COST_FAMILIES, metrics_by_name
from memcurve_analysis.charts import Chart
from memcurve_analysis.measurements import ALL
from memcurve_dashboards.layout import Panel, choice, lookup
from memcurve_dashboards.panels import curve
from memcurve_dashboards.sources import one
from memcurve_suites.scaling.views import STATE, topics

# Runs differ in k, so the report is asked for the charts of a k that stands out, which is then replaced.
_ANY_K = 987
_HEADLINES = (
    f"recall@{_ANY_K}", "context_tokens_p50", "retrieve_ms_p95", "disk_bytes", "ram_idle_bytes", "ingest_events_per_s",
)  # fmt: skip

TOPICS = topics(_ANY_K)
RUN_COLUMNS = "run, state, started, finished, workload, k, repeats, embedder, machine"
RUN = choice("run", "Run", "SELECT run FROM dashboards.runs ORDER BY started DESC")
K = lookup("k", f"SELECT k::text FROM dashboards.runs WHERE run = {one('run')}")


@dataclass(frozen=True, slots=True, kw_only=True)
class Curves:
    """Which rows of `dashboards.figures` a dashboard draws. Fields are SQL, but for the titles'."""

    where: str
    k: str = one("k")
    k_in_title: str = "${k}"
    series: str = "series"
    questions: str | None = None
    """The variable that holds the slice of retrieval figures. Other figures have no slices by question."""

    def sql(self, metric: str, slice: str, more: str = "") -> str:
        return (
            f"SELECT events, {self.series} AS series, value FROM dashboards.figures "
            f"WHERE {self.where} AND metric = {metric} AND slice = {slice}{more}"
        )

    def panel(self, chart: Chart) -> Panel:
        metric = metrics_by_name(_ANY_K)[chart.metric]
        stem = chart.metric.removesuffix(str(_ANY_K))
        name = f"'{stem}'" if stem == chart.metric else f"'{stem}' || {self.k}"
        title, caption = (text.replace(str(_ANY_K), self.k_in_title) for text in (chart.title, chart.caption))
        slice, more = f"'{chart.slice}'", " AND NOT control" if metric.family in COST_FAMILIES else ""
        if chart in STATE.charts[:2]:
            more += " AND outcome <> 'unsupported'"
        if chart.with_ceiling:
            ceilings = f"FROM dashboards.ceilings WHERE {self.where}"
            more = (
                f" AND (system, params) IN (SELECT system, params {ceilings})"
                f" UNION ALL SELECT events, series, value {ceilings}"
            )
        if self.questions and metric.family == "retrieval" and chart.slice == ALL:
            title, slice = f"{title}, ${{{self.questions}}}", one(self.questions)
        return curve(title, caption, metric.unit, self.sql(name, slice, more))

    def headlines(self) -> list[Panel]:
        charts = {chart.name: chart for topic in TOPICS for chart in topic.charts}
        return [self.panel(charts[metric]) for metric in _HEADLINES]
