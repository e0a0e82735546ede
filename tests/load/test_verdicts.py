from itertools import count

import pytest

from memcurve_analysis.measurements import LOWER_BOUND
from memcurve_suites.load.figures import comparable_rows
from memcurve_suites.load.options import LoadOptions
from memcurve_suites.load.protocol import search
from memcurve_suites.load.samples import PartEnd, Probe
from memcurve_suites.load.trial_figures import judge
from tests.load.trials import STAGE, overloaded, rows_of, trial

HIGHEST = "mix=write", "max_rate_per_s"
FAILED = "mix=write", "failed_rate_per_s"


def searched(make, clock=lambda: 0, **own):
    trials = []

    def try_rate(rate):
        if made := make(rate):
            trials.append(made)
        return made

    end = PartEnd(stage=STAGE, mix="write", purpose="rate", why=search(LoadOptions(**own), try_rate, clock))
    return rows_of([*trials, end])


def taking(capacity):
    return lambda rate: trial(rate) if rate <= capacity else overloaded(rate)


@pytest.mark.parametrize("capacity", [5, 6, 37, 100, 777, 9999])
def test_the_search_brackets_a_planted_capacity(capacity):
    rows = searched(taking(capacity))
    passed, failed = rows[HIGHEST].value, rows[FAILED].value
    assert passed <= capacity < failed <= max(1.1 * passed, passed + 1)
    assert LOWER_BOUND not in rows[HIGHEST].note


@pytest.mark.parametrize(
    ("make", "settings", "rate", "reason"),
    [
        (trial, {"max_rate": 500}, 500, "max_rate"),
        (trial, {"clock": count(step=25).__next__}, 400, "search_s"),
        (lambda rate: trial(rate) if rate < 300 else None, {}, 200, "max_writes"),
        (trial, {"rates": [30, 10]}, 30, "no higher rate"),
    ],
)
def test_a_search_that_meets_a_bound_gives_a_lower_bound(make, settings, rate, reason):
    rows = searched(make, **settings)
    assert (rows[HIGHEST].value, rows[FAILED].value) == (rate, None)
    assert LOWER_BOUND in rows[HIGHEST].note and reason in rows[HIGHEST].note
    assert [row.value for row in comparable_rows([rows[HIGHEST]])] == [None]


def test_no_passing_rate_is_a_result_with_its_reason():
    rows = searched(overloaded)
    assert (rows[HIGHEST].value, rows[FAILED].value) == (None, 5)
    assert "no rate met the target: at 5 a second, latency p99 was" in rows[HIGHEST].note


def test_a_pass_above_a_failure_gives_no_figure_and_is_not_denied():
    row = searched(lambda rate: overloaded(rate) if rate == 10 else trial(rate), rates=[10, 20])[HIGHEST]
    assert row.value is None and row.note.startswith("a higher rate met the target")


def test_a_generator_at_its_limit_is_named_in_place_of_a_figure():
    rows = searched(lambda rate: trial(rate) if rate <= 800 else overloaded(rate).model_copy(update={"busy_s": 99}))
    for key in (HIGHEST, FAILED, ("mix=write;rate=1600", "latency_ms_p99"), ("mix=write;rate=1600", "target_met")):
        assert rows[key].value is None and "the generator was the limit" in rows[key].note
    assert "met the target at 800" in rows[HIGHEST].note


def test_one_pause_of_the_generator_does_not_end_the_search():
    pauses = [trial(100, waited=[400] * 20 + [0] * 180, lag_ms=400)]
    assert searched(lambda rate: pauses.pop() if pauses else taking(300)(rate))[HIGHEST].value > 250


def test_a_busy_generator_withholds_the_closed_loops_throughput():
    trials = [trial(None, connections=1, busy_s=1), trial(None, connections=4, busy_s=1.9)]
    rows = rows_of([*trials, PartEnd(stage=STAGE, mix="write", purpose="rate", why="max_writes")], concurrency=[1, 4])
    assert rows["concurrency=1;mix=write", "throughput_per_s"].value == 100
    assert rows["concurrency=4;mix=write", "throughput_per_s"].value is None
    assert not [key for key in rows if key[1].startswith("latency")]


@pytest.mark.parametrize(
    ("made", "reason"),
    [
        *((trial(outcomes="." * 195 + code * 5), "5 of 200 calls failed") for code in "ebt"),
        (trial(unsent=5), "5 of 205 calls failed"),
        (trial(waited=[number * 0.4 for number in range(200)]), "its backlog grew"),
        (trial(unsettled_s=30), "of writes to settle"),
        (trial(drain_s=None), "did not recover"),
        (trial(outcomes="e" * 200, busy_s=2), "200 of 200 calls failed"),
        (overloaded(100).model_copy(update={"lag_ms": 50}), "latency p99 was"),
    ],
)
def test_what_counts_against_the_system(made, reason):
    assert judge(made).kind == "failed" and reason in judge(made).reason


def test_a_queue_that_empties_again_is_no_backlog():
    assert judge(trial(waited=[0] * 170 + [90] * 30)).kind == "passed"


def test_calls_never_sent_stay_in_the_latency_and_quick_failures_do_not():
    made = trial(waited=[0] * 150, outcomes="." * 100 + "b" * 50, unsent=50, deadline_s=3)
    rows = {metric: row for (name, metric), row in rows_of([made], "stopped").items() if name.endswith("rate=100")}
    assert (rows["error_rate"].value, rows["error_rate"].note) == (0.5, "50 refused with 429, 50 never sent")
    assert rows["latency_ms_p99"].n == 150 and rows["latency_ms_p99"].value == pytest.approx(1485.1)
    assert LOWER_BOUND in rows["latency_ms_p99"].note and rows["service_ms_p99"].value == 1


def test_calls_that_fail_slowly_do_not_vanish_from_the_tail():
    made = trial(outcomes="." * 190 + "e" * 10, service_ms=[1] * 190 + [5000] * 10)
    rows = rows_of([made], "stopped")
    for metric in ("latency_ms_p99", "service_ms_p99"):
        row = rows["mix=write;rate=100", metric]
        assert row.value == 5000 and LOWER_BOUND in row.note
    assert rows["mix=write;rate=100", "service_ms_p50"].n == 190


@pytest.mark.parametrize(
    ("connections", "service_ms", "kind"),
    [
        (32, [40, 60] * 100, "generator"),
        (32, [min(1.5 * place, 48) for place in range(1, 201)], "failed"),
        (2, [1.5] + [3] * 199, "failed"),
        (32, [150] * 200, "failed"),
    ],
    ids=["many workers", "one worker", "one worker on two connections", "too slow anyway"],
)
def test_too_few_connections_are_not_the_systems_limit(connections, service_ms, kind):
    assert judge(trial(1000, waited=range(200), service_ms=service_ms, connections=connections)).kind == kind


def test_a_burst_that_was_only_queued_says_what_it_comes_to_once_settled():
    note = searched(lambda rate: trial(rate, unsettled_s=0.9), rates=[2000])[HIGHEST].note
    assert "held for" in note and "it made 200 a second" in note
    assert "settle" not in searched(trial, rates=[2000])[HIGHEST].note


@pytest.mark.parametrize(("ms", "figure"), [(2000, 2000), (5, None)])
def test_a_short_pause_of_the_generator_withholds_only_a_short_time_to_find(ms, figure):
    rows = rows_of([trial(purpose="findable", probes=[Probe(outcome="found", ms=ms)], lag_ms=40)], "stopped")
    assert rows["mix=write", "findable_ms_p50"].value == figure


def test_a_write_never_found_is_not_dropped_from_the_times():
    probes = [Probe(outcome="found", ms=30, absent_ms=22), *[Probe(outcome="unfound", ms=9000, found_at_rest=True)] * 2]
    rows = rows_of([trial(purpose="findable", probes=probes)], "stopped")
    typical = rows["mix=write", "findable_ms_p50"]
    assert typical.value == 9000 and LOWER_BOUND in typical.note and "up to 8.00 ms too long" in typical.note
    assert rows["mix=write", "unfound_share"].value == pytest.approx(2 / 3)
    assert rows["mix=write", "findable_ms_p99"].note == "p99 needs 100 samples"
