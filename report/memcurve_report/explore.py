"""What a reader can choose among in the report's Explore view. Its script only selects from this."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from memcurve_analysis.catalogue import COST_FAMILIES
from memcurve_analysis.charts import Chart, has_figures
from memcurve_analysis.comparison.changes import higher_is_better
from memcurve_analysis.findings.groups import why_unranked
from memcurve_analysis.measurements import ALL, PANEL, split_pairs
from memcurve_analysis.results import Results, Stage
from memcurve_analysis.tables import Table
from memcurve_analysis.views import Headline
from memcurve_report import vega
from memcurve_report.captions import provenance
from memcurve_report.contents import is_among
from memcurve_report.gallery import Drawn, Gallery

_OTHERS = "Other figures"


@dataclass(frozen=True, slots=True)
class Choice:
    """A metric."""

    group: str
    chart: Drawn
    classes: dict[str, int | None]
    """The number of its chart for each class of questions."""
    score: bool
    """Whether it can be set against a cost."""
    frontiers: dict[str, int | None]
    """For a cost, by size: the number of the chart that sets a score against it. The script fills in the points."""


@dataclass(frozen=True, slots=True)
class Explorer:
    """For one run."""

    choices: list[Choice]
    tables: dict[Stage, Table]
    """The ranking at each size."""
    ranked: list[str]
    """The keys of the series that may stand on a frontier."""

    def data(self) -> dict[str, object]:
        metrics = [
            {"name": one.chart.name, "chart": one.chart.number, "classes": one.classes, "score": one.score,
             "frontiers": one.frontiers}
            for one in self.choices
        ]  # fmt: skip
        return {"metrics": metrics, "ranked": self.ranked}


def size_id(stage: Stage) -> str:
    """A stage in the page's address."""
    return f"{stage.per_agent}x{stage.agents}" if stage.agents else str(stage.per_agent)


def explorer(results: Results, headline: Headline, gallery: Gallery) -> Explorer:
    charts: dict[str, tuple[str, Chart]] = {}
    for group, chart in _charts(results, headline):
        if not is_among(chart, (one for _, one in charts.values())) and has_figures(results, chart):
            charts[chart.name] = group, chart
    scores = [chart for _, chart in charts.values() if _is_score(results, chart)]
    choices = [
        Choice(
            group,
            gallery.add(results, chart),
            {} if group == _OTHERS else _classes(results, chart, gallery),
            chart in scores,
            _frontiers(results, chart, gallery) if scores and _is_cost(results, chart) else {},
        )
        for group, chart in charts.values()
    ]
    tables = {stage: results.views.headline(results, stage).table for stage in results.measured_stages}
    ranked = [gallery.styles[series].key for series in results.series if not why_unranked(results, series)]
    return Explorer(choices, tables, ranked)


def _charts(results: Results, headline: Headline) -> Iterator[tuple[str, Chart]]:
    for chart in headline.charts:
        if chart.slice == PANEL:
            # The ranking and the classes are of all questions, so those come first.
            yield "Overview", replace(chart, slice=ALL, key="", title=headline.table.columns[1])
        yield "Overview", replace(chart, key=f"{chart.name}_{PANEL}") if chart.slice == PANEL else chart
    yield from ((topic.title, chart) for topic in results.views.topics(results) for chart in topic.charts)
    measured = {row.metric for row in results.measurements if row.slice == ALL and row.value is not None}
    yield from ((_OTHERS, Chart(name, name, one.meaning)) for name, one in results.metrics.items() if name in measured)


def _is_score(results: Results, chart: Chart) -> bool:
    metric = results.metrics[chart.metric]
    return not chart.stages and metric.of_questions and higher_is_better(metric)


def _is_cost(results: Results, chart: Chart) -> bool:
    metric = results.metrics[chart.metric]
    return not chart.stages and metric.family in (*COST_FAMILIES, "context", "ledger") and not higher_is_better(metric)


def _classes(results: Results, chart: Chart, gallery: Gallery) -> dict[str, int | None]:
    slices = dict.fromkeys(name for stage in results.measured_stages for name in results.slices(chart.metric, stage))
    charts = {
        pairs["class"]: replace(chart, slice=name, key="", title=f"{chart.title}: {pairs['class']}", ceilings=())
        for name in slices
        if chart.slice == ALL and set(pairs := split_pairs(name)) == {"class"}
    }
    return {name: gallery.add(results, one).number for name, one in charts.items() if has_figures(results, one)}


def _frontiers(results: Results, cost: Chart, gallery: Gallery) -> dict[str, int | None]:
    """Without the controls, whose costs of nothing would stretch the axis."""
    said = ["The line joins the ranked systems that no other beats on both.", *provenance(results.manifest)]
    known = [one for one in gallery.add(results, cost).readings if one.value is not None and not one.series.control]
    numbers = {}
    for stage in results.measured_stages:
        if costs := [one for one in known if one.stage == stage]:
            spec = vega.scatter([(one, one) for one in costs], gallery.styles, (cost.title, ""), ())
            drawn = Drawn(f"frontier_{cost.name}_{size_id(stage)}", cost.title, "", costs)
            numbers[size_id(stage)] = gallery.add_described(drawn, spec | {"data": {"values": []}}, said).number
    return numbers
