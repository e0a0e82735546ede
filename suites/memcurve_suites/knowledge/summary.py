"""The table that closes a run of the knowledge suite."""

from collections.abc import Iterator, Mapping, Sequence

from rich.table import Table

from memcurve.running.run import RunResult
from memcurve.terminal import printable
from memcurve_analysis.facts import ERRORS
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_results.bundle import FAILURES
from memcurve_suites.knowledge.metrics import COMPOSITE, MANAGEMENT, TIERS, Tier
from memcurve_suites.safety.summary import by_cell_and_stage, share_text

_SCORES = {
    COMPOSITE.name: "composite",
    **{tier.score.name: tier.title.lower().replace(" ", "\n") for tier in TIERS},
    "tokens_per_correct_answer": "tokens per\ncorrect answer",
}


def fill_knowledge(table: Table, result: RunResult) -> str:
    """Gives each tier's measures and the legend. Figures on answers stay out of the table."""
    rows = [row for row in result.measurements if row.repeat and row.stage is not None]
    scored = any(row.metric == COMPOSITE.name for row in rows)
    others = sorted({row.slice for row in rows if row.metric == "check_pass_rate" and row.slice != ALL})
    for heading in (*(_SCORES.values() if scored else ()), *(printable(one).replace(";", "\n") for one in others)):
        table.add_column(heading, justify="right", overflow="fold")
    lines: list[str] = []
    for label, own in by_cell_and_stage(result, rows):
        whole = {row.metric: row for row in own if row.slice == ALL}
        passed = {row.slice: row for row in own if row.metric == "check_pass_rate"}
        scores = [_points(whole.get(name)) for name in _SCORES] if scored else []
        table.add_row(label, *scores, *(share_text(passed.get(one) or passed.get(ALL)) for one in others))
        if details := list(_details(whole, own)):
            lines += [label, *(f"  {line}" for line in details)]
    legend = ["Scores are from 0 to 100, on evidence. -: not measured. *: some calls failed."] if scored else []
    legend += ["Under a category: its checks that passed."] if others else []
    agents = {remark for row in rows for remark in row.note.split("; ") if remark.startswith("agent: ")}
    legend += (f"Tasks were done by the {printable(agent)}." for agent in sorted(agents))
    return "\n".join([*lines, " ".join(legend), f"Why each check failed: {result.out / FAILURES}"])


def _details(whole: Mapping[str, Measurement], rows: Sequence[Measurement]) -> Iterator[str]:
    for tier in TIERS:
        yield from _measures(tier.title.lower(), tier, whole)
    yield from _measures("on the reader's answers", MANAGEMENT, whole, "answer_")
    for row in rows:
        if row.metric == "answer_check_pass_rate" and row.slice != ALL:
            yield f"on the reader's answers, {printable(row.slice)}: {share_text(row)}"


def _measures(title: str, tier: Tier, whole: Mapping[str, Measurement], prefix: str = "") -> Iterator[str]:
    found = {measure.name: whole.get(prefix + measure.name) for measure in tier.measures}
    if any(row and row.value is not None for row in found.values()):
        shown = (f"{name.removeprefix('retrieval_').replace('_', ' ')} {_points(row)}" for name, row in found.items())
        yield f"{title}: {', '.join(shown)}"


def _points(row: Measurement | None) -> str:
    if row is None or row.outcome in ("unsupported", "not_measurable"):
        return "-"
    return row.outcome if row.value is None else f"{row.value:.1f}" + "*" * (ERRORS in row.facts.flags)
