from dataclasses import replace

import numpy as np
import pytest

from memcurve_analysis.measurements import PANEL, Facts
from memcurve_analysis.results import Results
from memcurve_analysis.tenfold import EXTRAPOLATED, INTERPOLATED, OTHER_QUESTIONS, TENFOLD, tenfold_rows
from tests.report.runs import System, make_run


@pytest.fixture(scope="module")
def run():
    return make_run([System("a"), System("frail", dies_at=100_000)], (1000, 10_000, 100_000), repeats=3, questions=6)


@pytest.fixture(scope="module")
def curve(run):
    """Makes the rows of a curve from each repeat's values by size."""

    def rows(metric, *repeats, margin=None, **fields):
        like = next(row for row in run.rows if row.repeat)
        return [
            replace(like, metric=metric, repeat=repeat, value=value, **{"stage": size, "events": size} | ends | fields)
            for repeat, values in enumerate(repeats, 1)
            for size, value in values.items()
            for ends in [{"low": value - margin, "high": value + margin} if margin else {}]
        ]

    return rows


def grown(run, rows):
    (row,) = tenfold_rows(run.record, rows)
    return row


def test_every_chart_of_a_run_says_how_much_it_grew(run):
    results = Results.of(run)
    charts = [chart for topic in results.views.topics(results) for chart in topic.charts]
    drawn = [c for c in charts if results.value(c.metric, results.series[0], results.stages[-1], c.slice) is not None]
    assert len(drawn) > 15
    assert all(results.tenfold(chart.metric, results.series[0], slice=chart.slice).row for chart in drawn)
    disk = results.tenfold("disk_without_logs_bytes", results.series[0])
    ends = [results.value("disk_without_logs_bytes", results.series[0], stage) for stage in results.stages[-2:]]
    assert (disk.value, disk.unit) == (pytest.approx(ends[1] / ends[0], rel=1e-5), "factor")


def test_a_system_that_stopped_early_has_the_last_tenfold_that_it_reached(run):
    results = Results.of(run)
    assert results.tenfold("ram_idle_bytes", results.series[1]).stage == results.stages[1]


def test_a_run_that_stored_no_such_rows_gets_them_when_it_is_read(run):
    stored = [row for row in run.rows if row.metric != TENFOLD.name]
    assert set(Results(run.record, stored).measurements) == set(run.rows)


def test_only_the_last_tenfold_counts(run, curve):
    row = grown(run, curve("disk_bytes", {100: 50, 1000: 50, 3000: 70, 10_000: 400}))
    assert (row.slice, row.value, row.low, row.stage, row.facts.flags) == ("curve=disk_bytes", 8, None, None, ())


@pytest.mark.parametrize(
    ("sizes", "flag"), [((50, 689), INTERPOLATED), ((50, 200, 900), INTERPOLATED), ((100, 400), EXTRAPOLATED)]
)
def test_a_span_that_is_no_tenfold_is_scaled_to_one_and_says_so(run, curve, sizes, flag):
    row = grown(run, curve("disk_bytes", {size: size**2 for size in sizes}))
    assert (row.value, row.facts.flags) == (pytest.approx(100), (flag,)) and flag in row.note


@pytest.mark.parametrize(
    ("values", "reason"),
    [({100: 5, 200: 9}, "from 5 B at 100 to 9 B at 200 events: the last size"), ({10: 0, 100: 9}, "above 0")],
)
def test_what_gives_no_factor_says_why(run, curve, values, reason):
    row = grown(run, curve("disk_bytes", values))
    assert (row.value, row.outcome) == (None, "not_measurable") and reason in row.note


def test_nothing_at_every_size_has_not_grown(run, curve):
    assert grown(run, curve("disk_bytes", {10: 0, 100: 0})).value == 1


def test_a_latency_that_timeouts_cap_grew_at_least_so_much(run, curve):
    rows = curve("retrieve_ms_p50", {10: 2}) + curve("retrieve_ms_p50", {100: 30}, facts=Facts(lower_bound=True))
    assert (grown(run, rows).value, grown(run, rows).facts.lower_bound) == (15, True)


def test_a_share_gives_its_difference_on_the_panel_and_is_paired(run, curve):
    rows = [
        *curve("recall@10", {50: 0.7, 500: 0.6}, margin=0.1),
        *curve("recall@10", {50: 0.7, 500: 0.5}, margin=0.1, slice=PANEL),
        *curve("recall_change", {500: -0.2}, margin=0.05, slice=PANEL),
        *curve("hit@10", {50: 0.8, 500: 0.7}, margin=0.1),
    ]
    hit, recall = tenfold_rows(run.record, rows)
    assert (recall.slice, recall.unit) == ("curve=recall@10", "share")
    assert (recall.value, recall.low, recall.high) == (-0.2, -0.25, -0.15)
    assert (hit.value, hit.high, hit.facts.flags) == (-0.1, pytest.approx(0.04142, abs=1e-5), (OTHER_QUESTIONS,))


def test_a_factors_interval_covers_the_truth_95_times_in_100(run, curve):
    random, held = np.random.default_rng(0), []
    for _ in range(600):
        levels = random.lognormal(0, 0.3, (3, 1)) * random.lognormal(0, 0.1, (3, 2)) * [1, 4]
        row = grown(run, curve("retrieve_ms_p50", *({10: first, 100: last} for first, last in levels)))
        held.append(row.low <= 4 <= row.high)
    assert 0.93 <= np.mean(held) <= 0.97


def test_the_agents_suite_has_a_row_along_each_of_its_axes(run, curve):
    manifest = run.record.model_copy(update={"plan": run.record.plan | {"suite": "agents"}})
    rows = [
        replace(row, agents=agents, events=agents * row.stage)
        for agents in (1, 10)
        for row in curve("disk_bytes", {100: 7 * agents, 1000: 21 * agents})
    ]
    found = {(row.stage, row.agents): row.value for row in tenfold_rows(manifest, rows)}
    assert found == {(100, 10): 10, (1000, 10): 10, (None, 1): 3, (None, 10): 3}
