"""Comparing runs: choosing the systems to set side by side, and showing what was found."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from rich.console import Console

from memcurve.bundles.records import Configuration, configurations, open_record, spelled
from memcurve.errors import InputError, read_flag, suggest
from memcurve_analysis.comparison import compare
from memcurve_analysis.comparison.gate import parse_rules
from memcurve_analysis.comparison.sides import ComparisonError, Side, steps_of
from memcurve_analysis.formatting import series_label
from memcurve_analysis.measurements import join_pairs, split_pairs
from memcurve_analysis.quantities import parse_count
from memcurve_analysis.suites import find_suite
from memcurve_report.comparisons import ComparisonSet, print_tables, render_json, render_markdown
from memcurve_report.markup import one_line
from memcurve_results.record import RunRecord

_FORMATS = ("table", "markdown", "md", "json")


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
) -> ComparisonSet:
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
    return ComparisonSet(comparisons, bool(rules), only_in_a, only_in_b)


def print_comparisons(compared: ComparisonSet, console: Console, format: str, *, every_metric: bool) -> None:
    if format not in _FORMATS:
        raise InputError(f"--format: there is no format {format!r}. {suggest(format, _FORMATS)}")
    if format == "table":
        print_tables(compared, console, every_metric=every_metric)
    else:
        print(render_json(compared) if format == "json" else render_markdown(compared, every_metric=every_metric))


def _at(system: Configuration, place: Mapping[str, object]) -> Configuration:
    return system[0], join_pairs({**split_pairs(system[1]), **place})


def _split(text: str) -> tuple[str, str]:
    """A folder's name may hold colons, and so may a system's params."""
    ends = [place for place, char in enumerate(text) if char == ":"] + [len(text)]
    end = next((end for end in reversed(ends) if end and Path(text[:end]).exists()), ends[0])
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
    return [read_flag(flag, parse_count, part) for text in given for part in text.split(",")]
