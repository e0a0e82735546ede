"""What a suite shows of a run, as plain data. The report, leaderboard and terminal draw it, and know no suite."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from memcurve_analysis.cases import Cases
from memcurve_analysis.charts import Chart, Topic, has_figures
from memcurve_analysis.comparison.changes import basis_of, higher_is_better
from memcurve_analysis.dashboards import PanelRow
from memcurve_analysis.findings.model import AbilityScore, Answer
from memcurve_analysis.formatting import format_count
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.ranked_table import RankedTable
from memcurve_analysis.results import Results, Series, Stage
from memcurve_analysis.standings import Measure, Standings, telling_stage
from memcurve_analysis.tables import Column, Section, Table, TableCell, Tone, columns_of, fill, filled
from memcurve_analysis.verdict import Verdict

_MOST_CHARTS = 4
_UNTIMED = "The run was untimed, so time and RAM are not measurable."


@dataclass(frozen=True, slots=True)
class Headline:
    """A run's first screen."""

    finding: list[str]
    """At most three sentences."""
    table: Table
    """The systems in order of rank, which is its first column; the score is the second. Its lead has the caveats."""
    charts: tuple[Chart, ...] = ()
    """At most four."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """What the columns' headings and the words of the finding mean."""
    stage: Stage | None = None
    """That of the table. None, with a table that has no rows, where nothing was measured."""


class HeadlineOf(Protocol):
    """Without a stage, it chooses the one that tells the most."""

    def __call__(self, results: Results, stage: Stage | None = None, /) -> Headline: ...


def headline_of(
    standings: Standings,
    finding: Iterable[str],
    charts: Iterable[Chart],
    caveats: Iterable[str] = (),
    terms: Mapping[str, str] | None = None,
) -> Headline:
    """Empty sentences, and charts without figures, are left out."""
    drawn = tuple(chart for chart in charts if has_figures(standings.results, chart))[:_MOST_CHARTS]
    ranked = RankedTable(standings)
    caveats = [*caveats, *[_UNTIMED] * bool(standings.results.untimed)]
    table, explained = ranked.table(*caveats), {**ranked.terms(), **(terms or {})}
    return Headline(list(filter(None, finding)), table, drawn, explained, standings.stage)


def no_headline(results: Results) -> Headline:
    going = results.manifest.state in ("queued", "running")
    finding = "Nothing has been measured yet." if going else "No system got far enough for a result."
    return Headline([finding], Table("headline", "", "", [], picture=False))


@dataclass(frozen=True, slots=True)
class Ranking:
    """A table of scores on a leaderboard, with places in each column."""

    title: str
    lead: str
    columns: list[Column]
    folded: bool = False
    by_reader: bool = False
    """Whether it scores a model's answers."""
    unranked: Collection[Column] = ()
    """Those in which no places are given."""


@dataclass(frozen=True, slots=True)
class Line:
    """A line of a run's summary. Those of the tone `alarm` come last, with the run's other warnings."""

    text: str
    tone: Tone = "quiet"
    file: str = ""
    """A file of the bundle, whose path ends the line."""


def stage_sizes(results: Results) -> dict[str, str]:
    sizes = " · ".join(format_count(stage.per_agent) for stage in results.stages)
    return {"Stages, in events per agent": sizes or "none reached", "Hits asked for": f"k = {results.k}"}


def _own_metrics(results: Results) -> dict[str, str]:
    """Those that have rows, with their titles. The ledger has tables of its own."""
    return {
        name: name.replace("_", " ").capitalize()
        for name, metric in results.metrics.items()
        if metric.family != "ledger" and any(results.has_rows(name, stage) for stage in results.stages)
    }


def _all_figures(results: Results) -> list[Section]:
    titles = _own_metrics(results)
    lead = " ".join(f"{title}: {results.metrics[name].meaning}" for name, title in titles.items())
    table = fill(results, Table("figures", "All figures", lead, []), columns_of(titles), results.stages)
    return filled(table.name, table.title, [table])


def _each_metric(results: Results) -> Iterator[Topic]:
    charts = (Chart(name, title, results.metrics[name].meaning) for name, title in _own_metrics(results).items())
    if drawn := tuple(chart for chart in charts if has_figures(results, chart)):
        yield Topic("charts", "Each figure", "For each system, at each stage.", drawn)


def _headline(results: Results, stage: Stage | None = None, /) -> Headline:
    """Ranked by the first metric of which more is better, or else by the first."""
    measures = [
        Measure(title, name, metric.meaning, f"{{}} for {title.lower()}", better="higher" if more else "lower")
        for name, title in _own_metrics(results).items()
        for metric in [results.metrics[name]]
        for more in [higher_is_better(metric)]
    ]
    measures = sorted(measures, key=lambda one: one.better != "higher")[:_MOST_CHARTS]
    if not measures or not (stage := stage or telling_stage(results, measures[0])):
        return no_headline(results)
    score, *others = measures
    sampled = any(score.reading(results, one, stage).interval for one in results.series)
    basis = basis_of(results.metrics[score.metric])
    standings = Standings(
        results, stage, score, others, "timing" if basis == "repeats" else "sample" if sampled else "count"
    )
    return headline_of(standings, [Verdict(standings).lead()], (one.chart for one in measures))


def _summary(results: Results) -> Iterator[Table]:
    metrics = _own_metrics(results)
    table = Table("summary", "", "", ["events", *(name.replace("_", " ") for name in metrics)])
    for series in results.series:
        for stage in results.stages:
            readings = [results.reading(metric, series, stage) for metric in metrics]
            if any(reading.row for reading in readings):
                table.add(series, TableCell(f"{stage.size or stage.per_agent:,}"), *map(table.brief, readings))
    yield table


@dataclass(frozen=True, kw_only=True)
class Views:
    """By default: a table of all metrics by system and stage, a chart of each, and that table in the terminal.

    The fields stand in the order of a page. A table without rows, and a section without tables, stay out.
    """

    headline: HeadlineOf = _headline
    """The first screen, and the end of the summary."""
    facts: Callable[[Results], dict[str, str]] = stage_sizes
    """By title, what the head of a page says of the run's sizes."""
    alarms: Callable[[Results], Iterable[tuple[Series, str]]] = lambda _: ()
    """What must be read before any figure."""
    overview: Callable[[Results], Iterable[Section]] = lambda _: ()
    """Before the findings."""
    opening: Callable[[Results], Iterable[Section]] = _all_figures
    """Before the charts."""
    topics: Callable[[Results], Iterable[Topic]] = _each_metric
    """The charts."""
    closing: Callable[[Results], Iterable[Section]] = lambda _: ()
    cases: Callable[[Results], Cases | None] = lambda _: None
    """The questions, scenarios or trials behind the scores."""

    summary: Callable[[Results], Iterable[Table | Line]] = _summary
    """What stands before the headline in the terminal or a notebook. A table's lead is its legend."""
    live_opening: bool = True
    """Whether the page of a run that is still going has the opening sections too, and not only the charts."""
    all_topics: Callable[[int], Iterable[Topic]] = lambda _: ()
    """Without a run: all charts that one that asks for k hits can have."""
    panels: Sequence[PanelRow] = ()
    """What a built-in suite adds to Grafana's dashboards."""
    stages: Callable[[Manifest, list[Stage]], list[Stage]] = lambda _, stages: stages
    """A run's stages from its history sizes, for a suite that narrows each."""

    answers: Callable[[Sequence[Results]], Iterable[Answer]] = lambda _: ()
    """Those of the nine questions that a built-in suite answers, given the runs of all suites."""
    ability: AbilityScore | None = None
    """Its column in the table of what tests showed, for the ninth."""
    rankings: Callable[[Results], Iterable[Ranking]] = lambda _: ()
    """What a leaderboard shows below the headline."""
    unranked: Callable[[Results], str] = lambda results: "on planted facts" * results.manifest.workload.planted
    """Why no system of a run is ranked, if so."""
