"""The rules of `--fail-on`, and whether a figure keeps to one.

It passes only where that is shown, never for want of evidence.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Literal

from memcurve_analysis.comparison.changes import (
    ROUNDING,
    Change,
    basis_of,
    comparable_metrics,
    higher_is_better,
    is_only_sliced,
)
from memcurve_analysis.comparison.sides import ComparisonError, sliced_name, split_name
from memcurve_analysis.formatting import format_value
from memcurve_analysis.intervals import Interval, repeats_interval
from memcurve_analysis.measurements import ALL
from memcurve_analysis.metric import Metric

Result = Literal["pass", "fail", "cannot tell", "missing"]


_RULE = re.compile(
    r"(?P<name>[\w@]+)(\[(?P<slice>.+)\])?\s*(?P<operator>:|[<>]=?)\s*(?P<sign>[+-]?)"
    r"(?P<number>(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?)\s*(?P<unit>%|[a-z]*)",
    re.IGNORECASE | re.ASCII,
)
_BYTES = {"b": 1.0} | {
    f"{prefix}{binary}b": float(base**power)
    for power, prefix in enumerate("kmgt", 1)
    for binary, base in (("", 1000), ("i", 1024))
}
_UNITS = {"bytes": _BYTES, "ms": {"ms": 1.0, "s": 1000.0}, "s": {"ms": 0.001, "s": 1.0}}
_FRACTIONS = ("share", "score")


@dataclass(frozen=True, slots=True)
class Rule:
    """How bad a figure may get."""

    text: str
    name: str
    metric: Metric
    kind: Literal["change", "relative change", "level"]
    limit: float
    """B's worst value, or its worst change from A: in the metric's unit, or as a share of A."""
    limit_fails: bool = False
    """Whether the limit itself is too bad, as with `<=`."""


@dataclass(frozen=True, slots=True)
class RuleCheck:
    """One rule at one stage. Any result but `pass` fails the gate."""

    rule: Rule
    change: Change
    result: Result
    reason: str


def parse_rules(given: Iterable[str], k: int, suite: str) -> list[Rule]:
    """Each text may hold several, with commas between."""
    texts: list[str] = []
    for part in (part for text in given for part in text.split(",")):
        # A class's name may hold a comma.
        within = bool(texts) and texts[-1].count("[") > texts[-1].count("]")
        texts.append(f"{texts.pop()},{part}" if within else part)
    return [_parse(text, k, suite) for text in dict.fromkeys(map(str.strip, texts))]


def _parse(text: str, k: int, suite: str) -> Rule:
    if not (match := _RULE.fullmatch(text)):
        raise _error(
            text, "this is no rule. Write one such as recall@10:-0.02, retrieve_ms_p95:+20% or 'recall@10<0.8'"
        )
    name, operator, sign, unit = match["name"], match["operator"], match["sign"], match["unit"].lower()
    metric = _metric(text, name, k, suite)
    name = sliced_name(name, match["slice"] or ALL)
    worse, beyond = ("-", "<") if higher_is_better(metric) else ("+", ">")
    relative = operator == ":" and unit == "%"
    amount = float(match["number"]) * (0.01 if relative else _unit_size(text, metric, unit))
    # Such a rule would let every regression through.
    backwards = f"a rule says what fails, and this one would fail a better {name}. Write {name}"
    if operator != ":":
        if operator[0] != beyond:
            raise _error(text, f"{backwards}{beyond}{sign}{match['number']}{match['unit']}")
        return Rule(text, name, metric, "level", -amount if sign == "-" else amount, operator.endswith("="))
    if amount and sign not in ("", worse):
        raise _error(text, f"{backwards}:{worse}{match['number']}{match['unit']}")
    if amount > 1 and (worse == "-" if relative else metric.unit in _FRACTIONS):
        raise _error(text, f"{name} cannot change so much, so nothing would fail. Write {name}:{worse}2% or the like")
    return Rule(text, name, metric, "relative change" if relative else "change", amount if worse == "+" else -amount)


def _metric(text: str, name: str, k: int, suite: str) -> Metric:
    # A cut-off that the run did not ask for is a figure that is missing, and no slip of the pen.
    cutoff = re.fullmatch(r"\w+@([1-9]\d{0,8})", name)
    if metric := comparable_metrics(int(cutoff[1]) if cutoff else k, suite).get(name):
        return metric
    known = comparable_metrics(k, suite)
    close = get_close_matches(name.lower(), known, n=3)
    remedy = f"Did you mean {' or '.join(close)}? Use" if close else "Use"
    raise _error(
        text, f"there is no metric {name!r} at a stage. {remedy} a name from the metric column of measurements.csv"
    )


def _unit_size(text: str, metric: Metric, unit: str) -> float:
    sizes = {"%": 0.01} if metric.unit in _FRACTIONS else _UNITS.get(metric.unit.partition("/")[0], {})
    if unit and unit not in sizes:
        raise _error(
            text, f"this metric is in {metric.unit}. Write a plain number{''.join(f', or {u}' for u in sizes)}"
        )
    return sizes.get(unit, 1)


def _error(text: str, cause: str) -> ComparisonError:
    return ComparisonError(f"--fail-on {text!r}: {cause}.")


def for_each_slice(rules: Sequence[Rule], sliced: Sequence[str], by_slice: Collection[Metric]) -> Iterator[Rule]:
    """A pass rate or a load has no figure over all slices, so a rule that names none holds for each."""
    for rule in rules:
        metric, slice = split_name(rule.name)
        own = [name for name in sliced if split_name(name)[0] == metric]
        if slice != ALL and rule.name not in own and (own or rule.metric not in by_slice):
            remedy = f"Choose from: {', '.join(own)}" if own else f"Remove [{slice}]"
            raise _error(rule.text, f"the runs have no such slice. {remedy}")
        if slice == ALL and own and rule.metric in by_slice and is_only_sliced(rule.metric):
            yield from (replace(rule, name=name, text=rule.text.replace(rule.name, name, 1)) for name in own)
        else:
            yield rule


def check_rule(rule: Rule, change: Change) -> RuleCheck:
    if rule.kind == "level":
        return _check_level(rule, change)
    if change.a.value is None or change.difference is None:
        return RuleCheck(rule, change, "missing", change.reason)
    if change.interval is None:
        return RuleCheck(rule, change, "cannot tell", change.reason)
    limit = rule.limit * abs(change.a.value) if rule.kind == "relative change" else rule.limit
    seen = f"B changed by {format_change(change, change.difference, relative=rule.kind != 'change')}"
    if change.interval[0] != change.interval[1]:
        ends = (format_change(change, end, relative=rule.kind != "change") for end in change.interval)
        seen += f" ({' to '.join(ends)})"
    return _against(rule, change, change.interval, limit, seen)


def format_change(change: Change, amount: float, *, relative: bool) -> str:
    """With its sign. As a share of A only where A is not zero."""
    if relative and change.a.value:
        return f"{amount / abs(change.a.value):+.1%}"
    return f"{'-' if amount < 0 else '+'}{format_value(abs(amount), change.metric.unit)}"


def _check_level(rule: Rule, change: Change) -> RuleCheck:
    """Reads B alone."""
    value, values, unit = change.b.value, change.b.values, change.metric.unit
    if value is None or change.doubt_of_b:
        return RuleCheck(rule, change, "missing" if value is None else "cannot tell", change.doubt_of_b)
    # A floor for quality is declared for these very questions, so their figure is exact.
    interval = (value, value)
    if basis_of(change.metric) != "questions":
        interval = change.metric.clip(repeats_interval(values) or (min(values), max(values)))
    seen = f"B has {format_value(value, unit)}"
    if interval[0] != interval[1]:
        seen += f" ({' to '.join(format_value(end, unit) for end in interval)})"
    return _against(rule, change, interval, rule.limit, seen)


def _against(rule: Rule, change: Change, interval: Interval, limit: float, seen: str) -> RuleCheck:
    excesses = [limit - end if higher_is_better(change.metric) else end - limit for end in interval]
    beyond = [excess > (-ROUNDING if rule.limit_fails else ROUNDING) for excess in excesses]
    if not any(beyond):
        return RuleCheck(rule, change, "pass", f"{seen}.")
    if all(beyond):
        return RuleCheck(rule, change, "fail", f"{seen}, which is beyond the limit.")
    more = "--queries" if basis_of(change.metric) == "questions" else "--repeats"
    remedy = f"Run both with more {more}, or widen the limit."
    return RuleCheck(rule, change, "cannot tell", f"{seen}, which may be on either side of the limit. {remedy}")
