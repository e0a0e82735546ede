"""Attempts at one cell, on a real PostgreSQL."""

import secrets

import pytest

from memcurve_analysis.samples import StageSample
from memcurve_results.attempts import Attempt, SupersededError
from memcurve_results.database import Database
from memcurve_results.record import ResultsError
from tests.cluster.postgres import results_server
from tests.report.runs import System, make_run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def database(postgres_programs):
    with results_server() as (url, password), Database(url, password) as opened:
        yield opened


@pytest.fixture
def stored(database):
    manifest = make_run([System("a"), System("b")], (10,), questions=1).record
    manifest.run = secrets.token_hex(4)
    for cell in manifest.cells:
        cell.state = "waiting"
    return database.create_run(manifest)


def begun(database, stored, cell, cpu="A"):
    attempt = Attempt(database.engine, stored.id, cell)
    return attempt, attempt.begin({"cpu": cpu})


def end(events):
    return [StageSample(stage=10, agents=1, events=events)]


def test_a_new_attempt_drops_the_earlier_ones_samples_and_shuts_it_out(database, stored):
    (first, manifest), (other, _) = begun(database, stored, 1), begun(database, stored, 2)
    first.add_samples(1, end(1))
    other.add_samples(2, end(2))
    second, _ = begun(database, stored, 1, cpu="B")
    second.add_samples(1, end(3))
    for write in (
        lambda: first.add_samples(1, end(4)),
        lambda: first.add_measurements([]),
        lambda: first.save_manifest(manifest),
    ):
        with pytest.raises(SupersededError):
            write()
    assert [(cell, sample.events) for cell, sample in stored.samples("stage")] == [(2, 2), (1, 3)]
    assert [(cell.attempts, cell.machine["cpu"]) for cell in stored.manifest().cells] == [(2, "B"), (1, "A")]


def test_cells_keep_each_others_records_and_one_that_has_ended_is_not_begun_again(database, stored):
    attempts = [begun(database, stored, cell) for cell in (1, 2)]
    for (attempt, manifest), state in zip(attempts, ("done", "error"), strict=True):
        attempt.own(manifest).state = state
        attempt.save_manifest(manifest)
    assert [begun(database, stored, cell)[1] for cell in (1, 2)] == [None, None]
    assert not attempts[0][0].close()
    assert [cell.state for cell in stored.manifest().cells] == ["done", "error"]


def test_no_attempt_outlasts_the_closing_of_its_cell_or_a_resumption(database, stored):
    attempt, manifest = begun(database, stored, 1)
    assert Attempt(database.engine, stored.id, 1).close() and begun(database, stored, 1)[1] is None
    with pytest.raises(SupersededError):
        attempt.add_samples(1, end(1))
    manifest.cells[0].state = "waiting"
    stored.reopen(manifest, manifest.cells)
    with pytest.raises(SupersededError):
        attempt.add_samples(1, end(1))


def test_a_node_that_reaches_another_database_is_told_so(database):
    with pytest.raises(ResultsError, match="same server from every node"):
        Attempt(database.engine, "elsewhere", 1).begin({})
