"""Which runs share a board, and which scores get a place on it."""

from datetime import timedelta

from memcurve_analysis.results import Results
from memcurve_report.boards import boards_of
from memcurve_report.leaderboard import site_files
from tests.compare.test_scenarios import played
from tests.report.runs import System, make_run
from tests.report.suite_runs import run_of

UNRANKED = "\N{EN DASH}"


def boards(*runs):
    return boards_of({Results.of(run): f"run {number}" for number, run in enumerate(runs, 1)})


def column(board, title):
    table = board.headline.table
    return {series.system: cells[table.columns.index(title)] for series, cells in table.rows}


def safety(samples, repeats=1):
    run = run_of("safety", samples, kind="scenarios", repeats=repeats)
    run.record.plan["systems"] = []
    for cell in run.record.cells:
        cell.state = "done" if samples[cell.system, cell.repeat][-1].outcome == "ok" else "error"
    return run


def places(board):
    """In deletion, and in isolation."""
    ((table, *_),) = board.details.values()
    return {series.system: [cell.detail.startswith("#") for cell in cells] for series, cells in table.rows}


def test_a_system_gains_nothing_by_checks_that_the_lab_could_not_run():
    samples = {("open", 1): played("passed", "failed"), ("closed", 1): played("passed", "not_measurable")}
    (board,) = boards(safety(samples))
    assert places(board) == {"open": [True, True], "closed": [False, True]}
    passed = column(board, "Passed")
    assert passed["closed"].value == passed["open"].value and passed["closed"].text.endswith("+")


def test_a_system_that_broke_off_in_a_repeat_is_shown_and_gets_no_place():
    samples = {("steady", repeat): played("passed", "failed") for repeat in (1, 2, 3)}
    samples |= {("flaky", repeat): played("passed", "passed") for repeat in (1, 2)}
    (board,) = boards(safety(samples | {("flaky", 3): played("passed", "passed", outcome="error")}, repeats=3))
    assert places(board) == {"steady": [True, True], "flaky": [False, False]}
    assert column(board, "Rank")["flaky"].text == UNRANKED and "a repeat broke off" in board.headline.table.lead


def test_a_system_in_several_runs_has_the_figures_of_the_one_that_went_furthest_then_repeated_then_is_newest():
    def disks(*runs):
        (board,) = boards(*runs)
        assert len(board.headline.table.rows) == 2
        return column(board, "Disk")["twice"].value, board.sources

    def run(size, days=0, repeats=1, dies_at=None, also=()):
        made = make_run([System("twice", bytes_per_event=size, dies_at=dies_at), *also], (100, 1000), repeats=repeats)
        made.record.started += timedelta(days=days)
        return made

    first, newer = run(100, also=[System("once")]), run(900, days=1)
    small, large = (column(boards(one)[0], "Disk")["twice"].value for one in (first, newer))
    assert disks(first, newer) == (large, ["twice is from run 2, and not from run 1."])
    assert disks(newer, first)[0] == large != small
    assert disks(first, run(900, days=1, repeats=3, dies_at=1000))[0] == small
    (board,) = boards(first, run(900, days=-1, repeats=3))
    assert column(board, "Disk")["twice"].value > 5 * small and column(board, "Disk")["once"].value
    assert "measured 1 to 3 times" in board.headline.table.lead


def test_boards_that_differ_say_how():
    first, second = make_run([System("one")]), make_run([System("one")])
    first.record.plan["seed"], second.record.plan["seed"] = 1, 2
    assert [(one.title, one.unlike) for one in boards(first, second)] == [
        ("Scaling, seed 1", [(2, "seed (1 here, 2 there)")]),
        ("Scaling, seed 2", [(1, "seed (2 here, 1 there)")]),
    ]


def test_times_of_unlike_machines_are_neither_marked_nor_set_against_each_other():
    first, second = make_run([System("one")]), make_run([System("other", bytes_per_event=900)])
    second.record.machine = second.record.machine | {"cpu": "another"}
    for cell in (*first.record.cells, *second.record.cells):
        cell.info = cell.info or {}
    (board,) = boards(first, second)
    assert "the disk" in board.headline.finding[1] and "RAM" not in board.headline.finding[1]
    assert "unlike machines" in dict(site_files([first, second]))["index.html"]


def test_a_run_without_a_result_has_a_board_that_says_so():
    run = make_run([System("frail", dies_at=100)], (100,))
    assert "No system got far enough" in next(site_files([run]))[1]
