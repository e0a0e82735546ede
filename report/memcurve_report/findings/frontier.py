"""Who is not beaten on both recall and a cost, at each size, and where the order changes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Literal

from memcurve_analysis.results import Reading, Series, Stage
from memcurve_report.findings.cohorts import Cohort
from memcurve_report.findings.entrants import amount, capped, direction

Certainty = Literal["real", "noise", "untested"]
"""Beyond the intervals, within them, or without any."""


@dataclass(frozen=True, slots=True)
class Point:
    """One system at one size."""

    recall: Reading
    cost: Reading

    @property
    def series(self) -> Series:
        return self.recall.series

    def beats(self, other: "Point") -> bool:
        gains = amount(self.recall) - amount(other.recall), amount(other.cost) - amount(self.cost)
        return min(gains) >= 0 and max(gains) > 0


@dataclass(frozen=True, slots=True)
class Overtaking:
    """One system was behind another at one size, and ahead of it at the next."""

    before: Stage
    after: Stage
    winner: Series
    loser: Series
    in_recall: bool
    """Otherwise in the cost."""
    certainty: Certainty


def points_by_stage(cohort: Cohort, metric: str) -> dict[Stage, list[Point]]:
    """Of the ranked systems that find more than chance, from the cheapest. To keep nothing is no way to be cheap."""
    placed = {stage: _useful(cohort, _points(cohort, metric, stage).values()) for stage in cohort.stages}
    return {stage: points for stage, points in placed.items() if points}


def _points(cohort: Cohort, metric: str, stage: Stage) -> dict[Series, Point]:
    recalls = {one.series: one for one in cohort.figures(cohort.recall, stage)}
    costs = (cost for cost in cohort.figures(metric, stage) if cost.series in recalls and not capped(cost))
    return {cost.series: Point(recalls[cost.series], cost) for cost in costs}


def _useful(cohort: Cohort, points: Iterable[Point]) -> list[Point]:
    return [point for point in points if cohort.beats_chance(point.recall)]


def unbeaten(points: Sequence[Point]) -> list[Point]:
    return [point for point in points if not any(other.beats(point) for other in points)]


def beaten_by(point: Point, points: Sequence[Point]) -> tuple[Point, Certainty] | None:
    """The one that beats it most surely. That is real only if both of its leads lie beyond the intervals."""
    rivals = [
        (other, _certainty(direction(point.recall, other.recall), direction(point.cost, other.cost)))
        for other in points
        if other.beats(point)
    ]
    return max(rivals, key=lambda rival: (rival[1] == "real", amount(rival[0].recall)), default=None)


def overtakings(cohort: Cohort, metric: str) -> Iterator[Overtaking]:
    """Among those on the frontier at either of two neighbouring sizes.

    One that stopped has changed no order, but one whose recall sank to chance has.
    """
    for before, after in pairwise(points_by_stage(cohort, metric)):
        early, late = (_points(cohort, metric, stage) for stage in (before, after))
        both = [series for series in late if series in early]
        front = {one.series for at in (early, late) for one in unbeaten(_useful(cohort, map(at.__getitem__, both)))}
        for a, b in combinations((series for series in both if series in front), 2):
            for in_recall in (True, False):
                pairs = [
                    (at[a].recall, at[b].recall) if in_recall else (at[b].cost, at[a].cost) for at in (early, late)
                ]
                leads = [amount(ours) - amount(theirs) for ours, theirs in pairs]
                if leads[0] * leads[1] < 0:
                    winner, loser = (a, b) if leads[1] > 0 else (b, a)
                    certainty = _certainty(*(direction(*pair) for pair in pairs))
                    yield Overtaking(before, after, winner, loser, in_recall, certainty)


def _certainty(*directions: int | None) -> Certainty:
    return "noise" if 0 in directions else "untested" if None in directions else "real"
