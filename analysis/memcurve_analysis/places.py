"""Each system's place on a figure: a rank that allows for ties, and its difference from the best."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from memcurve_analysis.comparison.changes import higher_is_better
from memcurve_analysis.intervals import Interval
from memcurve_analysis.measurements import ALL, join_pairs, split_pairs
from memcurve_analysis.results import Reading, Results, Series, Stage

RANK, BEHIND, LEAST = "rank", "difference_from_best", "least_difference"

Key = TypeVar("Key", bound=Hashable)


class Difference(NamedTuple):
    """A system's figure less the best one's."""

    value: float
    interval: Interval | None


@dataclass(frozen=True, slots=True)
class Place:
    """Where a system stands among those that are ranked."""

    rank: int
    """One more than the number of systems that are shown to be better."""
    tied: bool
    """Whether another system has the same rank."""
    behind: Difference | None
    """None for the best."""
    paired: bool
    """Whether it rests on differences question by question, and not only on each system's own interval."""

    @property
    def text(self) -> str:
        return f"{self.rank}{'=' * self.tied}"


def ranked_slice(metric: str, slice: str = ALL) -> str:
    """The `slice` of the rows that rank a metric's slice."""
    pairs = split_pairs(slice) or ({} if slice == ALL else {"questions": slice})
    return join_pairs({**pairs, "of": metric})


def places(results: Results, metric: str, stage: Stage, slice: str = ALL) -> dict[Series, Place]:
    """In rank order. Controls, systems without the figure, and all of a run that ranks nothing are left out."""
    if results.views.unranked(results):
        return {}
    readings = {one: results.reading(metric, one, stage, slice) for one in results.series if not one.control}
    readings = {one: reading for one, reading in readings.items() if reading.value is not None}
    sign = 1 if readings and higher_is_better(results.metrics[metric]) else -1
    order = sorted(readings, key=lambda one: -sign * (readings[one].value or 0))
    ranks = _ranks(order, lambda a, b: _apart(readings[a], readings[b], sign))
    found = {}
    for one in sorted(order, key=ranks.__getitem__):
        behind = Difference((readings[one].value or 0) - (readings[order[0]].value or 0), None)
        found[one] = Place(ranks[one], _tied(ranks, one), None if one == order[0] else behind, paired=False)
    return found


def least_difference(results: Results, stage: Stage, slice: str = ALL) -> float | None:
    """In recall: what the run would tell from its best system four times in five. None where it is not known."""
    of = ranked_slice(results.recall, slice)
    rows = (row for series in results.series for row in results.rows(LEAST, series, stage, of))
    return max((row.value for row in rows if row.value is not None), default=None)


def _apart(a: Reading, b: Reading, sign: int) -> bool:
    return bool(
        a.interval and b.interval and min(sign * end for end in a.interval) > max(sign * end for end in b.interval)
    )


def _ranks(keys: Collection[Key], beats: Callable[[Key, Key], bool]) -> dict[Key, int]:
    return {one: 1 + sum(beats(other, one) for other in keys) for one in keys}


def _tied(ranks: Mapping[Key, int], one: Key) -> bool:
    return list(ranks.values()).count(ranks[one]) > 1
