"""Comparing runs: choosing the systems to set side by side, and showing what was found."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from html import escape
from itertools import chain
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from memcurve.bundles.records import Configuration, configurations, open_record, spelled
from memcurve.errors import InputError, suggest
from memcurve.plans.plan import Count
from memcurve_analysis.comparison import compare
from memcurve_analysis.comparison.gate import parse_rules
from memcurve_analysis.comparison.sides import ComparisonError, Side, steps_of
from memcurve_analysis.formatting import series_label
from memcurve_analysis.measurements import join_pairs, split_pairs
from memcurve_analysis.suites import find_suite
from memcurve_analysis.tables import Table
from memcurve_report.comparisons import Findings, blocks, render_json, render_markdown, texts_of, title
from memcurve_report.markup import one_line
from memcurve_results.record import RunRecord

_FORMATS = ("table", "markdown", "md", "json")
_WIDTH_IN_A_LOG = 240
_NARROWEST = 120
"""In less, numbers would be broken over lines."""


@dataclass(frozen=True, slots=True)
class _Choice:
    record: RunRecord
    systems: list[Configuration]
    named: bool

    def side(self, system: Configuration, agents: int | None = None) -> Side:
        samples = chain(self.record.samples("query"), self.record.samples("answer"))
        return Side(self.record.manifest(), *system, self.record.measurements(), samples, agents)


def compare_runs(
    a: str, b: str, run: str | None, rule_texts: Sequence[str], stages: Sequence[str], agents: Sequence[str] = ()
) -> Findings:
    with ExitStack() as stack:
        first, second = (_choose(*((run, text) if run else _split(text)), stack) for text in (a, b))
        pairs = _pair(first.systems, second.systems)
        if not pairs:
            listed = f"A has {_labels(first.systems)}, and B has {_labels(second.systems)}"
            raise InputError(f"{listed}. Say which to compare, as A:SYSTEM B:SYSTEM.")
        try:
            plan = second.record.manifest().plan
            rules, wanted = parse_rules(rule_texts, plan["k"], plan["suite"]), _stages(stages)
            places = find_suite(plan["suite"]).scoring.compared_at(plan.get("options", {}))
            comparisons = [
                compare(first.side(_at(x, place), step), second.side(_at(y, place), step), rules, wanted)
                for x, y in pairs.items()
                for place in places
                for step in _steps(steps_of(second.record.manifest()), agents)
            ]
        except ComparisonError as error:
            raise InputError("\n  ".join(map(one_line, str(error).splitlines()))) from error
    # Naming a system on one side sets aside the other side's other systems.
    only_in_a = [series_label(*x) for x in first.systems if x not in pairs and (first.named or not second.named)]
    only_in_b = [series_label(*y) for y in second.systems if y not in pairs.values() and not first.named]
    return Findings(comparisons, bool(rules), only_in_a, only_in_b)


def print_findings(findings: Findings, console: Console, format: str, *, every_metric: bool) -> None:
    if format not in _FORMATS:
        raise InputError(f"--format: there is no format {format!r}. {suggest(format, _FORMATS)}")
    if format != "table":
        print(render_json(findings) if format == "json" else render_markdown(findings, every_metric=every_metric))
        return
    console.width = max(console.width, _NARROWEST) if console.is_terminal else _WIDTH_IN_A_LOG
    for comparison in findings.comparisons:
        console.print(one_line(title(comparison)), style="bold")
        for block in blocks(comparison, every_metric=every_metric):
            console.print(one_line(block) if isinstance(block, str) else _table(block), soft_wrap=False)
        console.print()
    for line in findings.closing():
        console.print(one_line(line), style="bold")


def findings_html(findings: Findings) -> str:
    def row(tag: str, texts: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    parts = []
    for comparison in findings.comparisons:
        parts.append(f"<h4>{escape(title(comparison))}</h4>")
        for block in blocks(comparison, every_metric=False):
            if isinstance(block, str):
                parts.append(f"<p>{escape(block)}</p>")
            else:
                body = "".join(row("td", texts) for texts in texts_of(block))
                parts.append(f"<table><thead>{row('th', block.columns)}</thead><tbody>{body}</tbody></table>")
    return "\n".join([*parts, *(f"<p><b>{escape(line)}</b></p>" for line in findings.closing())])


def _table(table: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in table.columns:
        numbers = heading in ("A", "B", "change", "n")
        drawn.add_column(heading, justify="right" if numbers else "left", overflow="fold")
    for row in texts_of(table):
        drawn.add_row(*map(one_line, row))
    return drawn


def _at(system: Configuration, place: Mapping[str, object]) -> Configuration:
    return system[0], join_pairs({**split_pairs(system[1]), **place})


def _split(text: str) -> tuple[str, str]:
    """A folder's name may hold colons, and so may a system's params."""
    ends = [place for place, char in enumerate(text) if char == ":"] + [len(text)]
    end = next((end for end in reversed(ends) if end and Path(text[:end]).is_dir()), ends[0])
    return text[:end], text[end + 1 :]


def _choose(run: str, name: str, stack: ExitStack) -> _Choice:
    record = open_record(run, stack)
    return _Choice(record, configurations(record.manifest(), name), bool(name))


def _pair(a: Sequence[Configuration], b: Sequence[Configuration]) -> dict[Configuration, Configuration]:
    """Lone systems whatever their names; else the same configuration; else the one that is left of the same name."""
    if len(a) == len(b) == 1:
        return {a[0]: b[0]}
    pairs = {system: system for system in a if system in b}
    for name in dict.fromkeys(name for name, _ in a):
        left, right = ([system for system in side if system[0] == name and system not in pairs] for side in (a, b))
        if len(left) == len(right) == 1:
            pairs[left[0]] = right[0]
    return pairs


def _labels(systems: Sequence[Configuration]) -> str:
    return one_line(", ".join(map(spelled, systems)))


def _steps(planned: list[int], given: Sequence[str]) -> Sequence[int | None]:
    steps = _stages(given, "--agents")
    if steps and not planned:
        raise InputError("--agents: this is for runs of the agents suite. Remove it.")
    if unknown := [step for step in steps if step not in planned]:
        raise InputError(f"--agents: the runs have no step {unknown[0]}. Choose from: {str(planned)[1:-1]}.")
    return steps or [None]


def _stages(given: Sequence[str], flag: str = "--stage") -> list[int]:
    try:
        return TypeAdapter(list[Count]).validate_python([part for text in given for part in text.split(",")])
    except ValidationError as error:
        raise InputError(f"{flag}: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from error
