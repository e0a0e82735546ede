"""Figures, the keys that tell them apart, and the facts that code may know of them. No code reads a note."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

LOWER_BOUND = "at the limit, so this is a lower bound"
"""Ends a note's remark on calls that were cut off."""

ERRORS = "some had an error"
UNSUPPORTED = "some are unsupported"
LEFT_OUT = "some were not measurable"
"""Flags of a share of checks. The first two count against it."""

REUSED = "histories are reused"
"""A flag of sizes that were measured with agents whose histories repeat."""

_AT_ONCE = "calls at once: "

Outcome = Literal["ok", "unsupported", "not_measurable", "error", "timeout", "stopped"]
FigureSource = Literal["measured", "reported"]

ALL = "all"
PANEL = "panel"
"""The slice of the first stage's questions, where every stage asks them."""
CUTOFF_PARAM = "k"
"""In `params`, marks a context figure at a cut-off below the plan's k. No system may have a parameter of this name."""
BUDGET_PARAM = "budget"
"""In `params`, the tokens of evidence at which a figure of the budget suite was taken."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Facts:
    """The last columns of measurements.csv."""

    lower_bound: bool = False
    """The true value may be any higher."""
    noisy: bool = False
    """Other work disturbed the machine while it was measured."""
    scripted: bool = False
    """It rests on the scripted model, a stand-in."""
    missing_repeats: int = 0
    """In a row across repeats, how many gave no figure."""
    law: str = ""
    """In a `growth` row, the law that the curve follows. Empty where the fit cannot tell."""
    flags: tuple[str, ...] = ()
    """Facts of one family of metrics, such as `not linear`. Each is a few fixed words, with no `;`."""

    @property
    def concurrency(self) -> int:
        """For a model's time, the most calls that were at the model while it was taken."""
        return max((int(flag.removeprefix(_AT_ONCE)) for flag in self.flags if flag.startswith(_AT_ONCE)), default=1)

    def columns(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"flags": ";".join(self.flags)}

    def __or__(self, other: "Facts") -> "Facts":
        """Those of a figure that rests on both."""
        if other == NO_FACTS:
            return self
        return Facts(
            lower_bound=self.lower_bound or other.lower_bound,
            noisy=self.noisy or other.noisy,
            scripted=self.scripted or other.scripted,
            missing_repeats=max(self.missing_repeats, other.missing_repeats),
            law=self.law or other.law,
            flags=tuple(sorted({*self.flags, *other.flags})),
        )


NO_FACTS = Facts()


def flagged(*flags: str) -> Facts:
    """Empty flags are left out."""
    return Facts(flags=tuple(sorted(set(filter(None, flags)))))


def at_once(calls: int) -> Facts:
    """What `Facts.concurrency` reads."""
    return flagged(f"{_AT_ONCE}{calls}")


def split_flags(column: str) -> tuple[str, ...]:
    return tuple(filter(None, column.split(";")))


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
