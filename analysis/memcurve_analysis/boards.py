"""What a suite puts on the leaderboard: its tables of scores, and the evidence behind them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from memcurve_analysis.results import Results, Series, Stage
from memcurve_analysis.samples import Sample
from memcurve_analysis.tables import Column, Table, TableCell


@dataclass(frozen=True, slots=True)
class Ranking:
    """A table of scores, which like runs share."""

    title: str
    lead: str
    columns: list[Column]
    overall: bool = False
    """Whether its first column orders the rows."""
    folded: bool = False
    by_reader: bool = False
    """Whether it scores a model's answers, so that only runs with the same one share it."""
    unranked: Collection[Column] = ()
    """Those in which no places are given."""
    topics: Mapping[Column, str] = field(default_factory=dict)
    """The topic of the cases that a column rests on."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """One thing that the lab tried on a system, and what came of it."""

    topic: str
    verdict: str
    title: str
    about: str
    checks: list[Table]
    """Their cells' details are quotations, one on each line."""
    log_title: str
    log: list[str]


def _figure(results: Results, table: Table, column: Column, series: Series, stage: Stage) -> TableCell:
    return table.figure(results.readings(column.metric, series, stage, column.slice), n=True)


@dataclass(frozen=True, slots=True)
class Board:
    """A suite's part of the leaderboard."""

    rankings: Callable[[Results], Iterable[Ranking]]
    costs: Mapping[str, str] = field(default_factory=dict)
    """The metrics beside each score, by title. Without any, they are taken from another run of the same system."""
    cell: Callable[[Results, Table, Column, Series, Stage], TableCell] = _figure
    cases: Callable[[Series, Sequence[Sample]], Iterable[Evidence]] = lambda *_: ()
    """From a cell's samples at one stage."""
    kinds: tuple[str, ...] = ()
    """Of the samples that those are made from. Without any, a score links to its run's report."""
