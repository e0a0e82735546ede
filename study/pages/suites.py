"""The tables of durability, the scenarios, LoCoMo, the reader and the budget."""

from collections.abc import Mapping, Sequence

from memcurve_analysis.formatting import format_count
from memcurve_analysis.measurements import Measurement, split_pairs
from memcurve_analysis.tables import Table, TableCell
from memcurve_suites.auditability.samples import CHECKS
from study.pages.results import Measured, StudyResults, each_series, entry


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
