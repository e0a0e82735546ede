"""Scenarios give scores by category or level, and loads by mix. They are compared as `metric[slice]`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from memcurve_analysis.comparison.rules import Rule
from memcurve_analysis.comparison.sides import ComparisonError, Side
from memcurve_analysis.metric import Metric
from memcurve_suites.common.scenarios.metrics import is_pass_rate
from memcurve_suites.load.metrics import LOAD_METRICS


def sliced_metrics(a: Side, b: Side, metrics: Mapping[str, Metric]) -> dict[str, Metric]:
    """Each slice of a score that either side has."""
    scores = {
        name: metric for name, metric in metrics.items() if metric.family == "scenarios" or metric in LOAD_METRICS
    }
    return {one: metric for name, metric in scores.items() for one in sorted(a.sliced(name) | b.sliced(name))}


def for_each_slice(rules: Sequence[Rule], sliced: Mapping[str, Metric]) -> Iterator[Rule]:
    """A pass rate or a load has no figure over all slices, so a rule that names none holds for each."""
    for rule in rules:
        own = [name for name in sliced if name.partition("[")[0] == rule.metric.name]
        if "[" in rule.name and own and rule.name not in own:
            raise ComparisonError(
                f"--fail-on {rule.text!r}: the runs have no such slice. Choose from: {', '.join(own)}."
            )
        if "[" not in rule.name and own and (is_pass_rate(rule.metric) or rule.metric in LOAD_METRICS):
            yield from (replace(rule, name=name, text=rule.text.replace(rule.name, name, 1)) for name in own)
        else:
            yield rule
