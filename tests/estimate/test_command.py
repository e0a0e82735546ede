import csv
import json

import pytest
from pytest import approx
from typer.testing import CliRunner

from memcurve.choosing.demand import read_prices
from memcurve.cli import app
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.source import PlanSource
from memcurve_analysis.measurements import COLUMNS
from memcurve_analysis.projection.evidence import Prices
from memcurve_results.seal import SEAL, Seal
from tests.estimate.planted_runs import GB, crowd, load, scaling


@pytest.fixture
def estimate(tmp_path, monkeypatch):
    """Each run is given as a folder with its manifest and its measurements alone."""
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))

    def call(runs, flags):
        for manifest, rows in runs:
            (folder := tmp_path / manifest.run).mkdir(exist_ok=True)
            (folder / "manifest.json").write_text(manifest.model_dump_json())
            with (folder / "measurements.csv").open("w", newline="") as file:
                csv.writer(file).writerows([COLUMNS, *(row.columns().values() for row in rows)])
            (folder / SEAL).write_text(Seal.of(folder, ["manifest.json", "measurements.csv"]).text)
        return CliRunner().invoke(app, ["estimate", *(str(tmp_path / one.run) for one, _ in runs), *flags.split()])

    return call


def test_the_table_is_marked_as_a_projection_and_says_how_far_it_reaches(estimate):
    flags = "--agents 50k --events 2k --writes 864k/day --queries 5 --price machine_month=100"
    result = estimate([scaling(), crowd(), load(write=100, read=100)], flags)
    assert result.exit_code == 0 and result.output.startswith("PROJECTION, not a measurement")
    for words in (
        "10 writes a second",
        "107 GB",
        "7 (RAM)",
        " 700 ",
        "at 1k x 2k",
        "agents 7.14 times the largest (1k)",
    ):
        assert words in result.output
    assert "This plan would" not in result.output


def test_a_run_is_also_found_by_its_id(estimate):
    manifest, rows = crowd()
    with Home.from_environment().open_database() as database:
        database.create_run(manifest).add_measurements(rows)
    found = json.loads(estimate([], f"{manifest.run} --agents 50k --events 2k --machine-ram 64GB --json").output)
    (system,) = found["systems"]
    assert found["projection"] and (system["machines"]["value"], system["ram_bytes"]["value"]) == (2, approx(102 * GB))


@pytest.mark.parametrize(
    ("flags", "suites"),
    [
        ("--agents 50k --events 2500 --queries 5", ["agents", "load"]),
        ("--agents 1e9 --events 1e9 --writes 5", ["agents", "load"]),
        ("--events 1M", ["scaling"]),
    ],
)
def test_the_plans_that_it_prints_load_and_keep_the_systems_settings(estimate, tmp_path, flags, suites):
    entry = {"use": "pg-hnsw", "params": {"m": [8, 32]}, "until": "10k"}
    run = scaling([1000, 10_000], entry=entry, cell={"params": "m=32", "settings": {"m": 32}}, k=5)
    plans = []
    for text in json.loads(estimate([run], f"{flags} --json").output)["plans"]:
        (tmp_path / "plan.yaml").write_text(text)
        plans.append(plan := (source := PlanSource(tmp_path / "plan.yaml", {})).plan())
        (candidate,) = resolve_candidates(plan, source.place)
        assert (candidate.params, candidate.entry.until, plan.k) == ("m=32", None, 5)
        assert text in estimate([run], flags).output
    assert [plan.suite for plan in plans] == suites


def test_a_fused_system_gets_the_plans_that_run_takes_and_a_reason_for_the_other(estimate):
    run = scaling([1000, 10_000], entry={"name": "both", "fuse": [{"use": "recent"}, {"use": "sqlite-fts"}]})
    found = json.loads(estimate([run], "--agents 50k --events 2500 --queries 5 --json").output)
    (text,), (reason,) = found["plans"], found["without_plan"]
    assert "fuse:" in text and "suite: agents" in text and "no plan for the load suite" in reason


def test_a_plan_for_agents_on_a_file_is_filled_up_and_has_no_judge(estimate, tmp_path):
    models = {"reader": {"name": "scripted"}, "judge": {"name": "scripted"}}
    run = scaling([1000, 10_000], workload=str(tmp_path / f"{'long name ' * 20}.csv"), models=models)
    (tmp_path / "plan.yaml").write_text(
        estimate([run], "--agents 50k --events 2500").output.rpartition("\n# ")[2].partition("\n")[2]
    )
    plan = PlanSource(tmp_path / "plan.yaml", {}).plan()
    assert (plan.suite, plan.options.filler, plan.models.judge) == ("agents", True, None)
    assert plan.workload == run[0].plan["workload"]


def test_check_gives_each_error(estimate):
    checks = json.loads(estimate([crowd()], "--check --json").output)["checks"]
    assert [(one["quantity"], one["fitted_to"], one["agents"], one["held"]) for one in checks] == [
        ("disk", 100, 1000, True),
        ("ram", 100, 1000, True),
    ]
    assert "1,000 agents of 2k events" in estimate([crowd()], "--check").output


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--agents 5", "--events is missing"),
        ("--agents 50,000 --events 1", "--agents: '50,000' is no count"),
        ("--events 1e99", "too many"),
        ("--events 1 --writes 5/week", "--writes: '5/week' is no rate"),
        ("--events 1 --queries nan", "--queries: 'nan' is no rate"),
        ("--events 1 --machine-ram 64", "is 64 bytes"),
        ("--events 1 --price machine=3", "Did you mean machine_month?"),
        ("--events 1 --price 3", "write NAME=N"),
        ("--events 1 --prices absent.yaml", "absent.yaml: No such file"),
        ("--events 1 ./absent", "has no manifest.json"),
        ("--check --agents 5", "no other flag"),
        ("--check", "two sizes"),
    ],
)
def test_bad_input_names_its_place(estimate, flags, said):
    result = estimate([scaling([1000])], flags)
    assert result.exit_code == 2 and said in result.output


@pytest.mark.parametrize(
    "text",
    ["Machine-Month: 120\r\ndisk_gb_month: '8e-2' # a month\r\n", '{"machine_month": 120, "disk_gb_month": 0.08}'],
)
def test_prices_are_read_and_flags_override_them(tmp_path, text):
    (path := tmp_path / "prices").write_text(text, encoding="utf-16")
    assert read_prices(path, ["machine_month=0"]) == Prices(machine_month=0, disk_gb_month=0.08)


@pytest.mark.parametrize("value", ["1,200", "0,02", "$3", "-1", ".inf", "true", "", "[1]"])
def test_a_price_that_is_no_plain_number_is_refused_with_its_line(tmp_path, value):
    (path := tmp_path / "prices.yaml").write_text(f"disk_gb_month: 1\nmachine_month: {value}\n")
    with pytest.raises(InputError, match=r"line 2, machine_month: .* is no price"):
        read_prices(path, [])
