"""The tables of durability, the scenarios, LoCoMo, the reader and the budget."""

from collections.abc import Iterator, Mapping, Sequence

from memcurve_analysis.formatting import format_count
from memcurve_analysis.measurements import Measurement, join_pairs, split_pairs
from memcurve_analysis.projection.sizes import check_projections
from memcurve_analysis.projection.wording import BACKTEST_COLUMNS, TERMS, backtest_table
from memcurve_analysis.results import Results
from memcurve_analysis.tables import NOTHING, Table, TableCell
from memcurve_suites.auditability.samples import CHECKS
from memcurve_suites.load.samples import MIXES
from memcurve_suites.load.views import load_sections
from study.pages.results import Measured, StudyResults, each_series, entry, sentence


def durability_tables(parts: Sequence[Measured]) -> list[Table]:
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


def scenario_tables(results: StudyResults) -> list[Table]:
    knowledge = {name: f"{name}_score" for name in ("composite", "retrieval", "management", "agent")}
    coding = {name: f"coding_{name}" for name in ("score", "accuracy", "conflict", "continuity", "efficiency")}
    abilities = {name.replace("_", " "): name for name in CHECKS}
    return [
        _safety(results.of("safety")),
        _plain(results.of("knowledge"), "Knowledge", "In points out of a hundred.", knowledge),
        _plain(results.of("coding"), "Coding", "As shares.", coding),
        _plain(results.of("auditability"), "Auditability", "Whether each ability held up to its checks.", abilities),
    ]


def locomo_tables(parts: Sequence[Measured]) -> list[Table]:
    if not parts:
        return []
    columns = {
        parts[0].recall: parts[0].recall,
        "ndcg@10": "ndcg@10",
        "context tokens p50": "context_tokens_p50",
        "query p50": "retrieve_ms_p50",
        "retained an agent": "retained_bytes_per_agent",
    }
    return [_plain(parts, "Retrieval", _basis(parts[0], parts[0].recall), columns)]


def reader_tables(parts: Sequence[Measured]) -> list[Table]:
    if not parts:
        return []
    columns = {
        parts[0].recall: parts[0].recall,
        "LoCoMo's score": "locomo_score",
        "accuracy": "answer_accuracy",
        "wrong by retrieval": "wrong_by_retrieval_rate",
        "wrong by reading": "wrong_by_reading_rate",
        "prompt tokens p50": "prompt_tokens_p50",
    }
    lead = f"The reader is {parts[0].manifest.chat_models['reader'].name}. {_basis(parts[0], 'answer_accuracy')}"
    return [_plain(parts, "Answers", lead, columns)]


def budget_tables(parts: Sequence[Measured]) -> list[Table]:
    if not parts:
        return []
    metric = "answer_in_context"
    params = (split_pairs(row.params) for part in parts for row in part.rows if row.metric == metric)
    budgets = sorted({int(pairs["budget"]) for pairs in params if "budget" in pairs})
    lead = f"The share of questions whose answer stands in so many tokens of evidence. {_basis(parts[0], metric)}"
    table = Table("budget", "The answer in the context", lead, [f"{format_count(size)} tokens" for size in budgets])
    for part, series in each_series(parts):
        table.add(series, *(entry(table, part.figure(series, metric, budget=size)) for size in budgets))
    return [table]


def _safety(parts: Sequence[Measured]) -> Table:
    metric = "scenario_pass_rate"
    slices = sorted({row.slice for part in parts for row in part.rows if row.metric == metric})
    columns = [split_pairs(one).get("category", one).replace("_", " ") for one in slices]
    lead = "Scenarios passed. One that needs a capability which the system lacks counts as not passed."
    table = Table("safety", "Safety", lead, columns)
    for part, series in each_series(parts):
        rows = (part.figure(series, metric, one) for one in slices)
        table.add(series, *(_passed(row) if row and row.value is not None else entry(table, row) for row in rows))
    return table


def _passed(row: Measurement) -> TableCell:
    return TableCell(f"{round((row.value or 0) * row.n)} of {row.n}")


def _plain(parts: Sequence[Measured], title: str, lead: str, columns: Mapping[str, str]) -> Table:
    """A metric in each column."""
    table = Table(title.lower(), title, lead, list(columns))
    for part, series in each_series(parts):
        table.add(series, *(_shown(table, part.figure(series, metric)) for metric in columns.values()))
    return table


def _shown(table: Table, row: Measurement | None) -> TableCell:
    if row and row.value is not None and row.unit == "flag":
        return TableCell("yes" if row.value else "no")
    shown = entry(table, row)
    # Across repeats, n counts the repeats.
    if row and row.value is not None and row.repeat and row.unit in ("events", "kills", "updates", "records"):
        return TableCell(f"{shown.text} of {row.n:,}")
    return shown


def _basis(part: Measured, metric: str) -> str:
    details = part.manifest.workload.details
    asked = max((row.n for row in part.rows if row.metric == metric), default=0)
    credit = f" The data is {details['credit']}, under {details['licence']}." if "credit" in details else ""
    return f"It rests on {asked:,} questions.{credit}"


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


def agent_tables(parts: Sequence[Measured]) -> list[Table]:
    if not parts:
        return []
    recall = parts[0].recall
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


def _costs(parts: Sequence[Measured]) -> Table:
    lead = "The slope and the intercept of a straight line through the two largest steps that are far apart."
    table = Table("agents-cost", "Shared and incremental cost", lead, ["events each", "agents", "repeats", *_FITS])
    for part, series in each_series(parts):
        if last := part.reached(series, "ram_idle_bytes"):
            sizes = (
                TableCell(format_count(last.stage or 0)),
                TableCell(format_count(last.agents)),
                TableCell(str(part.repeats)),
            )
            fits = (entry(table, part.figure(series, metric)) for metric in _FITS.values())
            table.add(series, *sizes, *fits)
        else:
            table.add(series, *[NOTHING] * len(table.columns))
    return table


def _by_count(parts: Sequence[Measured], metric: str, lead: str) -> Table:
    rows = [row for part, series in each_series(parts) for row in part.select(series, metric)]
    counts = sorted({row.agents for row in rows if row.value is not None})
    title = f"{metric} against the number of agents"
    table = Table(f"agents-{metric}", title, lead, list(map(format_count, counts)))
    for part, series in each_series(parts):
        table.add(series, *(entry(table, part.figure(series, metric, agents=n), interval=False) for n in counts))
    return table


def _at_the_end(parts: Sequence[Measured]) -> Table:
    lead = "At the most agents that each system reached."
    table = Table("agents-end", "Latency and isolation", lead, ["agents", *_AT_THE_END])
    for part, series in each_series(parts):
        if last := part.reached(series, "retrieve_ms_p50"):
            rows = (part.figure(series, metric, agents=last.agents) for metric in _AT_THE_END.values())
            table.add(
                series, TableCell(format_count(last.agents)), *(entry(table, row, interval=False) for row in rows)
            )
    return table


def load_tables(parts: Sequence[Measured]) -> Iterator[Table]:
    """The report's leading tables, and a digest of its trials."""
    for part in parts:
        yield from (table for section in load_sections(Results(part.manifest, part.rows)) for table in section.tables)
        yield _at_the_highest_rate(part)
        yield _throughput(part)


def _at_the_highest_rate(part: Measured) -> Table:
    columns = {
        "latency p99": "latency_ms_p99",
        "service p99": "service_ms_p99",
        part.recall: part.recall,
        "at rest": "recall_at_rest",
    }
    lead = "Latency counts from a call's scheduled time, and service time from its sending."
    table = Table("load-highest", "At the highest rate that passed", lead, ["mix", "calls a second", *columns])
    for series in part.series:
        for mix in MIXES:
            passed = part.figure(series, "max_rate_per_s", f"mix={mix}")
            if passed and passed.value is not None:
                trial = join_pairs({"mix": mix, "rate": round(passed.value)})
                rows = (passed, *(part.figure(series, metric, trial) for metric in columns.values()))
                table.add(series, TableCell(mix), *(entry(table, row, interval=False) for row in rows))
    return table


def _throughput(part: Measured) -> Table:
    metric = "throughput_per_s"
    slices = (split_pairs(row.slice) for row in part.rows if row.metric == metric)
    counts = sorted({int(pairs["concurrency"]) for pairs in slices if "concurrency" in pairs})
    lead = "Calls a second, by the number of clients that each wait for their reply."
    table = Table("load-throughput", "Throughput against concurrency", lead, ["mix", *map(str, counts)])
    for series in part.series:
        for mix in MIXES:
            rows = [part.figure(series, metric, join_pairs({"mix": mix, "concurrency": count})) for count in counts]
            if any(rows):
                table.add(series, TableCell(mix), *(entry(table, row) for row in rows))
    return table


_REACH = 10


def projection_tables(results: StudyResults) -> list[Table]:
    """Part by part, so that no two runs are pooled."""
    tables = []
    for suite, title in (("scaling", "To a longer history"), ("agents", "To more agents")):
        table = Table(f"projections-{suite}", title, TERMS[0], ["repeats", *BACKTEST_COLUMNS])
        for part in results.of(suite):
            checks = check_projections([(part.manifest, part.rows)], reach=_REACH)
            for series, (*cells, basis) in backtest_table(checks).rows:
                mark = TableCell(table.mark(sentence(basis.text)).strip())
                table.add(series, TableCell(str(part.repeats)), *cells, mark)
        tables.append(table)
    return tables
