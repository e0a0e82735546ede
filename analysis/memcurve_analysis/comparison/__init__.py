"""Comparing two systems, or two runs of one: B against the baseline A."""

from collections.abc import Sequence
from dataclasses import dataclass

from memcurve_analysis.comparison.changes import Change, comparable_metrics, find_change
from memcurve_analysis.comparison.gate import Rule, RuleCheck, check_rule, for_each_slice
from memcurve_analysis.comparison.protocol import WORLD_VERSION, Difference, machine_differences, protocol_differences
from memcurve_analysis.comparison.sides import ComparisonError, Side, split_name
from memcurve_analysis.measurements import PANEL, split_pairs


@dataclass(frozen=True, slots=True)
class Comparison:
    """Each figure that either side has, and each rule at each stage."""

    a: Side
    b: Side
    machine_differences: list[Difference]
    changes: list[Change]
    checks: list[RuleCheck]


def compare(a: Side, b: Side, rules: Sequence[Rule] = (), stages: Sequence[int] = ()) -> Comparison:
    """At every stage, unless some are named. Unlike protocols are refused."""
    if unlike := protocol_differences(a.manifest, b.manifest):
        listed = "".join(f"\n  {difference}" for difference in unlike)
        remedy = "Run both from one plan, and change only the system."
        if unlike[0].what == WORLD_VERSION:
            remedy = "Each version has other events and questions. Measure the older run's plan again."
        raise ComparisonError(
            f"Runs {a.manifest.run} (A) and {b.manifest.run} (B) followed unlike protocols:{listed}\n{remedy}"
        )
    known = [record.stage for record in a.manifest.workload.stages]
    if unknown := [stage for stage in stages if stage not in known]:
        raise ComparisonError(f"--stage: the runs have no stage {unknown[0]}. Choose from: {str(known)[1:-1]}.")
    metrics = comparable_metrics(a.manifest.plan["k"], a.manifest.plan["suite"])
    sliced, by_slice = sorted(a.sliced() | b.sliced()), a.scoring.compared_by_slice
    rules, scores = list(for_each_slice(rules, sliced, by_slice)), main_scores(a)
    metrics |= {
        name: metric
        for own, metric in metrics.items()
        for name in sliced
        if split_name(name)[0] == own and (metric in by_slice or (own in scores and (is_class(name) or is_panel(name))))
    }
    metrics |= {rule.name: rule.metric for rule in rules}
    changes, checks = list[Change](), list[RuleCheck]()
    for stage in sorted(set(stages)) or known:
        found = {name: find_change(a, b, stage, name, metric) for name, metric in metrics.items()}
        changes += [change for change in found.values() if (change.a.value, change.b.value) != (None, None)]
        due = (rule for rule in rules if not (a.lacks_slice(rule.name, stage) and b.lacks_slice(rule.name, stage)))
        checks += [check_rule(rule, found[rule.name]) for rule in due]
    # A rule whose slice is at none of the chosen stages must not pass unchecked.
    checks += [check_rule(rule, found[rule.name]) for rule in rules if all(one.rule != rule for one in checks)]
    return Comparison(a, b, machine_differences(a, b), changes, checks)


def main_scores(side: Side) -> tuple[str, ...]:
    """The metrics that are also given by class and on the panel, with their questions won and lost."""
    in_context = [name for name in side.scoring.headlines if name == "answer_in_context"]
    return f"recall@{side.manifest.plan['k']}", *in_context, "answer_accuracy"


def is_class(name: str) -> bool:
    return split_pairs(split_name(name)[1]).keys() == {"class"}


def is_panel(name: str) -> bool:
    return split_name(name)[1] == PANEL
