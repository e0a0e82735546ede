"""95% intervals: for a mean over questions that come in clusters, and for a mean over fresh repeats."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import fsum, sqrt
from statistics import NormalDist, fmean, stdev

import numpy as np
from numpy.typing import NDArray

from memcurve_analysis.reading.samples import AnswerSample
from memcurve_analysis.samples import QuerySample

Interval = tuple[float, float]

CLUSTERS_NEEDED = 5

_REPEATS_NEEDED = 3
_ROUNDING = 1e-12


def clusters_of(queries: Sequence[QuerySample | AnswerSample]) -> list[Hashable]:
    """For each question, what it is not independent of: its history or, where all share one, its entity."""
    if len({query.history for query in queries}) > 1:
        return [query.history for query in queries]
    return [query.entity or ("question", query.question_id) for query in queries]


def mean_interval(values: Sequence[float], clusters: Sequence[Hashable]) -> Interval | None:
    """For a mean of paired differences between scores. None with too few clusters."""
    if (spread := standard_error(values, clusters)) is None:
        return None
    error, critical, mean = spread[0], critical_t(spread[1]), fmean(values)
    return (mean - critical * error, mean + critical * error) if error else all_alike(mean, len(values), least=-1)


def share_interval(scores: Sequence[float], clusters: Sequence[Hashable]) -> Interval | None:
    """For a mean of scores from 0 to 1: Wilson's interval at the effective sample size. None with too few clusters."""
    if (spread := standard_error(scores, clusters)) is None:
        return None
    error, critical, mean = spread[0], critical_t(spread[1]), fmean(scores)
    if not error:
        return all_alike(mean, len(scores), least=0)
    pull = (critical * error) ** 2 / (mean * (1 - mean))
    middle = (mean + pull / 2) / (1 + pull)
    margin = sqrt((critical * error) ** 2 + pull**2 / 4) / (1 + pull)
    return max(middle - margin, 0.0), min(middle + margin, 1.0)


def repeats_interval(values: Sequence[float]) -> Interval | None:
    """Student's interval for the mean of one value from each fresh repeat. None with too few."""
    if len(values) < _REPEATS_NEEDED:
        return None
    margin = critical_t(len(values) - 1) * stdev(values) / sqrt(len(values))
    return fmean(values) - margin, fmean(values) + margin


def critical_t(degrees_of_freedom: float, level: float = 0.05) -> float:
    """How many standard errors an interval reaches to each side, if it may miss so often."""
    from scipy.special import stdtrit  # Slow to import.

    return float(stdtrit(degrees_of_freedom, 1 - level / 2))


def all_alike(mean: float, count: int, *, least: float, level: float = 0.05) -> Interval:
    """A share of such questions could score anything from `least` to 1, and go unseen."""
    squared = NormalDist().inv_cdf(1 - level / 2) ** 2
    unseen = squared / (count + squared)
    return mean - unseen * (mean - least), mean + unseen * (1 - mean)


def standard_error(values: Sequence[float], clusters: Sequence[Hashable]) -> tuple[float, float] | None:
    """Of the mean, with its degrees of freedom: Bell and McCaffrey's for few, unequal clusters. None with too few."""
    members = defaultdict[Hashable, list[float]](list)
    for value, cluster in zip(values, clusters, strict=True):
        members[cluster].append(value)
    if len(members) < CLUSTERS_NEEDED:
        return None
    count, mean = len(values), fmean(values)
    shares = np.array([len(group) for group in members.values()]) / count
    residuals = np.array([fsum(group) for group in members.values()]) / count - shares * mean
    error = sqrt(_sum(residuals**2 / (1 - shares)))
    rounding = _ROUNDING * max(map(abs, values))
    if error < rounding:
        # Clusters that agree exactly, by chance, do not make their questions certain.
        error = stdev(values) / sqrt(count) if min(values) < max(values) else 0.0
    leverage = shares**2 / (1 - shares)
    freedom = 1 / (_sum(shares**2) + _sum(leverage) ** 2 - _sum(leverage**2))
    return (0.0 if error < rounding else error), freedom


def _sum(values: NDArray[np.float64]) -> float:
    """Exact, and so the same on any machine."""
    return fsum(values.tolist())
