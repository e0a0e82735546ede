"""Figures across repeats and stages claim no more than they know."""

from dataclasses import replace

import pytest

from memcurve_analysis.across import across_repeats, across_run, pooled_afresh
from memcurve_analysis.measurements import Facts, flagged
from memcurve_suites.load.trial_figures import NO_RATE
from tests.report.findings.rows import made


def pooled(suite, metric, *figures):
    """A figure is a value, or the fields of its repeat's row."""
    like = made(suite=suite, repeats=1).row("a", metric, 1000, 0).rows[0]
    fields = (figure if isinstance(figure, dict) else {"value": figure} for figure in figures)
    rows = [replace(like, repeat=repeat, **own) for repeat, own in enumerate(fields, 1)]
    (row,) = across_repeats(rows, len(rows), 10, suite)
    return row


@pytest.mark.parametrize(
    ("suite", "metric"), [("agents", "leak_share"), ("durability", "stale_share"), ("load", "target_met")]
)
def test_the_interval_of_a_share_stays_within_0_and_1(suite, metric):
    row = pooled(suite, metric, 1, 1, 0)
    assert (row.low, row.value, row.high) == (0, pytest.approx(2 / 3), 1)


def test_a_slope_may_reach_below_zero():
    assert pooled("agents", "ram_bytes_per_agent", 1, 2, 30).low < 0


def test_a_rate_that_two_repeats_did_not_reach_is_no_figure():
    none = {"value": None, "outcome": "not_measurable", "note": NO_RATE, "facts": flagged(NO_RATE)}
    row = pooled("load", "max_rate_per_s", 800, none, none)
    assert (row.value, row.outcome, row.facts.missing_repeats) == (None, "not_measurable", 2)
    assert row.note == "1 of 3 repeats gave a figure; repeat 2: no rate met the target"


def test_a_mean_says_how_many_repeats_it_lacks():
    row = pooled("scaling", "disk_bytes", 800, {"value": None, "outcome": "stopped"}, 1000)
    assert (row.value, row.facts.missing_repeats) == (900, 1)


def test_a_mean_with_a_lower_bound_in_it_is_one_too_and_has_no_interval():
    row = pooled("scaling", "retrieve_ms_p50", 10, 20, {"value": 300, "facts": Facts(lower_bound=True)})
    assert (row.value, row.low, row.high, row.facts.lower_bound) == (110, None, None, True)


def test_the_longest_recovery_is_the_longest_of_all_repeats():
    assert pooled("durability", "recovery_s_max", 1, 7, 1).value == 7


def linear_disk(repeats):
    run = made(repeats=repeats).curve("a", "disk_without_logs_bytes", 1.01e6, 0.99e7, 1e8)
    run.rows = [replace(row, value=row.value * (1 + row.repeat / 100)) for row in run.rows if row.repeat]
    (fit,) = (row for row in across_run(run.manifest, run.rows) if row.metric == "growth")
    assert fit.facts.law == "linear"
    return run, fit


@pytest.mark.parametrize(("repeats", "has_interval"), [(1, False), (2, False), (3, True)])
def test_a_slope_has_an_interval_only_from_fresh_repeats(repeats, has_interval):
    _, fit = linear_disk(repeats)
    assert (fit.low is not None, fit.high is not None) == (has_interval, has_interval)


def test_an_earlier_releases_range_from_one_repeat_is_not_shown():
    run, fit = linear_disk(1)
    run.manifest.scoring = 3
    assert pooled_afresh(run.manifest, [*run.rows, replace(fit, low=1, high=2)])[:-1] == [*run.rows, fit]
