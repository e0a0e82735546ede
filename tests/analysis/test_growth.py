from dataclasses import replace

import numpy as np
import pytest

from memcurve_analysis.across import across_run
from memcurve_analysis.growth import LEVEL_BEFORE, LEVELS_OFF, fit_growth, law_of
from memcurve_analysis.measurements import Facts
from tests.report.runs import System, make_run

SIX = 1000 * 3.0 ** np.arange(6)
DECADES = 10.0 ** np.arange(3, 7)
PLANTED = {
    "constant": (lambda events: 5 + 0 * events, 0),
    "log": (lambda events: 2 * np.log10(events) - 3, 2),
    "linear": (lambda events: 1 + events / 500, 1 / 500),
    "power": (lambda events: 1 + (events / 1000) ** 2, 2),
}
"""Each law's curve, and the figure that its fit must give."""


def fit(events, *repeats):
    return fit_growth([point for values in repeats for point in zip(events, values, strict=True)])


def noisy(values, noise, random):
    return values * (1 + noise * random.normal(size=len(values)))


@pytest.mark.parametrize("events", [DECADES, 500 * 2.0 ** np.arange(5)], ids=["four decades", "five doublings"])
@pytest.mark.parametrize("law", PLANTED)
def test_each_planted_law_is_named_with_its_slope(law, events):
    curve, truth = PLANTED[law]
    growth = fit(events, noisy(curve(events), 0.002, np.random.default_rng(0)))
    assert growth.law == law
    assert growth.value == pytest.approx(truth, rel=0.02, abs=0 if truth else 0.01)


@pytest.mark.parametrize("law", ["constant", "log", "linear"])
def test_three_stages_give_a_verdict_where_it_is_plain(law):
    assert fit(DECADES[:3], PLANTED[law][0](DECADES[:3])).law == law


@pytest.mark.slow
@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("law", PLANTED)
def test_a_slopes_interval_covers_the_truth_95_times_in_100(law, repeats):
    """Each of several repeats has a level of its own, which no scatter between its stages would show."""
    (curve, truth), random = PLANTED[law], np.random.default_rng(0)
    levels = 1 + (0.05 if repeats > 1 else 0) * random.normal(size=(600, repeats))
    fits = [fit(SIX, *(noisy(level * curve(SIX), 0.015, random) for level in trial)) for trial in levels]
    assert {growth.law for growth in fits} <= {law, None}
    named = [growth for growth in fits if growth.law]
    assert len(named) > 0.95 * len(fits)
    assert 0.93 <= np.mean([growth.low <= truth <= growth.high for growth in named]) <= 0.97


def test_disk_that_is_rounded_to_blocks_is_linear():
    events = 100 * 2.0 ** np.arange(6)
    growth = fit(events, np.ceil(30 * events / 4096) * 4096)
    assert growth.law == "linear" and growth.low < 30 < growth.high


def test_steady_growth_on_a_high_floor_is_not_called_constant():
    assert fit(DECADES, 50e6 + 4 * DECADES).law == "linear"


def test_a_falling_rate_is_a_power_below_zero():
    growth = fit(SIX, 1e6 * SIX**-0.5)
    assert (growth.law, growth.value) == ("power", pytest.approx(-0.5, abs=1e-4))


def test_nothing_at_every_stage_is_constant():
    assert fit(DECADES, [0] * 4).law == "constant"


def test_noise_that_could_hide_growth_is_not_called_constant():
    assert fit(DECADES, [10, 10.6, 9.7, 10.4]).law is None


def test_a_flat_noisy_curve_is_seldom_given_a_law_of_growth():
    random = np.random.default_rng(0)
    laws = [fit(DECADES, noisy(np.ones(4), 0.05, random)).law for _ in range(200)]
    assert sum(law not in ("constant", None) for law in laws) <= 0.05 * len(laws)


@pytest.mark.parametrize(
    ("events", "values", "reason"),
    [
        (DECADES[:2], [1, 10], "needs 3 stages"),
        ([100, 110, 120], [1, 1, 1], "4 times the first"),
        (DECADES[:3], DECADES[:3] ** 2, "a power law needs 4 stages"),
        (SIX, [1, 1, 1, 8, 8, 8], "no law fits"),
        (SIX, [1, 1.02, 1.2, 1.15, 1.35, 1.4], "rival laws fit alike"),
    ],
)
def test_cannot_tell_gives_its_reason(events, values, reason):
    growth = fit(events, values)
    assert (growth.law, growth.value) == (None, None) and reason in growth.note


@pytest.fixture(scope="module")
def run():
    systems = [System("a", noisy_at=1000), System("frail", dies_at=100_000)]
    return make_run(systems, (1000, 10_000, 100_000), repeats=2, questions=6)


def fits(rows, system):
    return {row.slice.removeprefix("curve="): row for row in rows if row.metric == "growth" and row.system == system}


def test_a_run_has_a_row_for_each_curve_with_neither_stage_nor_repeat(run):
    disk = fits(run.rows, "a")["disk_without_logs_bytes"]
    assert (disk.metric, disk.repeat, disk.value, disk.unit, disk.n) == ("growth", None, 200, "bytes/event", 3)
    assert law_of(disk) == "linear"
    keys = [(row.system, row.params, row.repeat, row.stage, row.slice, row.metric) for row in run.rows]
    assert len(set(keys)) == len(keys)


def test_a_curve_that_ends_early_has_no_value_but_a_reason(run):
    ram = fits(run.rows, "frail")["ram_idle_bytes"]
    assert (ram.value, ram.outcome, ram.note) == (None, "not_measurable", "cannot tell: a law needs 3 stages")


def test_a_fit_keeps_the_flag_of_a_noisy_machine(run):
    assert {name for name, row in fits(run.rows, "a").items() if "noisy machine" in row.note} == {
        "retrieve_ms_p50",
        "transport_ms_p50",
    }


def test_latencies_that_timeouts_cap_are_not_fitted(run):
    capped = Facts(lower_bound=True)
    rows = [replace(row, facts=capped) if row.stage == 100_000 else row for row in run.rows if row.repeat]
    assert fits(across_run(run.record, rows), "a")["retrieve_ms_p50"].n == 2


def test_figures_across_a_run_do_not_depend_on_the_order_of_cells(run):
    rows = [row for row in run.rows if row.repeat]
    assert set(across_run(run.record, rows[::-1])) == set(across_run(run.record, rows))


NINE = np.array([1, 2, 3, 6, 10, 18, 32, 56, 100]) * 1000.0
"""The sizes of stages of 1k, 10k and 100k, with the readings between them."""
SHAPES = {
    "flat": (5 + 0 * NINE, "constant"),
    "log": (2 * np.log10(NINE) - 3, "log"),
    "scan": (1 + NINE / 500, "linear"),
    "scan on a high floor": (6 + NINE / 5000, "linear"),
    "root": (NINE**0.5, "power"),
    "square": (1 + (NINE / 1000) ** 2, "power"),
    "floor, then a line": (np.maximum(NINE, 8000), "linear"),
    "a line, then level": (np.minimum(NINE, 12_000), None),
    "scan with a cliff": ((1 + NINE / 500) * np.where(NINE > 15_000, 2.5, 1), None),
    "cliff": (np.where(NINE > 15_000, 4.0, 1.0), None),
}


def jittered(values, noise, trials=100):
    random = np.random.default_rng(0)
    curves = values * random.lognormal(0, noise, (trials, len(NINE)))
    return [fit_growth(list(zip(NINE, curve, strict=True)), timed=True) for curve in curves]


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0.05, 0.15])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_wrong_law_is_seldom_named_for_a_timing_that_jitters(shape, noise):
    values, law = SHAPES[shape]
    assert np.mean([growth.law not in (law, None) for growth in jittered(values, noise)]) <= 0.06


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "noise"), [("scan", 0.12), ("scan on a high floor", 0.04), ("floor, then a line", 0.03)]
)
def test_a_line_is_named_nine_times_in_ten_through_ordinary_jitter(shape, noise):
    assert np.mean([growth.law == "linear" for growth in jittered(SHAPES[shape][0], noise)]) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["flat", "log", "scan", "scan on a high floor", "root", "square"])
def test_a_smooth_curve_is_seldom_given_a_corner(shape):
    assert np.mean([bool(growth.corner) for growth in jittered(SHAPES[shape][0], 0.08)]) <= 0.05


@pytest.mark.parametrize(
    ("values", "law", "slope", "bend", "corner"),
    [
        (np.maximum(3 * NINE, 24_000), "linear", 3, 8000, LEVEL_BEFORE),
        (5e6 + 70 * np.maximum(NINE - 14_000, 0), "linear", 70, 14_000, LEVEL_BEFORE),
        (6 + NINE / 5000, "linear", 1 / 5000, 30_000, ""),
        (400 + (NINE / 1000) ** 2, "power", 2, 20_000, ""),
        (np.minimum(NINE, 12_000), None, None, 12_000, LEVELS_OFF),
        (100 + NINE, "linear", 1, None, ""),
    ],
)
def test_a_bend_is_placed_and_the_law_is_that_beyond_it(values, law, slope, bend, corner):
    growth = fit(NINE, values + 0.5 * (values > 1000))
    assert (growth.law, growth.corner) == (law, corner)
    assert (growth.value, growth.bend) == (
        slope and pytest.approx(slope, rel=0.02),
        bend and pytest.approx(bend, rel=0.02),
    )
