import pytest
from typer.testing import CliRunner

from memcurve.cli import app
from memcurve.home import Home
from tests.estimate.planted_runs import manifest_of, row

AGENTS = ["--suite", "agents", "--agents", "1,10", "--events-per-agent", "20"]


@pytest.fixture
def dry_run(tmp_path, monkeypatch):
    def call(*flags):
        result = CliRunner().invoke(app, ["run", "--system", "sqlite-fts", "--dry-run", *flags])
        assert result.exit_code == 0, result.output
        return " ".join(result.output.split())

    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path))
    return call


def test_the_small_run_that_it_suggests_is_one_that_the_suite_takes(dry_run):
    dry_run(*AGENTS[:2], *dry_run(*AGENTS).partition("such as ")[2].partition(", gives")[0].split())


def test_the_load_suites_trials_are_not_said_to_be_left_out(dry_run):
    assert "not counted" not in dry_run("--suite", "load", "--stages", "100")


def test_an_agents_runs_disk_is_taken_from_its_fit(dry_run):
    manifest = manifest_of("earlier", "agents")
    figures = {"ingest_events_per_s": 1000, "disk_bytes_per_agent": 700_000}
    with Home.from_environment().open_database() as database:
        rows = [row(manifest, metric, value, agents=100, events=20) for metric, value in figures.items()]
        database.create_run(manifest).add_measurements(rows)
    assert " 7 MB " in dry_run(*AGENTS)


def least_difference(told):
    return float(told.partition(" systems: ")[2].split()[0])


def test_the_default_questions_tell_a_twentieth_of_recall_and_more_systems_tell_less(dry_run):
    others = ("file-jsonl", "sqlite-btree", "null")
    three = dry_run("--stages", "10k", *(flag for name in others for flag in ("--system", name)))
    assert "among 3 systems" in three and "Telling 0.05 takes" not in three
    assert least_difference(dry_run("--stages", "10k")) < least_difference(three) <= 0.05


def test_a_stage_with_too_few_questions_is_said_not_to_tell_as_much(dry_run):
    told = dry_run("--stages", "300")
    assert least_difference(told) > 0.05 and "Telling 0.05 takes" in told


def test_a_plan_with_a_reader_asks_no_more_than_200_questions_unasked(dry_run):
    assert "Questions for each: 200." in dry_run("--stages", "1k", "--reader", "scripted")
