"""What lies behind a run's scores: each question, scenario or trial that a system was given, and what came of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from memcurve_analysis.results import Axis, Stage
from memcurve_analysis.tables import Tone

Outcome = Literal["error", "failed", "partly", "passed", "unscored"]
"""The first three count against a system."""


class Verdict(NamedTuple):
    """How a case came out."""

    outcome: Outcome
    words: str


class Quote(NamedTuple):
    """One text of a case."""

    text: str
    label: str = ""
    """Before it, such as a rank."""
    tone: Tone = ""
    source: str = ""
    """Who said it."""
    detail: str = ""


class Part(NamedTuple):
    """Quotations under one heading, in the order in which they came."""

    title: str
    quotes: Sequence[Quote]
    failed: bool = False
    """Whether it is a step at which the case went wrong."""


@dataclass(frozen=True, slots=True)
class Basis:
    """One way of scoring the cases."""

    title: str
    metric: str = ""
    """That of the figure which the verdicts add up to, if there is one."""
    passed: str = "Passed"
    failed: str = "Failed"
    along: tuple[Axis, int] | None = None
    """The point of a stage at which that figure stands, such as a budget."""


class Case(NamedTuple):
    """One thing that the lab tried on a system."""

    name: str
    """With the title, it is the same for every system and size."""
    title: str
    group: str
    """Its class or category."""
    slice: str
    """That of its group's figures."""
    cell: int
    stage: Stage
    verdicts: Sequence[Verdict | None]
    """For each basis. None where that does not apply to it."""
    parts: Callable[[], Iterable[Part]]
    """Called only if a page has room to quote it."""
    counts: Literal["everywhere", "in its group", "nowhere"] = "everywhere"
    """One that counts nowhere was asked only to follow it as the history grows."""


@dataclass(frozen=True, slots=True)
class Cases:
    """Those of a run."""

    noun: str
    """As in `question`. An s makes its plural."""
    group_noun: str
    bases: Sequence[Basis]
    """The first is that of the run's ranking."""
    kinds: Sequence[str]
    """Of the samples that hold them in full."""
    each: Callable[[], Iterable[Case]]
    """Reads them one at a time, since a run's samples may not fit in memory."""
    groups: Mapping[str, str] | None = None
    """For a metric that rests on one group alone, that group's slice."""
