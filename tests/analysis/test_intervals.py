import numpy as np
import pytest

from memcurve_analysis.intervals import clusters_of, mean_interval, repeats_interval, share_interval
from memcurve_analysis.samples import QuerySample

TRIALS = 1500
TEN_UNEQUAL = (15, 8, 15, 20, 18, 12, 15, 19, 16, 16)
TEN_VERY_UNEQUAL = (2, 3, 4, 6, 9, 13, 18, 25, 35, 50)
MANY = (1, 2, 3, 4, 5) * 12


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


def clustered_hits(sizes, share, correlation):
    """Each trial's scores and clusters, where each cluster has a difficulty of its own."""
    random, clusters, weight = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes), 1 / correlation - 1
    chances = random.beta(share * weight, (1 - share) * weight, (TRIALS, len(sizes)))[:, clusters]
    return (random.random(chances.shape) < chances).astype(float), clusters.tolist()


@pytest.mark.parametrize("sizes", [TEN_UNEQUAL, TEN_VERY_UNEQUAL, MANY], ids=["ten", "very unequal", "many"])
@pytest.mark.parametrize(("share", "correlation"), [(0.5, 0.2), (0.8, 0.05)])
def test_an_interval_for_quality_covers_the_truth_95_times_in_100(sizes, share, correlation):
    trials, clusters = clustered_hits(sizes, share, correlation)
    assert 0.93 <= coverage((share_interval(scores, clusters) for scores in trials.tolist()), share) <= 0.97


def test_ignoring_the_clusters_would_cover_far_less():
    trials, clusters = clustered_hits(TEN_UNEQUAL, 0.5, 0.2)
    assert coverage((share_interval(scores, range(len(clusters))) for scores in trials[:200].tolist()), 0.5) < 0.8


def test_rare_misses_that_gather_in_few_of_ten_histories_are_covered_less_often_as_the_method_page_says():
    trials, clusters = clustered_hits(TEN_UNEQUAL, 0.95, 0.3)
    assert 0.8 <= coverage((share_interval(scores, clusters) for scores in trials.tolist()), 0.95) < 0.93


def test_an_interval_for_paired_differences_covers_the_truth_95_times_in_100():
    better, clusters = clustered_hits(TEN_UNEQUAL, 0.6, 0.1)
    worse = np.random.default_rng(1).random(better.shape) < 0.5
    assert 0.93 <= coverage((mean_interval(gains, clusters) for gains in (better - worse).tolist()), 0.1) <= 0.97


@pytest.mark.parametrize("repeats", [3, 5])
def test_an_interval_over_repeats_covers_the_truth_95_times_in_100_though_timings_are_skewed(repeats):
    trials = np.random.default_rng(0).lognormal(0, 0.2, (TRIALS, repeats))
    assert 0.93 <= coverage(map(repeats_interval, trials.tolist()), np.exp(0.2**2 / 2)) <= 0.97


def test_independent_questions_get_students_interval():
    values = [1, 4, 2, 8, 5, 7]
    assert mean_interval(values, range(6)) == pytest.approx(repeats_interval(values))


def test_a_share_of_none_or_all_is_not_certain():
    assert share_interval([0] * 100, range(100)) == pytest.approx((0, 0.037), abs=1e-3)
    assert share_interval([1] * 100, range(100)) == pytest.approx((0.963, 1), abs=1e-3)
    assert share_interval([1] * 99 + [1 - 1e-16], range(100)) == pytest.approx((0.963, 1), abs=1e-3)


def test_clusters_that_agree_by_chance_do_not_give_certainty():
    low, high = share_interval([0, 1] * 5, [0, 0, 1, 1, 2, 2, 3, 3, 4, 4])
    assert low < 0.3 and high > 0.7


def test_too_few_clusters_or_repeats_give_no_interval():
    assert share_interval([0, 1] * 200, [0, 1, 2, 3] * 100) is None
    assert mean_interval([0, 1] * 200, [0, 1, 2, 3] * 100) is None
    assert repeats_interval([1, 2]) is None


def test_questions_are_clustered_by_history_or_within_one_by_entity():
    def groups(*places):
        asked = {"stage": 1, "ms": 1, "purpose": "measured", "question": "?", "k": 1}
        queries = [QuerySample(question_id=str(n), history=h, entity=e, **asked) for n, (h, e) in enumerate(places)]
        clusters = clusters_of(queries)
        return [clusters.index(cluster) for cluster in clusters]

    assert groups((0, "a"), (0, "b"), (1, "a")) == [0, 0, 2]
    assert groups((0, "3"), (0, "b"), (0, "3"), (0, None), (0, None)) == [0, 1, 0, 3, 4]


def test_a_change_that_all_of_a_few_questions_share_is_not_certain():
    assert mean_interval([-1] * 18, range(18)) == pytest.approx((-1, -0.648), abs=0.001)
