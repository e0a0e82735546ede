"""A suite in a folder outside the tree, by the example."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

import memcurve
from memcurve.cli import app
from memcurve.errors import InputError
from memcurve.plans.plan import Plan
from memcurve.plans.source import PlanError, checked_plan
from memcurve.server.admission import admit
from memcurve.server.permissions import forbidden
from memcurve.server.problems import RefusedError
from memcurve.server.settings import Policy
from memcurve_analysis import suites
from memcurve_analysis.redaction.rules import LEFT_OUT
from memcurve_analysis.suites import SuiteError, find_suite, load_suite
from tests.evidence.bundles import reseal
from tests.lab import Lab

EXAMPLE = Path(__file__).parents[2] / "examples/suite"
CANARY = "\nimport pathlib\n\npathlib.Path(__file__).with_name('canary').touch()\n"
FAIL_ONCE = """
import dataclasses, pathlib
from memcurve_suites.api import CellFailedError

def _run(lab, script):
    if not (mark := pathlib.Path(__file__).with_name("failed")).exists():
        mark.touch()
        raise CellFailedError("it was planted to")
    run(lab, script)

SUITE = dataclasses.replace(SUITE, run=_run)
"""


def copied(folder, ending=""):
    shutil.copytree(EXAMPLE, folder / "mine")
    (folder / "mine/__init__.py").write_text((EXAMPLE / "__init__.py").read_text() + ending)
    return folder / "mine"


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def refusal(folder, **keys):
    with pytest.raises(PlanError) as raised:
        checked_plan({"systems": ["null"], "suite": "./mine"} | keys, folder)
    return raised.value.faults[0]


@pytest.fixture(autouse=True)
def another_lab(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "another"))
    monkeypatch.setattr(suites, "_by_folder", {})


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("typos"))
    copied(lab.folder, CANARY)
    finished = lab.run(suite="./mine", systems=["sqlite-fts"], queries=60, options={"typos": {"share": 1}})
    assert finished.status == 0, finished.output
    return lab, finished


def test_the_example_has_under_150_lines():
    assert sum(len(path.read_text().splitlines()) for path in EXAMPLE.glob("*.py")) < 150


def test_its_options_stand_under_its_name_and_are_checked_like_any(tmp_path):
    copied(tmp_path)
    plan = checked_plan({"systems": ["null"], "suite": "./mine"}, tmp_path)
    assert plan.model_dump()["options"]["typos"] == {"share": 0.5}
    place, why = refusal(tmp_path, options={"typos": {"shar": 1}})
    assert place == ["options", "typos", "shar"] and "Did you mean share?" in why
    assert "this is for the load suite" in refusal(tmp_path, options={"load": {}})[1]
    assert "without a cluster" in refusal(tmp_path, cluster="127.0.0.1:6379")[1]


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("SUITE = Suite(name='load', run=run)", "load is a built-in suite"),
        ("SUITE = Suite(name='../up', run=run)", "cannot name a suite"),
        ("SUITE = Suite(name='batch', run=run, options=TypoOptions)", "batch, which is taken"),
        ("SUITE = 1", "sets no suite"),
        ("1 / 0", "__init__.py, line 13: ZeroDivisionError"),
    ],
)
def test_a_faulty_folder_is_refused_with_its_cause(tmp_path, ending, said):
    copied(tmp_path, ending)
    place, why = refusal(tmp_path)
    assert place == ["suite"] and said in why


def test_an_edit_is_seen_by_a_process_that_has_the_old_code(tmp_path):
    folder = copied(tmp_path)
    assert load_suite(folder) is load_suite(folder) is find_suite("typos")
    (folder / "protocol.py").write_text((folder / "protocol.py").read_text().replace("0.5", "0.7"))
    assert load_suite(folder).options().share == 0.7


def test_no_code_is_run_for_a_name_a_stored_plan_or_a_post_without_leave(tmp_path):
    folder = copied(tmp_path, CANARY)
    posted = {"systems": ["null"], "suite": str(folder)}
    for name in (str(folder), "../mine", "typos", "common", "common.scenarios", "api"):
        with pytest.raises(SuiteError, match="give --suite FOLDER"):
            find_suite(name)
    with pytest.raises(ValueError, match="or a suite's folder"):
        Plan.model_validate(posted)
    with pytest.raises(RefusedError):
        admit(json.dumps(posted).encode(), Policy(), None)
    assert not (folder / "canary").exists()
    (fault,) = forbidden(posted, Policy())
    assert fault.field == "suite" and "commands and paths" in fault.detail
    assert admit(json.dumps(posted).encode(), Policy(allowed={"commands", "paths"}), None)[0].suite_folder == folder


@pytest.mark.slow
def test_it_shows_its_table_and_chart(measured):
    lab, finished = measured
    page = (lab.out / "report.html").read_text()
    assert "typos" in finished.output and "written" in finished.output
    assert "All figures" in page and "Recall with typos" in page and "<svg" in page
    rows = memcurve.load(lab.out, suite=lab.folder / "mine").frame().query("stage == 200").set_index("metric").value
    assert rows["recall_with_typos"] < rows["recall_as_written"] - 0.2
    assert yaml.safe_load((lab.out / "plan.yaml").read_text())["suite"] == str(lab.folder / "mine")


@pytest.mark.slow
def test_it_verifies_plainly_in_the_lab_that_ran_it(measured, monkeypatch):
    lab, _ = measured
    monkeypatch.setenv("MEMCURVE_HOME", lab.env["MEMCURVE_HOME"])
    assert command("verify", lab.out).exit_code == 0


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["verify", "import", "report", "compare"])
def test_another_lab_needs_its_folder_and_never_takes_it_from_the_bundle(measured, tmp_path, verb):
    lab, _ = measured
    out, canary = shutil.copytree(lab.out, tmp_path / "out"), lab.folder / "mine/canary"
    canary.unlink(missing_ok=True)
    arguments = [verb, out, *[out] * (verb == "compare")]
    refused = command(*arguments)
    assert (refused.exit_code, canary.exists()) == (2, False) and "give --suite FOLDER" in refused.output
    given = command(*arguments, "--suite", lab.folder / "mine")
    assert (given.exit_code, canary.exists()) == (0, True), given.output


@pytest.mark.slow
def test_a_bundle_that_is_forged_to_name_a_folder_runs_no_code(measured, tmp_path):
    out, folder = shutil.copytree(measured[0].out, tmp_path / "out"), copied(tmp_path, CANARY)
    manifest = json.loads((out / "manifest.json").read_text())
    manifest["plan"]["suite"] = manifest["suite_folder"] = str(folder)
    (out / "manifest.json").write_text(json.dumps(manifest))
    reseal(out)
    for verb in ("verify", "import", "report"):
        assert "give --suite FOLDER" in command(verb, out).output
    with suppress(InputError):
        memcurve.load(out).questions()
    assert not (folder / "canary").exists()


@pytest.mark.slow
def test_it_resumes_unless_edited_and_leaves_out_its_text(tmp_path):
    lab, folder = Lab(tmp_path), copied(tmp_path, FAIL_ONCE)
    assert lab.run(suite="./mine", systems=["sqlite-fts"], stages=[100], no_text=True).status == 1
    code = (folder / "protocol.py").read_text()
    (folder / "protocol.py").write_text(code.replace("{4,}", "{5,}"))
    refused = lab.memcurve("resume", lab.out)
    assert refused.status == 2 and "The code of the suite" in refused.output
    (folder / "protocol.py").write_text(code)
    assert (resumed := lab.memcurve("resume", lab.out)).status == 0, resumed.output
    run = memcurve.load(lab.out, suite=folder)
    assert run.verify() and run.frame().query("metric == 'recall_with_typos'").value.notna().all()
    (trials,) = lab.out.rglob("trials.jsonl")
    assert {json.loads(line)["typed"] for line in trials.read_text().splitlines()} == {LEFT_OUT}
    assert not [path for path in lab.out.rglob("*") if path.is_file() and str(folder).encode() in path.read_bytes()]


@pytest.mark.slow
def test_verify_names_an_edit_to_the_suite_as_the_cause(measured, tmp_path):
    figures = copied(tmp_path, CANARY) / "figures.py"
    figures.write_text(figures.read_text().replace("fmean(scores)", "fmean(scores) / 2"))
    result = command("verify", measured[1].out, "--suite", figures.parent)
    assert result.exit_code == 1 and "has changed since this run" in " ".join(result.output.split())
