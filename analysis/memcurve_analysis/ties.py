"""Telling systems apart by their scores on the same questions: ranks with ties, and the least difference to be told."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb, sqrt
from statistics import fmean
from typing import NamedTuple, TypeVar

import numpy as np

from memcurve_analysis.intervals import Interval, all_alike, critical_t, standard_error

Key = TypeVar("Key", bound=Hashable)

PAIRED_DEVIATION = 0.45
"""Of one question's recall, keywords less vectors, on pooled real conversations: 0.41 to 0.45 by size."""
_LEVEL, _POWER = 0.05, 0.8
_DIGITS = 12


class Score(NamedTuple):
    """What one question earned, as a share. The mean over the questions is the figure."""

    value: float
    cluster: Hashable


QuestionScores = Mapping[Hashable, Score]
"""Under keys that are the same for every system."""


class LazyScores(QuestionScores):
    """Made when first read: a stage has hundreds of figures with scores, and only a few are ever paired."""

    def __init__(self, keys: Sequence[Hashable], values: Sequence[float], clusters: Sequence[Hashable]) -> None:
        self._keys, self._values, self._clusters = keys, values, clusters

    @cached_property
    def _scores(self) -> dict[Hashable, Score]:
        return dict(zip(self._keys, map(Score, self._values, self._clusters), strict=True))

    def __getitem__(self, key: Hashable) -> Score:
        return self._scores[key]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._keys)


class Difference(NamedTuple):
    """One system's figure less another's."""

    value: float
    interval: Interval | None = None
    n: int = 0
    """The questions that were paired."""
    least: float | None = None
    """A true difference that would be told at least four times in five. A smaller one may be told too."""

    def __neg__(self) -> "Difference":
        ends = self.interval
        return self._replace(value=0 - self.value, interval=ends and (0 - ends[1], 0 - ends[0]))


@dataclass(frozen=True, slots=True)
class Place:
    """Where a system stands among those that are ranked."""

    rank: int
    """One more than the number of systems that are shown to be better."""
    tied: bool
    """Whether another system has the same rank."""
    behind: Difference | None
    """Its figure less the best one's. None for the best."""
    paired: bool
    """Whether it rests on differences question by question, and not only on each system's own interval."""

    @property
    def text(self) -> str:
        return f"{self.rank}{'=' * self.tied}"


def weighted_scores(values: Sequence[float], weights: Sequence[float], clusters: Sequence[Hashable]) -> QuestionScores:
    """For a weighted mean. A question is known by its cluster and its place in it."""
    scale, seen, scores = len(weights) / sum(weights), Counter[Hashable](), dict[Hashable, Score]()
    for value, weight, cluster in zip(values, weights, clusters, strict=True):
        scores[cluster, seen[cluster]] = Score(value * weight * scale, cluster)
        seen[cluster] += 1
    return scores


def blended(parts: Sequence[QuestionScores], weights: Sequence[float] | None = None) -> QuestionScores:
    """Those of a weighted mean of figures, such as a score of several parts, or one figure's repeats."""
    weights, totals = weights or [1] * len(parts), defaultdict[Hashable, float](float)
    clusters = {key: score.cluster for part in parts for key, score in part.items()}
    for part, weight in zip(parts, weights, strict=True):
        scale = weight / sum(weights) * len(clusters) / max(len(part), 1)
        for key, score in part.items():
            totals[key] += score.value * scale
    return {key: Score(totals[key], cluster) for key, cluster in clusters.items()}


def paired_places(scores: Mapping[Key, QuestionScores]) -> dict[Key, Place]:
    """In rank order. Higher is better, and of equal systems the first counts as the best.

    The intervals of all pairs hold together, so they hold whichever system turns out best.
    """
    order = sorted(scores, key=lambda one: -round(fmean(score.value for score in scores[one].values()), _DIGITS))
    gaps = {(a, b): _difference(scores[a], scores[b], comb(len(order), 2)) for a, b in combinations(order, 2)}
    gaps |= {(b, a): -gap for (a, b), gap in gaps.items()}
    return placed(order, lambda a, b: gaps[a, b], paired=True)


def placed(order: Sequence[Key], difference: Callable[[Key, Key], Difference], *, paired: bool) -> dict[Key, Place]:
    """`order` has the best figure first, and a `difference` above zero favours the first of its two systems."""
    ahead: dict[Key, set[Key]] = {}
    for one in order:
        better = [other for other in ahead if (ends := difference(other, one).interval) and ends[0] > 0]
        ahead[one] = set(better).union(*(ahead[other] for other in better))
    sharing = Counter(map(len, ahead.values()))
    return {
        one: Place(
            len(ahead[one]) + 1,
            sharing[len(ahead[one])] > 1,
            None if one == order[0] else difference(one, order[0]),
            paired,
        )
        for one in sorted(order, key=lambda one: len(ahead[one]))
    }


def planned_least_difference(clusters: Sequence[Hashable], systems: int) -> float | None:
    """In recall, before a run, from the cluster of each question with gold. None with too few clusters."""
    if (spread := standard_error([0.0] * len(clusters), clusters)) is None:
        return None
    return _least(PAIRED_DEVIATION / sqrt(len(clusters)), spread[1], len(clusters), max(comb(systems, 2), 1))


def _difference(a: QuestionScores, b: QuestionScores, comparisons: int) -> Difference:
    """On the questions that both have. Bonferroni's level for so many comparisons."""
    keys = [key for key in a if key in b]
    values = [a[key].value - b[key].value for key in keys]
    mean, count = fmean(values or [0]), len(keys)
    if (spread := standard_error(values, [a[key].cluster for key in keys])) is None:
        return Difference(mean, n=count)
    (error, freedom), level = spread, _LEVEL / comparisons
    if error:
        # A few clusters can agree by chance, and a few questions move the mean in steps. Either would part equals.
        error = max(error, float(np.std(values, ddof=1)) / sqrt(count))
        margin = critical_t(freedom, level) * error + 0.5 / count
        interval = max(mean - margin, -1.0), min(mean + margin, 1.0)
    else:
        interval = all_alike(mean, count, least=-1, level=level)
    return Difference(mean, interval, count, _least(error, freedom, count, comparisons))


def _least(error: float, freedom: float, count: int, comparisons: int) -> float:
    from scipy.special import chdtri, stdtrit  # Slow to import.

    errors = critical_t(freedom, _LEVEL / comparisons) + float(stdtrit(freedom, _POWER))
    # The standard error is an estimate, so its upper 80% bound stands for it (Browne, 1995).
    errors *= sqrt(freedom / float(chdtri(freedom, _POWER)))
    # Systems that differ by d disagree on a share d of the questions at least, however alike these two were.
    return min(max(errors * error, errors**2 / count) + 0.5 / count, 1.0)
