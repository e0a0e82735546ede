"""Whether a figure keeps to a rule. It passes only where that is shown, never for want of evidence."""

from dataclasses import dataclass
from typing import Literal

from memcurve_analysis.comparison.changes import ROUNDING, Change
from memcurve_analysis.comparison.judging import basis_of, higher_is_better
from memcurve_analysis.comparison.rules import Rule
from memcurve_analysis.formatting import format_value
from memcurve_analysis.intervals import Interval, repeats_interval

Result = Literal["pass", "fail", "cannot tell", "missing"]


@dataclass(frozen=True, slots=True)
class Check:
    """One rule at one stage. Any result but `pass` fails the gate."""

    rule: Rule
    change: Change
    result: Result
    reason: str


def check_rule(rule: Rule, change: Change) -> Check:
    if rule.kind == "level":
        return _check_level(rule, change)
    if change.a.value is None or change.difference is None:
        return Check(rule, change, "missing", change.reason)
    if change.interval is None:
        return Check(rule, change, "cannot tell", change.reason)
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


def _check_level(rule: Rule, change: Change) -> Check:
    """Reads B alone."""
    value, values, unit = change.b.value, change.b.values, change.metric.unit
    if value is None or change.doubt_of_b:
        return Check(rule, change, "missing" if value is None else "cannot tell", change.doubt_of_b)
    # A floor for quality is declared for these very questions, so their figure is exact.
    interval = (value, value)
    if basis_of(change.metric) != "questions":
        interval = change.metric.clip(repeats_interval(values) or (min(values), max(values)))
    seen = f"B has {format_value(value, unit)}"
    if interval[0] != interval[1]:
        seen += f" ({' to '.join(format_value(end, unit) for end in interval)})"
    return _against(rule, change, interval, rule.limit, seen)


def _against(rule: Rule, change: Change, interval: Interval, limit: float, seen: str) -> Check:
    excesses = [limit - end if higher_is_better(change.metric) else end - limit for end in interval]
    beyond = [excess > (-ROUNDING if rule.limit_fails else ROUNDING) for excess in excesses]
    if not any(beyond):
        return Check(rule, change, "pass", f"{seen}.")
    if all(beyond):
        return Check(rule, change, "fail", f"{seen}, which is beyond the limit.")
    more = "--queries" if basis_of(change.metric) == "questions" else "--repeats"
    remedy = f"Run both with more {more}, or widen the limit."
    return Check(rule, change, "cannot tell", f"{seen}, which may be on either side of the limit. {remedy}")
