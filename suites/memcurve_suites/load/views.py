"""The load suite's charts and tables: how many calls a system carries, and what becomes of them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from memcurve_analysis.charts import Chart, Topic
from memcurve_analysis.dashboards import ANY_K, FIGURE, Curve, Dashboard, Listing, PanelRow, among
from memcurve_analysis.findings.model import AbilityScore, figure_cell
from memcurve_analysis.measurements import ALL, join_pairs, split_pairs
from memcurve_analysis.results import Axis, Reading, Results, Series, Stage
from memcurve_analysis.tables import NOTHING, Section, Table, TableCell, columns_of, fill, filled, size_cell
from memcurve_analysis.views import Headline, Line, Views
from memcurve_suites.common.views.context import recall_warnings
from memcurve_suites.load.cases import trial_cases
from memcurve_suites.load.figures import LOAD
from memcurve_suites.load.headline import HIGHEST, load_headline
from memcurve_suites.load.samples import MIXES
from memcurve_suites.load.trial_figures import GENERATOR, NO_RATE

RATE_RULE = (
    "Calls are sent on a schedule that does not wait for replies. A rate passes if latency p99, counted from the "
    "scheduled time, meets the target and no backlog grows. Where the generator was the limit, there is no figure."
)
FINDABLE_RULE = "Under load, from a write's acknowledgement to the first reply that holds it."
MIX_TITLES = {"read": "Reads", "mixed": "Reads and writes", "write": "Writes"}

LATENCY = Chart("latency_ms_p99", "Latency, p99", "99% of calls take less, with the wait to be sent.")
SERVICE = Chart("service_ms_p99", "Service time, p99", "99% of calls take less, once they are sent.")
THROUGHPUT = Chart(
    "throughput_per_s", "Throughput", "Good replies a second, when each client sends one call at a time."
)

RATE = Axis("calls a second", "Rate", "calls offered a second", "slice", "rate", searched=True)
CLIENTS = Axis("clients", "Clients", "concurrent clients", "slice", "concurrency", searched=True)


def _charts(k: int) -> list[tuple[Chart, Axis]]:
    recall = Chart(f"recall@{k}", f"Recall@{k} under load", "A call without a good reply is a miss.")
    return [(LATENCY, RATE), (SERVICE, RATE), (THROUGHPUT, CLIENTS), (recall, RATE)]


def load_topics(results: Results) -> Iterator[Topic]:
    """For each stage and mix. Each system has points at the rates that its own search tried."""
    lead = f"The target is a latency p99 of {_target(results)}. A line breaks where a trial gave no figure."
    for stage in results.measured_stages:
        suffix, at = (f"_{stage.per_agent}", f", at {stage.label}") if len(results.stages) > 1 else ("", "")
        for mix in _mixes(results):
            shown = tuple(
                replace(
                    chart,
                    title=f"{chart.title}: {MIX_TITLES[mix].lower()}{at}",
                    slice=_slice(mix),
                    stages=trials,
                    key=f"{chart.metric}_{mix}{suffix}",
                )
                for chart, axis in _charts(results.k)
                if (trials := _trials(results, chart.metric, stage, mix, axis))
            )
            if shown:
                yield Topic(f"load-{mix}{suffix}", f"{MIX_TITLES[mix]} under load{at}", lead, shown)


def load_sections(results: Results) -> list[Section]:
    """Those before the charts."""
    return [
        *filled("rates", "The highest rate", [_rate_table(results)]),
        *filled("findable", "How soon a write is found", [_findable_table(results)]),
    ]


def trial_tables(results: Results) -> Iterator[Table]:
    titles = {
        results.recall: f"Recall@{results.k}",
        "error_rate": "Failed queries",
        "events_written": "Events written since",
    }
    lead = "Before any load, and by how much the loads then grew the history."
    yield fill(results, Table("at_rest", "At rest", lead, []), columns_of(titles), results.measured_stages)
    both = {
        "throughput_per_s": "Throughput",
        "service_ms_p50": "Service p50",
        "service_ms_p99": "Service p99",
        "error_rate": "Errors",
        results.recall: f"Recall@{results.k}",
        "recall_at_rest": "At rest",
    }
    rates = {"target_met": "Target met", "latency_ms_p50": "Latency p50", "latency_ms_p99": "Latency p99", **both}
    lead = "Recall at rest is on the same questions as the trial's."
    yield _trial_table(results, Table("rate_trials", "Each rate", lead, [], folded=True), RATE, rates)
    lead = "A client that waits for its reply has no schedule, and so no latency apart from service time."
    table = Table("concurrency_trials", "Each number of clients", lead, [], folded=True)
    yield _trial_table(results, table, CLIENTS, both)


def _target(results: Results) -> str:
    return f"{results.options[LOAD]['p99_ms']:g} ms"


def _mixes(results: Results) -> list[str]:
    return [mix for mix in MIXES if mix in results.options[LOAD]["mixes"]]


def _slice(mix: str) -> str:
    return join_pairs({"mix": mix})


def _trials(results: Results, metric: str, stage: Stage, mix: str, axis: Axis) -> tuple[Stage, ...]:
    """Those of any system, rising."""
    slices = map(split_pairs, results.slices(metric, stage))
    sizes = sorted(int(pairs[axis.key]) for pairs in slices if pairs.get("mix") == mix and axis.key in pairs)
    return tuple(stage.along(axis, size) for size in sizes)


def _rate_table(results: Results) -> Table:
    columns = ["At", "Mix", f"Calls a second within a p99 of {_target(results)}", "Lowest that failed"]
    table = Table("rates", "The highest rate", RATE_RULE, columns + ["Each repeat"] * (results.repeats > 1))
    for series, stage, mix in product(results.series, results.measured_stages, _mixes(results)):
        failed = table.figure(results.readings("failed_rate_per_s", series, stage, _slice(mix)), remarks=False)
        entries = [_highest(results, table, series, stage, mix), NOTHING if failed.tone == "quiet" else failed]
        if results.repeats > 1:
            rows = results.repeat_rows(HIGHEST, series, stage, _slice(mix))
            marks = table.mark(*(f"Repeat {row.repeat}: {row.note}" for row in rows if row.value is None))
            each = (results.reading(HIGHEST, series, stage, _slice(mix), row.repeat) for row in rows)
            entries.append(TableCell(", ".join(map(_rate_words, each)) + marks) if rows else NOTHING)
        table.add(series, TableCell(stage.label), TableCell(mix), *entries)
    return table


def _highest(results: Results, table: Table, series: Series, stage: Stage, mix: str) -> TableCell:
    readings = results.readings(HIGHEST, series, stage, _slice(mix))
    entry, first = table.figure(readings), readings[0]
    if len(results.rows(HIGHEST, series, stage, _slice(mix))) == 1 and first.value is None:
        missing = first.facts.missing_repeats
        return replace(
            entry, detail=f"none in {missing} of {results.repeats} repeats" if missing else _rate_words(first)
        )
    return entry


def _rate_words(rate: Reading) -> str:
    if rate.value is not None:
        return rate.text
    return next((flag for flag in (GENERATOR, NO_RATE) if flag in rate.facts.flags), "not measured")


def _findable_table(results: Results) -> Table:
    titles = {
        "findable_ms_p50": "Found after, p50",
        "findable_ms_p99": "Found after, p99",
        "unfound_share": "Not found",
    }
    table = Table("findable", "How soon a write is found", FINDABLE_RULE, ["At", "Mix", *titles.values()])
    for series, stage in product(results.series, results.measured_stages):
        for mix in (mix for mix in _mixes(results) if results.has_rows("unfound_share", stage, _slice(mix))):
            entries = (table.figure(results.readings(name, series, stage, _slice(mix)), n=True) for name in titles)
            table.add(series, TableCell(stage.label), TableCell(mix), *entries)
    return table


def _trial_table(results: Results, table: Table, axis: Axis, titles: dict[str, str]) -> Table:
    table.columns = ["At", "Mix", "Offered" if axis is RATE else "Clients", *titles.values()]
    for series, stage, mix in product(results.series, results.measured_stages, _mixes(results)):
        for trial in _trials(results, THROUGHPUT.metric, stage, mix, axis):
            if results.rows(THROUGHPUT.metric, series, trial, _slice(mix)):
                entries = (_trial_entry(results, table, metric, series, trial, _slice(mix)) for metric in titles)
                table.add(series, TableCell(stage.label), TableCell(mix), TableCell(f"{trial.size:,}"), *entries)
    return table


def _trial_entry(results: Results, table: Table, metric: str, series: Series, trial: Stage, slice: str) -> TableCell:
    if not results.rows(metric, series, trial, slice):
        return NOTHING
    readings = results.readings(metric, series, trial, slice)
    verdicts = [row.value for row in results.repeat_rows(metric, series, trial, slice) if row.value is not None]
    if metric != "target_met" or not verdicts:
        return table.figure(readings)
    marks = table.mark(*(remark for reading in readings for remark in reading.remarks))
    detail = f"in {sum(verdicts):g} of {len(verdicts)} trials" if results.repeats > 1 else ""
    if all(verdicts):
        return TableCell(f"yes{marks}", detail, "yes", 1)
    return TableCell(f"{'not always' if any(verdicts) else 'no'}{marks}", detail, "no", sum(verdicts) / len(verdicts))


def _headline(results: Results, stage: Stage | None = None, /) -> Headline:
    return load_headline(results, stage, (chart for topic in load_topics(results) for chart in topic.charts))


def _summary(results: Results) -> Iterator[Table | Line]:
    """Each repeat has its rows, since each searches other rates."""
    lead = (
        f"Rates are calls a second that met a p99 of {_target(results)}; latency and {results.recall} are at that "
        "rate. best closed: the highest throughput over the numbers of clients."
    )
    columns = ["events", "mix", "highest rate", "failed at", "latency p99", "best closed", "recall at rest"]
    table, lines = Table("summary", "", lead, [*columns, "under load", "findable p50"]), []
    for one, repeat, stage in product(results.series, range(1, results.repeats + 1), results.stages):
        series = one.in_repeat(repeat, results.repeats)
        for mix in results.options[LOAD]["mixes"]:
            figures = _at_the_highest(results, series, stage, mix, repeat)
            if highest := figures[0].row:
                table.add(series, size_cell(highest.events), TableCell(mix), *map(table.brief, figures))
                if highest.outcome == "not_measurable":
                    lines.append(f"{series.label}, {mix} at {highest.events:,} events: {highest.note}.")
        if (grown := results.reading("events_written", series, stage, repeat=repeat).row) and grown.value:
            lines.append(f"{series.label}: the loads wrote {grown.value:,.0f} events on top of {grown.events:,}.")
    yield table
    yield from map(Line, lines)
    yield from recall_warnings(results)


def _at_the_highest(results: Results, series: Series, stage: Stage, mix: str, repeat: int) -> list[Reading]:
    def figure(metric: str, at: Stage = stage, slice: str = _slice(mix)) -> Reading:
        return results.reading(metric, series, at, slice, repeat)

    highest, none = figure(HIGHEST), Reading(series=series, stage=stage, unit="")
    trial = stage.along(RATE, int(highest.value or 0))
    closed = (figure(THROUGHPUT.metric, at) for at in _trials(results, THROUGHPUT.metric, stage, mix, CLIENTS))
    tried = [one for one in closed if one.row]
    # Where a number of clients gave no figure, the best of the others may not be the best.
    best = none if any(one.value is None for one in tried) else max(tried, key=lambda one: one.value or 0, default=none)
    at_rest = figure("recall_at_rest", trial)
    return [
        highest,
        figure("failed_rate_per_s"),
        figure(LATENCY.metric, trial),
        best,
        at_rest if at_rest.row or mix == "write" else figure(results.recall, slice=ALL),
        figure(results.recall, trial),
        figure("findable_ms_p50"),
    ]


def _panels() -> Iterator[PanelRow]:
    board = Dashboard("Under load", "How many calls a system carries.", "load_figures")
    rates = Listing(
        "The highest rate",
        f"{RATE_RULE} The note gives the target.",
        among([HIGHEST]),
        "series, mix, value AS calls_a_second, lower_bound, low, high, outcome, note",
        "mix, series",
    )
    found, keys = among(("findable_ms_p50", "findable_ms_p99", "unfound_share")), "series, mix, metric"
    findable = Listing("How soon a write is found", FINDABLE_RULE, found, f"{keys}, {FIGURE}", keys)
    yield PanelRow(board, "Limits", [rates, findable])
    for mix, title in MIX_TITLES.items():
        curves = [
            Curve(replace(chart, title=f"{chart.title}: {title.lower()}"), axis.key, f"mix = '{mix}'", width=6)
            for chart, axis in _charts(ANY_K)
            if mix != "write" or not chart.metric.startswith("recall@")
        ]
        yield PanelRow(board, f"{title} under load", curves)
    at_rest = Listing(
        "At rest",
        "Before any load, and by how much the loads then grew the history.",
        "slice = 'all' AND metric IN ('recall@' || k, 'error_rate', 'events_written')",
        f"series, metric, {FIGURE}",
        "series, metric",
    )
    lead, keys = "As where the generator was the limit.", "series, mix, rate, concurrency"
    missing = f"{among([THROUGHPUT.metric])} AND value IS NULL"
    gaps = Listing("Trials without figures", lead, missing, f"{keys}, outcome, note", keys)
    yield PanelRow(board, "Beside the curves", [at_rest, gaps])


VIEWS = Views(
    headline=_headline,
    opening=load_sections,
    topics=load_topics,
    closing=lambda results: filled("trials", "The trials", trial_tables(results)),
    cases=trial_cases,
    summary=_summary,
    ability=AbilityScore(
        6, "Reads a second under load", "calls/s", partial(figure_cell, "max_rate_per_s", slice="mix=read")
    ),
    panels=list(_panels()),
)
