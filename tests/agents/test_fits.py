"""Parting a cost, and combining the parts over repeats."""

import pytest

from memcurve_analysis.measurements import Measurement
from memcurve_analysis.ranking import fact_ranks
from memcurve_analysis.samples import GoldFact, ReturnedHit
from memcurve_suites.agents.figures import (
    AGENTS_METRICS,
    NOT_LINEAR,
    WITHIN_NOISE,
    across_agents_repeats,
    fit_line,
    fit_rows,
)
from tests.lab import ROOT

STEPS = (1, 10, 100, 1000, 10_000)
MB = 10**6


def fitted(cost, steps=STEPS):
    return fit_line({agents: cost(agents) for agents in steps}, MB)


def test_a_straight_cost_is_read_exactly_and_without_doubt():
    line = fitted(lambda agents: 100 * MB + 65_536 * agents)
    assert (line.per_agent, line.shared, line.linear) == (65_536, 100 * MB, True)
    assert line.note == "the line from 1,000 to 10,000 agents"


def test_a_cache_that_has_filled_counts_as_shared_and_is_said_not_to_be_linear():
    line = fitted(lambda agents: 40 * MB + MB * min(agents, 32) + 1000 * agents)
    assert (line.per_agent, line.shared, line.linear) == (1000, 72 * MB, False)
    assert f"{NOT_LINEAR}: an agent added 245 kB from 10 to 100 agents" in line.note


def test_a_cost_that_outgrows_the_agents_has_no_shared_part():
    line = fitted(lambda agents: MB + 10 * agents**2)
    assert (line.per_agent, line.shared, line.linear) == (110_000, None, False)


def test_a_cost_that_falls_gives_no_slope_and_one_that_hardly_moves_says_so():
    assert fitted(lambda agents: 90 * MB - 1000 * agents).per_agent is None
    assert WITHIN_NOISE in fitted(lambda agents: 90 * MB + 10 * agents).note


def test_close_steps_do_not_turn_a_page_into_a_slope():
    assert fitted(lambda agents: 1000 * agents + 4096 * (agents == 1001), (1, 500, 1000, 1001)).per_agent < 1010


def test_one_step_gives_no_fit_and_two_no_word_on_linearity():
    assert fitted(float, [10]).per_agent is None
    assert fitted(float, [10, 100]).linear is None


def repeat_rows(repeat, slope, reached=10_000):
    key = {"run": "r", "suite": "agents", "workload": "w", "system": "s", "params": "", "stage": 5, "slice": "all"}
    steps = [
        Measurement(
            **key,
            repeat=repeat,
            agents=agents,
            metric="ram_idle_bytes",
            source="measured",
            events=5 * agents,
            value=50 * MB + slope * agents if agents <= reached else None,
            unit="bytes",
            n=1,
            outcome="ok" if agents <= reached else "stopped",
            note="" if agents <= reached else "stopped at 1,234 agents, because it is slow",
        )
        for agents in STEPS
    ]
    return steps + fit_rows(steps)


def combined(*repeats):
    rows = across_agents_repeats([row for own in repeats for row in own], len(repeats), 10)
    (slope,) = (row for row in rows if row.metric == "ram_bytes_per_agent")
    return slope


def test_the_interval_comes_from_three_repeats():
    slope = combined(repeat_rows(1, 9000), repeat_rows(2, 10_000), repeat_rows(3, 11_000))
    assert (slope.repeat, slope.value, slope.n) == (None, 10_000, 3) and "not estimable" not in slope.note
    assert (slope.low, slope.high) == pytest.approx((7515.9, 12_484.1), abs=0.1)
    assert "not estimable" in combined(repeat_rows(1, 9000), repeat_rows(2, 10_000)).note


def test_the_interval_of_a_slope_within_noise_may_reach_below_zero():
    slope = combined(repeat_rows(1, -10), repeat_rows(2, -20), repeat_rows(3, 3))
    assert slope.low < slope.value < 0 < slope.high


def test_repeats_that_stopped_apart_are_combined_over_the_steps_that_they_share():
    slope = combined(repeat_rows(1, 9000), repeat_rows(2, 9000, reached=1000), repeat_rows(3, 9000, reached=1))
    assert (slope.agents, slope.value) == (1000, 9000)
    assert "mean of 2 of 3" in slope.note and "stopped at 1,234 agents" in slope.note and "10,000" not in slope.note


def test_a_leaked_hit_spends_its_ranks_and_earns_nothing_even_with_the_gold_in_it():
    gold, leaked = [GoldFact(event_ids=["g"], text="")], ReturnedHit(text="x", event_ids=["g", "o"], owner="other")
    assert fact_ranks(gold, [leaked], 10) == [None]
    assert fact_ranks(gold, [leaked, ReturnedHit(text="x", event_ids=["g"], owner="own")], 10) == [3]


def test_the_method_lists_the_suites_metrics():
    table = "\n".join(f"| `{metric.name}` | {metric.unit} | {metric.meaning} |" for metric in AGENTS_METRICS)
    assert table in (ROOT / "methodology/agents.md").read_text()
