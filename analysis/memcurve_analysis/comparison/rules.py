"""The rules of `--fail-on`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from memcurve_analysis.catalogue import SCALING
from memcurve_analysis.comparison.judging import comparable_metrics, higher_is_better
from memcurve_analysis.comparison.sides import ComparisonError
from memcurve_analysis.metric import Metric

_RULE = re.compile(
    r"(?P<name>[\w@]+)(?P<slice>\[[\w.=;-]+\])?\s*(?P<operator>:|[<>]=?)\s*(?P<sign>[+-]?)"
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


def parse_rules(given: Iterable[str], k: int, suite: str = SCALING) -> list[Rule]:
    """Each text may hold several, with commas between."""
    return [
        _parse(text, k, suite) for text in dict.fromkeys(part.strip() for texts in given for part in texts.split(","))
    ]


def _parse(text: str, k: int, suite: str) -> Rule:
    if not (match := _RULE.fullmatch(text)):
        raise _error(
            text, "this is no rule. Write one such as recall@10:-0.02, retrieve_ms_p95:+20% or 'recall@10<0.8'"
        )
    name, operator, sign, unit = match["name"], match["operator"], match["sign"], match["unit"].lower()
    metric = _metric(text, name, k, suite)
    if match["slice"] and metric.family != "scenarios" and suite != "load":
        raise _error(text, f"only the scores of scenarios and loads are compared by slice. Remove {match['slice']}")
    name += match["slice"] or ""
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
