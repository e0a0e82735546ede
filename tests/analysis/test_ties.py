"""Ranks with ties, by seeded simulation of systems whose true recall is known."""

from statistics import fmean

import numpy as np
import pytest

from memcurve_analysis.ties import Score, blended, paired_places, planned_least_difference, weighted_scores

DESIGNS = {
    "alone": [1] * 200,
    "by entity": [1, 2, 3, 4, 5] * 12,
    "ten histories": [8, 20, 11, 14, 17, 9, 19, 12, 15, 13],
    "five unequal histories": [4, 10, 25, 40, 70],
    "six scenarios": [1] * 6,
}


def clusters_of(sizes):
    return np.repeat(range(len(sizes)), sizes).tolist()


def draw(random, clusters, recalls, taste=0.08):
    """Questions are easy or hard for all systems, and each system finds some clusters easier than the others do."""
    ease = random.uniform(-0.2, 0.2, len(clusters))
    found = {}
    for system, recall in enumerate(recalls):
        chance = recall + ease + random.uniform(-taste, taste, max(clusters) + 1)[clusters]
        found[system] = scores(random.random(len(clusters)) < chance, clusters)
    return found


def scores(values, clusters=None):
    clusters = clusters or range(len(values))
    return {place: Score(float(value), clusters[place]) for place, value in enumerate(values)}


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("systems", "trials"), [(2, 1500), (5, 1000), (14, 100)])
def test_equal_systems_are_told_apart_at_most_one_time_in_twenty(design, systems, trials):
    random, clusters = np.random.default_rng(1), clusters_of(DESIGNS[design])
    runs = (paired_places(draw(random, clusters, [0.6] * systems, taste=0.18)) for _ in range(trials))
    parted = fmean(any(place.rank > 1 for place in places.values()) for places in runs)
    print("parted", design, systems, parted)
    assert parted <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("sizes", [[1] * 300, [1, 2, 3, 4, 5] * 20, [30, 50] * 5], ids=["alone", "entity", "histories"])
@pytest.mark.parametrize(("systems", "trials"), [(2, 400), (5, 150), (14, 40)])
def test_a_difference_of_the_size_that_a_run_states_is_found_four_times_in_five(sizes, systems, trials):
    random, clusters, found = np.random.default_rng(2), clusters_of(sizes), []
    for _ in range(trials):
        equals = paired_places(draw(random, clusters, [0.7] * systems))
        stated = max(place.behind.least for place in equals.values() if place.behind)
        planted = paired_places(draw(random, clusters, [0.7 - stated] + [0.7] * (systems - 1)))
        found.append(planted[0].behind is not None and planted[0].behind.interval[1] < 0)
    print("found", len(sizes), systems, fmean(found))
    assert fmean(found) >= 0.8


@pytest.mark.slow
@pytest.mark.parametrize(("systems", "trials"), [(2, 1000), (5, 200)])
def test_a_difference_of_the_size_that_a_plan_states_is_found_four_times_in_five(systems, trials):
    """Only the planted pair differs, and it disagrees on a fifth of the questions, as keywords and vectors do."""
    random, count, found = np.random.default_rng(3), 600, []
    stated = planned_least_difference(range(count), systems)
    disagree = 0.44**2 + stated**2
    for _ in range(trials):
        luck = random.random(count)
        best, planted = luck < 0.7, (luck < 0.7 + (disagree - stated) / 2) & (luck > (disagree + stated) / 2)
        found.append(paired_places(dict(enumerate(map(scores, [planted] + [best] * (systems - 1)))))[0].rank > 1)
    print("planned", systems, fmean(found))
    assert fmean(found) >= 0.8


def test_systems_that_cannot_be_told_apart_share_a_rank_and_the_next_counts_them_all():
    found = {"poor": 40, "good": 80, "close": 79}
    places = paired_places({name: scores(np.arange(100) < count) for name, count in found.items()})
    assert {name: place.text for name, place in places.items()} == {"good": "1=", "close": "1=", "poor": "3"}
    assert places["good"].behind is None and places["poor"].behind.value == pytest.approx(-0.4)


def test_pairing_tells_a_gap_that_the_systems_own_intervals_would_hide_unless_there_are_many_comparisons():
    two = {"a": scores(np.arange(100) < 58), "b": scores(np.arange(100) < 50)}
    assert paired_places(two)["b"].rank == 2
    assert paired_places(two | {number: scores([0] * 100) for number in range(12)})["b"].rank == 1


def test_fewer_than_five_clusters_tell_nothing():
    clusters = clusters_of([25] * 4)
    places = paired_places({"all": scores([1] * 100, clusters), "none": scores([0] * 100, clusters)})
    assert places["none"].text == "1=" and places["none"].behind == (-1, None, 100, None)
    assert planned_least_difference(clusters, 2) is None


def test_a_question_that_one_system_lacks_is_left_out_of_its_pairs():
    fewer = scores([1, 0] * 10)
    del fewer[1]
    assert paired_places({"a": scores([1, 0] * 10), "b": fewer})["a"].behind[::2] == (0, 19)


def test_the_scores_of_a_weighted_mean_of_weighted_means_average_to_it():
    parts = [weighted_scores([1, 0], [3, 1], "ab"), weighted_scores([1, 0, 0], [1, 1, 2], "bcc")]
    assert fmean(score.value for score in blended(parts, [4, 1]).values()) == pytest.approx(0.8 * 0.75 + 0.2 * 0.25)
