"""What the Python API makes of stored runs, and of bad input."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import memcurve
from memcurve.bundles.frames import _with_pairs
from memcurve.cli import app
from memcurve.plans.keys import KeySource
from memcurve.progress import Progress
from tests.lab import ROOT

BUNDLE = ROOT / "tests/fixtures/format-1/bundle"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


def planned(plan=None, **keys):
    return KeySource(plan, keys, Path("classes").absolute(), Progress()).plan()


def test_importing_the_package_imports_nothing_heavy():
    code = "import sys, memcurve, memcurve.cli; sys.exit(bool({'pandas', 'pydantic', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_api_imports_no_database_and_no_http_client_until_it_needs_one():
    code = "import sys, memcurve.api; sys.exit(bool({'sqlalchemy', 'httpx'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_public_name_can_be_had():
    assert all(getattr(memcurve, name).__name__ == name for name in memcurve.__all__)


def test_keys_take_python_values():
    plan = planned(systems=("sqlite-fts", None), stages=(1000, "10k"), out=Path("out"), reader="scripted", k=None)
    assert [entry.name for entry in plan.systems] == ["sqlite-fts", "null"]
    assert (plan.stages, plan.out, plan.k) == ([1000, 10_000], Path("out").resolve(), 10)
    assert plan.models.reader.backend == "scripted"


def test_keys_override_a_plan_and_a_section_key_by_key(tmp_path):
    (file := tmp_path / "plan.yaml").write_text("systems: [recent]\nk: 5\noptions: {idle_s: 3, warmups: 7}\n")
    plan = planned(file, k=3, options={"idle_s": 0})
    assert (plan.systems[0].name, plan.k, plan.options.idle_s, plan.options.warmups) == ("recent", 3, 0, 7)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"systems": []}, "no system to measure"),
        ({"systems": ["sqlite-ftx"]}, r"^systems\[0\]: .*Did you mean sqlite-fts"),
        ({"stages": [10, 5]}, "^stages: each stage must be larger"),
        ({"stage": 5}, "^stage: unknown key. Did you mean stages"),
        ({"workload": "gone.csv"}, "gone.csv"),
        ({"workload": 5}, "^workload: "),
        ({"plan": "gone.yaml"}, "gone.yaml: No such file"),
        ({"plan": {"k": 5}}, "^plan: "),
        ({"out": BUNDLE}, "bundle"),
    ],
)
def test_bad_input_raises_and_names_the_key(keys, message):
    with pytest.raises(memcurve.InputError, match=message):
        memcurve.run(**{"systems": "null"} | keys)


@pytest.mark.parametrize("name", ["20200101-000000-abcd", "no/folder", Path("nothing"), Path()])
def test_what_is_no_run_is_not_loaded(name):
    with pytest.raises(memcurve.InputError):
        memcurve.load(name)


def test_a_changed_bundle_fails_to_verify_and_is_not_loaded(tmp_path):
    run = memcurve.load(copy := shutil.copytree(BUNDLE, tmp_path / "copy"))
    assert run.verify()
    with (copy / "measurements.csv").open("a") as file:
        file.write("\n")
    assert not run.verify()
    assert "measurements.csv" in run.verify().faults[0]
    with pytest.raises(memcurve.InputError, match=r"measurements\.csv"):
        memcurve.load(copy)


def test_the_parts_of_a_run_make_up_its_frame():
    run = memcurve.load(BUNDLE)
    frame = run.frame()
    assert sum(len(run[system].frame()) for system in run.systems) == len(frame) > 0
    assert frame.system.notna().all()
    assert (frame.stage.dtype, frame.value.dtype) == ("Int64", "float64")
    with pytest.raises(memcurve.InputError, match="has no system 'other'"):
        run["other"]


def test_pairs_become_typed_columns_that_replace_none():
    frame = pd.DataFrame({"agents": [1, 2], "slice": ["agents=10;class=007;on=true", "all"]})
    split = _with_pairs(frame, "slice")
    assert split.iloc[0].to_dict() == frame.iloc[0].to_dict() | {"agents": 1, "slice_agents": 10, "class": "007"}
    assert (split.slice_agents.dtype, split.on.dtype) == ("Int64", "boolean")


def test_an_imported_run_is_listed_and_loaded_by_its_id(home):
    assert json.loads(CliRunner().invoke(app, ["runs", "--json"]).output) == []
    assert CliRunner().invoke(app, ["import", str(BUNDLE)]).exit_code == 0
    (listed,) = json.loads(CliRunner().invoke(app, ["runs", "--json"]).output)
    run = memcurve.load(listed["id"])
    assert (listed["state"], listed["suite"], listed["bundle"]) == ("done", "scaling", str(run.folder))
    assert run.folder == home / "runs" / run.id
    assert run.frame().equals(memcurve.load(BUNDLE).frame())
    assert CliRunner().invoke(app, ["runs"]).output.splitlines()[1].startswith(run.id)
