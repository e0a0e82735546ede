"""The study's tables of each section. They set several parts side by side, in fewer columns than a report has."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from memcurve_analysis.formatting import format_count
from memcurve_analysis.joining import join
from memcurve_analysis.measurements import join_pairs, split_pairs
from memcurve_analysis.projection.sizes import check_projections
from memcurve_analysis.projection.wording import BACKTEST_COLUMNS, TERMS, backtest_table
from memcurve_analysis.results import Reading, Results
from memcurve_analysis.tables import NOTHING, Table, TableCell
from study.pages.results import Parts, cell, curve, each_series, figure, histories, named, reached, sentence

_FITS = {
    "disk an agent": "disk_bytes_per_agent",
    "shared disk": "disk_shared_bytes",
    "RAM an agent": "ram_bytes_per_agent",
    "shared RAM": "ram_shared_bytes",
    "state an agent": "state_bytes_per_agent",
}
_AT_THE_END = {
    "query p50": "retrieve_ms_p50",
    "query p99": "retrieve_ms_p99",
    "first query to an idle agent": "idle_query_ms_p50",
    "write p50": "write_ms_p50",
    "short replies": "short_reply_share",
    "hits of other agents": "leaked_hits",
}


_MIXES = ("read", "mixed", "write")
_COUNTED = ("events", "kills", "updates", "records")
_REACH = 10


def durability_tables(parts: Parts) -> list[Table]:
    lead = "Each system is killed while it writes. This is the death of its processes, and no loss of power."
    crashes = {
        "declares durable": "declares_durable",
        "kills with a loss": "kills_with_loss",
        "acknowledged events lost": "events_lost",
        "neither found nor shown lost": "events_unverified",
        "duplicated": "events_duplicated",
        "torn": "records_torn",
        "recovery p50": "recovery_s_p50",
    }
    races = {
        "events lost by concurrent writers": "concurrent_events_lost",
        "updates lost, naively": "lost_updates_naive",
        "updates lost, with a lock or transaction": "lost_updates_safe",
        "restatements stale after a correction": "stale_share",
    }
    return [
        _plain(parts, "Crashes", lead, crashes),
        _plain(parts, "Races and corrections", "Lost updates are those of a storage family, not of a system.", races),
    ]


def scenario_tables(parts: Parts) -> list[Table]:
    """Safety by its categories, and the others as their reports rank them."""
    tables = [_safety(named(parts, "safety"))]
    for name in ("knowledge", "coding", "auditability"):
        for joined in join(named(parts, name).values()):
            tables.append(replace(joined.views.headline(joined).table, name=name, title=name.capitalize()))
    return tables


def locomo_tables(parts: Parts) -> list[Table]:
    if not (first := next(iter(parts.values()), None)):
        return []
    columns = {
        first.recall: first.recall,
        "ndcg@10": "ndcg@10",
        "context tokens p50": "context_tokens_p50",
        "query p50": "retrieve_ms_p50",
        "retained an agent": "retained_bytes_per_agent",
    }
    return [_plain(parts, "Retrieval", _basis(first, first.recall), columns)]


def reader_tables(parts: Parts) -> list[Table]:
    if not (first := next(iter(parts.values()), None)):
        return []
    columns = {
        first.recall: first.recall,
        "LoCoMo's score": "locomo_score",
        "accuracy": "answer_accuracy",
        "wrong by retrieval": "wrong_by_retrieval_rate",
        "wrong by reading": "wrong_by_reading_rate",
        "prompt tokens p50": "prompt_tokens_p50",
    }
    lead = f"The reader is {first.manifest.chat_models['reader'].name}. {_basis(first, 'answer_accuracy')}"
    return [_plain(parts, "Answers", lead, columns)]


def budget_tables(parts: Parts) -> list[Table]:
    if not (first := next(iter(parts.values()), None)):
        return []
    metric = "answer_in_context"
    params = (split_pairs(row.params) for part in parts.values() for row in part.measurements if row.metric == metric)
    budgets = sorted({int(pairs["budget"]) for pairs in params if "budget" in pairs})
    lead = f"The share of questions whose answer stands in so many tokens of evidence. {_basis(first, metric)}"
    table = Table("budget", "The answer in the context", lead, [f"{format_count(size)} tokens" for size in budgets])
    for part, series in each_series(parts):
        table.add(series, *(cell(table, figure(part, series, metric, budget=size)) for size in budgets))
    return [table]


def _safety(parts: Parts) -> Table:
    metric = "scenario_pass_rate"
    slices = sorted({row.slice for part in parts.values() for row in part.measurements if row.metric == metric})
    columns = [split_pairs(one).get("category", one).replace("_", " ") for one in slices]
    lead = "Scenarios passed. One that needs a capability which the system lacks counts as not passed."
    table = Table("safety", "Safety", lead, columns)
    for part, series in each_series(parts):
        readings = (figure(part, series, metric, one) for one in slices)
        table.add(series, *(_passed(one) if one and one.value is not None else cell(table, one) for one in readings))
    return table


def _passed(reading: Reading) -> TableCell:
    return TableCell(f"{round((reading.value or 0) * reading.n)} of {reading.n}")


def _plain(parts: Parts, title: str, lead: str, columns: Mapping[str, str]) -> Table:
    """A metric in each column."""
    table = Table(title.lower(), title, lead, list(columns))
    for part, series in each_series(parts):
        table.add(series, *(_shown(table, figure(part, series, metric)) for metric in columns.values()))
    return table


def _shown(table: Table, reading: Reading | None) -> TableCell:
    if reading and reading.value is not None and reading.unit == "flag":
        return TableCell("yes" if reading.value else "no")
    shown = cell(table, reading)
    # Across repeats, n counts the repeats.
    if reading and reading.value is not None and reading.unit in _COUNTED and reading.row and reading.row.repeat:
        return TableCell(f"{shown.text} of {reading.n:,}")
    return shown


def _basis(part: Results, metric: str) -> str:
    details = part.manifest.workload.details
    asked = max((row.n for row in part.measurements if row.metric == metric), default=0)
    credit = f" The data is {details['credit']}, under {details['licence']}." if "credit" in details else ""
    return f"It rests on {asked:,} questions.{credit}"


def agent_tables(parts: Parts) -> list[Table]:
    if not (first := next(iter(parts.values()), None)):
        return []
    recall = first.recall
    return [
        _costs(parts),
        _by_count(
            parts,
            recall,
            "An agent has no more events than a query asks for, so returning them all would score in full. A figure "
            "that falls with the number of agents shows a search that loses an agent's own events among the others'.",
        ),
        _by_count(parts, "recall@1", "This one does depend on the ranking."),
        _at_the_end(parts),
    ]


def _costs(parts: Parts) -> Table:
    lead = "The slope and the intercept of a straight line through the two largest steps that are far apart."
    table = Table("agents-cost", "Shared and incremental cost", lead, ["events each", "agents", "repeats", *_FITS])
    for part, series in each_series(parts):
        if last := reached(part, series, "ram_idle_bytes"):
            sizes = format_count(last.stage.per_agent), format_count(last.stage.agents or 0), str(part.repeats)
            fits = (cell(table, figure(part, series, metric)) for metric in _FITS.values())
            table.add(series, *map(TableCell, sizes), *fits)
        else:
            table.add(series, *[NOTHING] * len(table.columns))
    return table


def _by_count(parts: Parts, metric: str, lead: str) -> Table:
    readings = [one for part, series in each_series(parts) for one in curve(part, series, metric)]
    counts = sorted({one.stage.agents or 0 for one in readings if one.value is not None})
    title = f"{metric} against the number of agents"
    table = Table(f"agents-{metric}", title, lead, list(map(format_count, counts)))
    for part, series in each_series(parts):
        table.add(series, *(cell(table, figure(part, series, metric, agents=n), interval=False) for n in counts))
    return table


def _at_the_end(parts: Parts) -> Table:
    lead = "At the most agents that each system reached."
    table = Table("agents-end", "Latency and isolation", lead, ["agents", *_AT_THE_END])
    for part, series in each_series(parts):
        if last := reached(part, series, "retrieve_ms_p50"):
            agents = last.stage.agents or 0
            rows = (figure(part, series, metric, agents=agents) for metric in _AT_THE_END.values())
            table.add(series, TableCell(format_count(agents)), *(cell(table, row, interval=False) for row in rows))
    return table


def load_tables(parts: Parts) -> Iterator[Table]:
    """The report's leading tables, and a digest of its trials."""
    for part in parts.values():
        yield from (table for section in part.views.opening(part) for table in section.tables)
        yield _at_the_highest_rate(part)
        yield _throughput(part)


def _at_the_highest_rate(part: Results) -> Table:
    columns = {
        "latency p99": "latency_ms_p99",
        "service p99": "service_ms_p99",
        part.recall: part.recall,
        "at rest": "recall_at_rest",
    }
    lead = "Latency counts from a call's scheduled time, and service time from its sending."
    table = Table("load-highest", "At the highest rate that passed", lead, ["mix", "calls a second", *columns])
    for series, mix in product(part.series, _MIXES):
        passed = figure(part, series, "max_rate_per_s", f"mix={mix}")
        if passed and passed.value is not None:
            trial = join_pairs({"mix": mix, "rate": round(passed.value)})
            rows = (passed, *(figure(part, series, metric, trial) for metric in columns.values()))
            table.add(series, TableCell(mix), *(cell(table, row, interval=False) for row in rows))
    return table


def _throughput(part: Results) -> Table:
    metric = "throughput_per_s"
    slices = (split_pairs(row.slice) for row in part.measurements if row.metric == metric)
    counts = sorted({int(pairs["concurrency"]) for pairs in slices if "concurrency" in pairs})
    lead = "Calls a second, by the number of clients that each wait for their reply."
    table = Table("load-throughput", "Throughput against concurrency", lead, ["mix", *map(str, counts)])
    for series, mix in product(part.series, _MIXES):
        rows = [figure(part, series, metric, join_pairs({"mix": mix, "concurrency": count})) for count in counts]
        if any(rows):
            table.add(series, TableCell(mix), *(cell(table, row) for row in rows))
    return table


def projection_tables(parts: Parts) -> list[Table]:
    """Part by part, so that no two runs are pooled."""
    tables = []
    for title, own in (("To a longer history", histories(parts)), ("To more agents", named(parts, "agents"))):
        table = Table("projections", title, TERMS[0], ["repeats", *BACKTEST_COLUMNS])
        for part in own.values():
            checks = check_projections([(part.manifest, part.measurements)], reach=_REACH)
            for series, (*cells, basis) in backtest_table(checks).rows:
                mark = TableCell(table.mark(sentence(basis.text)).strip())
                table.add(series, TableCell(str(part.repeats)), *cells, mark)
        tables.append(table)
    return tables
