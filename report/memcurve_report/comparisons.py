"""A comparison as lines and tables, and those in a terminal, as Markdown, as HTML and as JSON."""

import html
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import rich.table
from rich import box
from rich.console import Console

from memcurve_analysis.comparison import Comparison, is_class, is_panel, main_scores
from memcurve_analysis.comparison.changes import (
    Change,
    Swing,
    basis_of,
    higher_is_better,
    is_only_sliced,
    minimum_effect,
)
from memcurve_analysis.comparison.gate import format_change
from memcurve_analysis.comparison.sides import Estimate, Side, split_name
from memcurve_analysis.formatting import clip, format_count, format_value
from memcurve_analysis.measurements import Facts
from memcurve_analysis.results import Reading, Series, Stage
from memcurve_analysis.samples import QuerySample
from memcurve_analysis.tables import Table, TableCell
from memcurve_report.markup import escape, markdown_table, one_line
from memcurve_report.terminal import html_table

_WIDTH_IN_A_LOG = 240
_NARROWEST = 120
"""In less, numbers would be broken over lines."""
_QUESTIONS_SHOWN = 5
"""Of those won, and of those lost, unless all are asked for."""
_HEADLINE = (
    "disk_bytes",
    "retained_bytes_per_agent",
    "ram_idle_bytes",
    "ram_query_peak_bytes",
    "serving_ram_bytes",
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


@dataclass(frozen=True, slots=True)
class ComparisonSet:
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


def blocks(comparison: Comparison, *, every_metric: bool) -> Iterator[str | Table]:
    """Lines and tables. Unless every metric is asked for: the main and the gated ones."""
    yield from (f"{letter}: {_describe(side)}" for letter, side in (("A", comparison.a), ("B", comparison.b)))
    shown = comparison.changes if every_metric else main_changes(comparison)
    figures = figures_table(comparison, shown)
    yield figures if shown else "Neither side has any figure."
    yield from (f"({number}) {note}" for number, note in enumerate(figures.notes, 1))
    yield from _questions_table(comparison, every=every_metric)
    rows = {(change.name, change.stage) for change in shown}
    where = " at some stage" * (len({change.stage for change in comparison.changes}) > 1)
    for verdict in "worse", "better":
        unshown = (c.name for c in comparison.changes if c.verdict == verdict and (c.name, c.stage) not in rows)
        if others := dict.fromkeys(re.sub(r"\[.*", "[…]", name) for name in unshown):
            yield f"Also {verdict}{where}, as --all shows: {', '.join(others)}."
    if comparison.checks:
        rules = Table("rules", title(comparison), "", ["rule", "stage", "result", "why"], prose=True)
        for check in comparison.checks:
            texts = check.rule.text, format_count(check.change.stage), check.result, check.reason
            rules.add(_series(comparison.b), *map(TableCell, texts))
        yield rules


def _swings(comparison: Comparison) -> Iterator[tuple[Change, str, list[tuple[QuerySample, Swing]]]]:
    """For each main score and stage, the questions that B lost, and those that it won."""
    a, b = comparison.a, comparison.b
    # What either run keeps private is not quoted from the other.
    questions = (b if b.manifest.plan.get("no_text") else a).questions
    for change in comparison.changes:
        for result, swings in (("lost", change.lost), ("won", change.won)) if change.name in main_scores(a) else ():
            yield change, result, [(questions[change.stage][swing.place], swing) for swing in swings or ()]


def _questions_table(comparison: Comparison, *, every: bool) -> Iterator[str | Table]:
    found = [one for one in _swings(comparison) if one[2]]
    table = Table("questions", title(comparison), "", ["stage", "metric", "result", "A", "B", "class", "question"])
    for change, result, swings in found:
        for query, swing in swings if every else swings[:_QUESTIONS_SHOWN] * (change.stage == found[-1][0].stage):
            scores = (format_value(score, change.metric.unit) for score in (swing.a, swing.b))
            about = clip(query.question_class or "", 40), clip(query.question, 100) or f"number {swing.place + 1}"
            texts = format_count(change.stage), change.name, result, *scores, *about
            table.add(_series(comparison.b), *map(TableCell, texts))
    if total := sum(len(swings) for *_, swings in found):
        some = f": {len(table.rows)} of {total:,}. --all shows every one" * (len(table.rows) < total)
        yield from (f"Questions that B lost and won{some}.", table)


def texts_of(table: Table) -> list[list[str]]:
    """Without the column of the system, which the title names."""
    return [[cell.text for cell in cells] for _, cells in table.rows]


def print_tables(compared: ComparisonSet, console: Console, *, every_metric: bool) -> None:
    console.width = max(console.width, _NARROWEST) if console.is_terminal else _WIDTH_IN_A_LOG
    for comparison in compared.comparisons:
        console.print(one_line(title(comparison)), style="bold")
        for block in blocks(comparison, every_metric=every_metric):
            console.print(one_line(block) if isinstance(block, str) else _table(block), soft_wrap=False)
        console.print()
    for line in compared.closing():
        console.print(one_line(line), style="bold")


def _table(table: Table) -> rich.table.Table:
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in table.columns:
        numbers = heading in ("A", "B", "change", "n", "won", "lost")
        drawn.add_column(heading, justify="right" if numbers else "left", overflow="fold")
    for row in texts_of(table):
        drawn.add_row(*map(one_line, row))
    return drawn


def render_html(compared: ComparisonSet) -> str:
    """A fragment, for a notebook."""
    parts = []
    for comparison in compared.comparisons:
        parts.append(f"<h4>{html.escape(title(comparison))}</h4>")
        for block in blocks(comparison, every_metric=False):
            parts.append(
                f"<p>{html.escape(block)}</p>"
                if isinstance(block, str)
                else html_table(block.columns, *texts_of(block))
            )
    return "\n".join([*parts, *(f"<p><b>{html.escape(line)}</b></p>" for line in compared.closing())])


def render_markdown(compared: ComparisonSet, *, every_metric: bool) -> str:
    parts = []
    for comparison in compared.comparisons:
        parts.append(f"### {escape(title(comparison))}")
        for block in blocks(comparison, every_metric=every_metric):
            parts.append(escape(block) if isinstance(block, str) else markdown_table(block.columns, texts_of(block)))
    return "\n\n".join([*parts, *(f"**{escape(line)}**" for line in compared.closing())])


def render_json(compared: ComparisonSet) -> str:
    """With every metric, unrounded."""
    comparisons = [
        {
            "a": _side_json(comparison.a),
            "b": _side_json(comparison.b),
            "machine_differences": [asdict(difference) for difference in comparison.machine_differences],
            "figures": [_change_json(change) for change in comparison.changes],
            "questions": [
                {"stage": change.stage, "metric": change.name, "result": result, "a": swing.a, "b": swing.b}
                | {"question_id": query.question_id, "class": query.question_class, "question": query.question}
                for change, result, swings in _swings(comparison)
                for query, swing in swings
            ],
            "checks": [
                {"rule": c.rule.text, "metric": c.rule.name, "stage": c.change.stage, "result": c.result}
                | {"reason": c.reason}
                for c in comparison.checks
            ],
        }
        for comparison in compared.comparisons
    ]
    passed = compared.passed if compared.gated else None
    unpaired = {"only_in_a": compared.only_in_a, "only_in_b": compared.only_in_b}
    return json.dumps({"passed": passed, "comparisons": comparisons, **unpaired}, indent=2)


def _version(side: Side) -> object:
    return next((cell.info.get("version") for cell in side.cells if cell.info), None)


def _describe(side: Side) -> str:
    version = f", version {_version(side)}" if _version(side) else ""
    repeats = "one repeat" if len(side.cells) == 1 else f"{len(side.cells)} repeats"
    return f"{side.label}{version}, in run {side.manifest.run}, {repeats}"


def main_changes(comparison: Comparison) -> list[Change]:
    """All, in a suite that has none of the usual metrics and names none of its own."""
    own = comparison.a.scoring.headlines
    main = {*_HEADLINE, *own, f"recall@{comparison.a.manifest.plan['k']}"}
    main |= {c.name for c in comparison.changes if c.metric.name in own and is_only_sliced(c.metric)}
    if not any(change.name in main for change in comparison.changes):
        return comparison.changes
    main |= {check.rule.name for check in comparison.checks}
    first, last = comparison.a.manifest.workload.stages[0].stage, comparison.changes[-1].stage
    # At the first stage the panel is all questions. Classes at every stage would bury the rest.
    return [
        change
        for change in comparison.changes
        if change.name in main
        or (is_panel(change.name) and change.stage > first)
        or (is_class(change.name) and change.stage == last)
    ]


def _series(side: Side) -> Series:
    return Series(side.system, side.params, modes_off=tuple(side.cells[0].modes_off if side.cells else ()))


def figures_table(comparison: Comparison, changes: Sequence[Change]) -> Table:
    paired = any(change.won is not None for change in changes)
    columns = ["stage", "metric", "A", "B", "change", "interval", "n", *["won", "lost"] * paired, "verdict"]
    notes = list(dict.fromkeys(change.reason for change in changes if change.reason))
    table = Table("figures", title(comparison), "", columns, notes=notes)
    for change in changes:
        relative = basis_of(change.metric) != "questions"
        ends = change.interval if change.interval and change.interval[0] != change.interval[1] else ()
        counts = (len(side.values) if relative else side.n for side in (change.a, change.b))
        difference = "" if change.difference is None else format_change(change, change.difference, relative=relative)
        table.add(
            _series(comparison.b),
            TableCell(format_count(change.stage)),
            TableCell(change.name),
            _value(comparison.a, change.a, change),
            _value(comparison.b, change.b, change),
            TableCell(difference, value=change.difference),
            TableCell(" to ".join(format_change(change, end, relative=relative) for end in ends)),
            TableCell(", ".join(f"{count:,}" for count in dict.fromkeys(counts))),
            *(TableCell("" if own is None else f"{len(own):,}") for own in (change.won, change.lost) if paired),
            TableCell(change.verdict + (f" ({notes.index(change.reason) + 1})" if change.reason else "")),
        )
    return table


def _value(side: Side, estimate: Estimate, change: Change) -> TableCell:
    stage, facts = Stage(change.stage, None), Facts(lower_bound=estimate.lower_bound)
    reading = Reading(series=_series(side), stage=stage, unit=change.metric.unit, value=estimate.value, facts=facts)
    return TableCell(reading.text + " (reported)" * estimate.reported, value=estimate.value)


def _side_json(side: Side) -> dict[str, object]:
    names = {"run": side.manifest.run, "system": side.system, "params": side.params}
    step = {"agents": side.agents} if side.agents else {}
    return {**names, **step} | {"version": _version(side), "repeats": len(side.cells)}


def _change_json(change: Change) -> dict[str, object]:
    low, high = change.interval or (None, None)
    return {
        "metric": change.name,
        "slice": split_name(change.name)[1],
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
        "won": None if change.won is None else len(change.won),
        "lost": None if change.lost is None else len(change.lost),
        "verdict": change.verdict,
        "reason": change.reason,
    }
