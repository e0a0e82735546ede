"""A comparison as tables of plain text, as Markdown and as JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from memcurve_analysis.comparison import Comparison, Side
from memcurve_analysis.comparison.changes import Change, basis_of, higher_is_better, minimum_effect
from memcurve_analysis.comparison.gate import format_change
from memcurve_analysis.comparison.sides import Estimate
from memcurve_analysis.formatting import format_count, format_value
from memcurve_report.markup import escape, markdown_table

_HEADLINE = (
    "disk_bytes",
    "retained_bytes_per_agent",
    "ram_idle_bytes",
    "ram_query_peak_bytes",
    "ingest_events_per_s",
    "write_ms_p50",
    "retrieve_ms_p50",
    "retrieve_ms_p95",
    "mrr@10",
    "ndcg@10",
    "answer_accuracy",
    "token_f1",
    "error_rate",
    "context_tokens_p50",
)
_HEADLINES_OF_SUITES = {
    "budget": ("answer_in_context",),
    "knowledge": ("composite_score", "retrieval_score", "management_score", "agent_score"),
    "coding": ("coding_score", "coding_score_no_wait", "answer_coding_score", "answer_agent_coding_score"),
}


@dataclass(frozen=True, slots=True)
class Grid:
    """A table of plain text."""

    head: list[str]
    rows: list[list[str]]


@dataclass(frozen=True, slots=True)
class Findings:
    """All that one command compared."""

    comparisons: Sequence[Comparison]
    gated: bool
    only_in_a: Sequence[str] = ()
    """Systems. With nothing to set against them, they fail a gate."""
    only_in_b: Sequence[str] = ()

    @property
    def passed(self) -> bool:
        checks = [check for comparison in self.comparisons for check in comparison.checks]
        return not self.gated or (bool(checks) and not self.only_in_a and all(c.result == "pass" for c in checks))

    def closing(self) -> Iterator[str]:
        """What was not compared, and how the gate ended."""
        for letter, labels in ("A", self.only_in_a), ("B", self.only_in_b):
            if labels:
                yield f"Only {letter} has {', '.join(labels)}. To choose what is compared, write A:SYSTEM B:SYSTEM."
        if self.gated:
            results = [check.result for comparison in self.comparisons for check in comparison.checks]
            lacking = ", and B lacks a system of A" if self.only_in_a else ""
            outcome = "passed" if self.passed else "failed"
            yield f"Gate {outcome}: {results.count('pass')} of {len(results)} checks passed{lacking}."


def title(comparison: Comparison) -> str:
    return f"{comparison.b.label} (B) against {comparison.a.label} (A)"


def blocks(comparison: Comparison, *, every_metric: bool) -> Iterator[str | Grid]:
    """Lines and tables. Unless every metric is asked for: the main and the gated ones."""
    yield from (f"{letter}: {_describe(side)}" for letter, side in (("A", comparison.a), ("B", comparison.b)))
    plan = comparison.a.manifest.plan
    shown = {*_HEADLINE, *_HEADLINES_OF_SUITES.get(plan["suite"], ()), f"recall@{plan['k']}"}
    shown |= {
        change.name for change in comparison.changes if change.metric.name in ("scenario_pass_rate", "max_rate_per_s")
    }
    shown |= {check.rule.name for check in comparison.checks}
    changes = [c for c in comparison.changes if every_metric or c.name in shown]
    notes = {text: number for number, text in enumerate(dict.fromkeys(c.reason for c in changes if c.reason), 1)}
    head = ["stage", "metric", "A", "B", "change", "interval", "n", "verdict"]
    yield Grid(head, [_row(change, notes) for change in changes]) if changes else "Neither side has any figure."
    yield from (f"({number}) {note}" for note, number in notes.items())
    for verdict in () if every_metric else ("worse", "better"):
        unshown = (c.name for c in comparison.changes if c.verdict == verdict and c.name not in shown)
        if others := dict.fromkeys(re.sub(r"\[.*", "[…]", name) for name in unshown):
            yield f"Also {verdict}, as --all shows: {', '.join(others)}."
    if comparison.checks:
        rows = [[c.rule.text, format_count(c.change.stage), c.result, c.reason] for c in comparison.checks]
        yield Grid(["rule", "stage", "result", "why"], rows)


def render_markdown(findings: Findings, *, every_metric: bool) -> str:
    parts = []
    for comparison in findings.comparisons:
        parts.append(f"### {escape(title(comparison))}")
        for block in blocks(comparison, every_metric=every_metric):
            parts.append(escape(block) if isinstance(block, str) else markdown_table(block.head, block.rows))
    return "\n\n".join([*parts, *(f"**{escape(line)}**" for line in findings.closing())])


def render_json(findings: Findings) -> str:
    """With every metric, unrounded."""
    comparisons = [
        {
            "a": _side_json(comparison.a),
            "b": _side_json(comparison.b),
            "machine_differences": [asdict(difference) for difference in comparison.machine_differences],
            "figures": [_change_json(change) for change in comparison.changes],
            "checks": [
                {"rule": c.rule.text, "metric": c.rule.name, "stage": c.change.stage, "result": c.result}
                | {"reason": c.reason}
                for c in comparison.checks
            ],
        }
        for comparison in findings.comparisons
    ]
    passed = findings.passed if findings.gated else None
    unpaired = {"only_in_a": findings.only_in_a, "only_in_b": findings.only_in_b}
    return json.dumps({"passed": passed, "comparisons": comparisons, **unpaired}, indent=2)


def _version(side: Side) -> object:
    return next((cell.info.get("version") for cell in side.cells if cell.info), None)


def _describe(side: Side) -> str:
    version = f", version {_version(side)}" if _version(side) else ""
    repeats = "one repeat" if len(side.cells) == 1 else f"{len(side.cells)} repeats"
    return f"{side.label}{version}, in run {side.manifest.run}, {repeats}"


def _row(change: Change, notes: dict[str, int]) -> list[str]:
    basis = basis_of(change.metric)
    relative, interval = basis != "questions", change.interval
    counts = [side.n if basis == "questions" else len(side.values) for side in (change.a, change.b)]
    return [
        format_count(change.stage),
        change.name,
        _value(change.a, change.metric.unit),
        _value(change.b, change.metric.unit),
        "" if change.difference is None else format_change(change, change.difference, relative=relative),
        " to ".join(format_change(change, end, relative=relative) for end in interval)
        if interval and interval[0] != interval[1]
        else "",
        ", ".join(f"{count:,}" for count in dict.fromkeys(counts)),
        change.verdict + (f" ({notes[change.reason]})" if change.reason else ""),
    ]


def _value(estimate: Estimate, unit: str) -> str:
    if estimate.value is None:
        return "missing"
    return format_value(estimate.value, unit) + (" (reported)" if estimate.reported else "")


def _side_json(side: Side) -> dict[str, object]:
    names = {"run": side.manifest.run, "system": side.system, "params": side.params}
    step = {"agents": side.agents} if side.agents else {}
    return {**names, **step} | {"version": _version(side), "repeats": len(side.cells)}


def _change_json(change: Change) -> dict[str, object]:
    low, high = change.interval or (None, None)
    return {
        "metric": change.name,
        "stage": change.stage,
        "unit": change.metric.unit,
        "good_direction": "higher" if higher_is_better(change.metric) else "lower",
        "minimum_effect": None if change.a.value is None else minimum_effect(change.metric, change.a.value),
        "a": change.a.value,
        "b": change.b.value,
        "n_a": change.a.n,
        "n_b": change.b.n,
        "difference": change.difference,
        "low": low,
        "high": high,
        "verdict": change.verdict,
        "reason": change.reason,
    }
