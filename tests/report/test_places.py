"""Which scores get a place on the leaderboard."""

from memcurve_analysis.results import Results
from memcurve_report.leaderboard import site_files, standings
from tests.compare.test_scenarios import played
from tests.report.suite_runs import run_of


def runs_of(samples, repeats=1):
    run = run_of("safety", samples, kind="scenarios", repeats=repeats)
    run.record.plan["systems"] = []
    for cell in run.record.cells:
        cell.state = "done" if samples[cell.system, cell.repeat][-1].outcome == "ok" else "error"
    return [run]


def places(runs):
    """In deletion, and in isolation."""
    (board,) = standings({1: Results.of(runs[0])})
    return {row.series.system: [score.place and score.place.rank for score in row.scores] for row in board.tables[0][1]}


def test_a_rate_over_fewer_checks_gets_no_place():
    runs = runs_of({("open", 1): played("passed", "failed"), ("closed", 1): played("passed", "not_measurable")})
    assert places(runs) == {"open": [1, 1], "closed": [None, 1]}


def test_a_system_that_broke_off_in_a_repeat_is_shown_and_gets_no_place():
    samples = {("steady", repeat): played("passed", "failed") for repeat in (1, 2, 3)}
    samples |= {("flaky", repeat): played("passed", "passed") for repeat in (1, 2)}
    runs = runs_of(samples | {("flaky", 3): played("passed", "passed", outcome="error")}, repeats=3)
    assert places(runs) == {"steady": [1, 1], "flaky": [None, None]}
    assert "flaky" in dict(site_files(runs))["index.html"]
