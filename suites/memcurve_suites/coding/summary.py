"""The table that closes a run of the coding suite."""

from collections.abc import Iterator, Mapping, Sequence

from rich.table import Table

from memcurve.running.run import RunResult
from memcurve.terminal import printable
from memcurve_analysis.facts import ERRORS, UNSUPPORTED
from memcurve_analysis.formatting import format_value
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_results.bundle import FAILURES
from memcurve_suites.coding.metrics import OF_AGENT, OF_READER
from memcurve_suites.safety.summary import by_cell_and_stage, share_text

_SCORES = {
    "coding_score": "score",
    "coding_accuracy": "accuracy",
    "coding_conflict": "conflict",
    "coding_continuity": "continuity",
    "coding_efficiency": "efficiency",
    "coding_score_no_wait": "score,\nno wait",
}
_COSTS = {"findable_ms_p50": "findable\np50", "evidence_tokens_p50": "tokens\np50"}
_EFFORT = {
    "agent_turns": "turns",
    "agent_tool_calls": "tool calls",
    "agent_invalid_calls": "invalid calls",
    "agent_unfinished": "unfinished conversations",
    "agent_tokens": "tokens",
}


def fill_coding(table: Table, result: RunResult) -> str:
    """Gives the legend. Scores on a reader's answers are told apart from the table."""
    driven = result.manifest.plan["options"]["coding"]["agent"]
    columns = {(OF_AGENT if driven else "") + metric: title for metric, title in _SCORES.items()} | _COSTS
    for title in columns.values():
        table.add_column(title, justify="right", no_wrap=True)
    lines: list[str] = []
    for label, own in by_cell_and_stage(result, [row for row in result.measurements if row.repeat]):
        whole = {row.metric: row for row in own if row.slice == ALL}
        table.add_row(label, *(_text(whole.get(metric)) for metric in columns))
        lines += (f"{label}, {remark}." for remark in _remarks(whole, own))
    basis = "the answers of the model that drove the memory" if driven else "evidence"
    legend = (
        f"Scores on {basis}: 40% accuracy, 25% conflict, 25% continuity and 10% token efficiency. "
        "*: some questions had an error, and count as wrong. -: not measurable."
        f"\nWhy each failed: {result.out / FAILURES}"
    )
    return "\n".join([*lines, legend])


def _text(row: Measurement | None) -> str:
    if row is None or row.outcome in ("unsupported", "not_measurable"):
        return "-"
    if row.value is None:
        return row.outcome
    return format_value(row.value, row.unit) + "*" * bool({ERRORS, UNSUPPORTED} & set(row.facts.flags))


def _remarks(whole: Mapping[str, Measurement], rows: Sequence[Measurement]) -> Iterator[str]:
    def listed(metrics: Mapping[str, str], prefix: str = "") -> str:
        found = ((title, whole.get(prefix + metric)) for metric, title in metrics.items())
        return ", ".join(f"{title} {_text(row)}" for title, row in found if row and row.value is not None)

    if answers := listed(_SCORES | {"coding_score_no_wait": "score without waiting"}, OF_READER):
        yield f"on the reader's answers: {answers}"
    if effort := listed(_EFFORT):
        yield f"the model's work: {effort}"
    for row in rows:
        if row.metric.endswith("scenario_pass_rate") and "weighted" not in row.metric and row.slice != ALL:
            basis = " on answers" if row.metric.startswith(OF_READER) else ""
            yield f"{printable(row.slice)}: {share_text(row)} scenarios passed{basis}"
