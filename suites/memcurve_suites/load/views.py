"""The load suite's charts and tables: how many calls a system carries, and what becomes of them."""

from collections.abc import Iterator
from dataclasses import replace

from memcurve_analysis.charts import Chart, Topic
from memcurve_analysis.measurements import Measurement, join_pairs, split_pairs
from memcurve_analysis.results import Results, Series, Stage
from memcurve_analysis.tables import NOTHING, Section, Table, TableCell, columns_of, fill, filled
from memcurve_analysis.views import Views
from memcurve_suites.load.metrics import LOAD
from memcurve_suites.load.samples import MIXES
from memcurve_suites.load.verdicts import GENERATOR, NO_RATE

RATE_RULE = (
    "Calls are sent on a schedule that does not wait for replies. A rate passes if latency p99, counted from the "
    "scheduled time, meets the target and no backlog grows. Where the generator was the limit, there is no figure."
)
FINDABLE_RULE = "Under load, from a write's acknowledgement to the first reply that holds it."
MIX_TITLES = {"read": "Reads", "mixed": "Reads and writes", "write": "Writes"}

LATENCY = Chart("latency_ms_p99", "Latency, p99", "From the scheduled time, so with the wait to be sent.")
SERVICE = Chart("service_ms_p99", "Service time, p99", "From the send, so without that wait.")
THROUGHPUT = Chart("throughput_per_s", "Throughput", "Good replies, to clients that each wait for theirs.")

_HIGHEST = "max_rate_per_s"


def recall_chart(k: int | str) -> Chart:
    return Chart(f"recall@{k}", f"Recall@{k} under load", "A call without a good reply is a miss.")


def load_topics(results: Results) -> Iterator[Topic]:
    """For each stage and mix. Each system has points at the rates that its own search tried."""
    lead = f"The target is a latency p99 of {_target(results)}. A line breaks where a trial gave no figure."
    charts = ((LATENCY, "rate"), (SERVICE, "rate"), (THROUGHPUT, "concurrency"), (recall_chart(results.k), "rate"))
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
                for chart, axis in charts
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
    yield _trial_table(results, Table("rate_trials", "Each rate", lead, [], folded=True), "rate", rates)
    lead = "A client that waits for its reply has no schedule, and so no latency apart from service time."
    table = Table("concurrency_trials", "Each number of clients", lead, [], folded=True)
    yield _trial_table(results, table, "concurrency", both)


def _target(results: Results) -> str:
    return f"{results.options[LOAD]['p99_ms']:g} ms"


def _mixes(results: Results) -> list[str]:
    return [mix for mix in MIXES if mix in results.options[LOAD]["mixes"]]


def _slice(mix: str) -> str:
    return join_pairs({"mix": mix})


def _trials(results: Results, metric: str, stage: Stage, mix: str, axis: str) -> tuple[Stage, ...]:
    """Those of any system, rising."""
    slices = map(split_pairs, results.slices(metric, stage))
    sizes = sorted(int(pairs[axis]) for pairs in slices if pairs.get("mix") == mix and axis in pairs)
    return tuple(replace(stage, rate=size) if axis == "rate" else replace(stage, clients=size) for size in sizes)


def _rate_table(results: Results) -> Table:
    columns = ["At", "Mix", f"Calls a second within a p99 of {_target(results)}", "Lowest that failed"]
    table = Table("rates", "The highest rate", RATE_RULE, columns + ["Each repeat"] * (results.repeats > 1))
    for series in results.series:
        for stage in results.measured_stages:
            for mix in _mixes(results):
                failed = table.figure(results.readings("failed_rate_per_s", series, stage, _slice(mix)), remarks=False)
                entries = [_highest(results, table, series, stage, mix), NOTHING if failed.tone == "quiet" else failed]
                if results.repeats > 1:
                    rows = results.repeat_rows(_HIGHEST, series, stage, _slice(mix))
                    marks = table.mark(*(f"Repeat {row.repeat}: {row.note}" for row in rows if row.value is None))
                    entries.append(TableCell(", ".join(map(_rate_words, rows)) + marks) if rows else NOTHING)
                table.add(series, TableCell(stage.label), TableCell(mix), *entries)
    return table


def _highest(results: Results, table: Table, series: Series, stage: Stage, mix: str) -> TableCell:
    entry = table.figure(results.readings(_HIGHEST, series, stage, _slice(mix)))
    rows = results.rows(_HIGHEST, series, stage, _slice(mix))
    if len(rows) == 1 and rows[0].value is None:
        missing = rows[0].facts.missing_repeats
        return replace(
            entry, detail=f"none in {missing} of {results.repeats} repeats" if missing else _rate_words(rows[0])
        )
    return entry


def _rate_words(row: Measurement) -> str:
    if row.value is not None:
        return f"{'at least ' * row.facts.lower_bound}{row.value:,.0f}"
    if GENERATOR in row.facts.flags:
        return GENERATOR
    return NO_RATE if NO_RATE in row.facts.flags else "not measured"


def _findable_table(results: Results) -> Table:
    titles = {
        "findable_ms_p50": "Found after, p50",
        "findable_ms_p99": "Found after, p99",
        "unfound_share": "Not found",
    }
    table = Table("findable", "How soon a write is found", FINDABLE_RULE, ["At", "Mix", *titles.values()])
    for series in results.series:
        for stage in results.measured_stages:
            for mix in (mix for mix in _mixes(results) if results.has_rows("unfound_share", stage, _slice(mix))):
                entries = (table.figure(results.readings(name, series, stage, _slice(mix)), n=True) for name in titles)
                table.add(series, TableCell(stage.label), TableCell(mix), *entries)
    return table


def _trial_table(results: Results, table: Table, axis: str, titles: dict[str, str]) -> Table:
    table.columns = ["At", "Mix", "Offered" if axis == "rate" else "Clients", *titles.values()]
    for series in results.series:
        for stage, mix in ((stage, mix) for stage in results.measured_stages for mix in _mixes(results)):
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


VIEWS = Views()
