"""Figures, and the keys that tell them apart."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from memcurve_analysis.facts import NO_FACTS, Facts, split_flags

Outcome = Literal["ok", "unsupported", "not_measurable", "error", "timeout", "stopped"]
FigureSource = Literal["measured", "reported"]

ALL = "all"
CUTOFF_PARAM = "k"
"""In `params`, marks a context figure at a cut-off below the plan's k. No system may have a parameter of this name."""
BUDGET_PARAM = "budget"
"""In `params`, the tokens of evidence at which a figure of the budget suite was taken."""


def join_pairs(pairs: Mapping[str, object]) -> str:
    """The `params` and `slice` spelling: sorted `key=value` joined by `;`."""
    return ";".join(f"{key}={escape_pair_text(pairs[key])}" for key in sorted(pairs))


def split_pairs(text: str) -> dict[str, str]:
    """The pairs of a `params` or `slice`; none for `all`."""
    pairs = (pair.partition("=") for pair in text.split(";") if "=" in pair)
    return {key: value.replace("%3B", ";").replace("%25", "%") for key, _, value in pairs}


def without_cutoff(params: str) -> str:
    """A row's `params` at the plan's own k."""
    return join_pairs({key: value for key, value in split_pairs(params).items() if key != CUTOFF_PARAM})


def escape_pair_text(value: object) -> str:
    """A value as it stands in a pair. Users name their own classes, so `;` has to be escaped."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text.replace("%", "%25").replace(";", "%3B")


@dataclass(frozen=True, slots=True, kw_only=True)
class Measurement:
    """A row of measurements.csv, with the fields in the order of its columns."""

    run: str
    suite: str
    workload: str
    system: str
    params: str
    repeat: int | None
    """From 1; None across repeats."""
    stage: int | None
    agents: int
    slice: str
    metric: str
    source: FigureSource
    events: int
    value: float | None
    """None, with the reason in `note`, unless the outcome is `ok`."""
    low: float | None = None
    high: float | None = None
    unit: str
    n: int
    outcome: Outcome
    note: str = ""
    """For people. What code needs to know is in `facts`."""
    facts: Facts = NO_FACTS

    @classmethod
    def of_columns(cls, columns: Mapping[str, Any]) -> Self:
        facts = {name: columns[name] for name in FACT_COLUMNS}
        facts["flags"] = split_flags(facts["flags"])
        return cls(**{name: columns[name] for name in FIRST_COLUMNS}, facts=Facts(**facts))

    def columns(self) -> dict[str, Any]:
        """Flat, as in measurements.csv and the database."""
        return {name: getattr(self, name) for name in FIRST_COLUMNS} | self.facts.columns()


FIRST_COLUMNS = [field.name for field in fields(Measurement) if field.name != "facts"]
FACT_COLUMNS = [field.name for field in fields(Facts)]
COLUMNS = [*FIRST_COLUMNS, *FACT_COLUMNS]
