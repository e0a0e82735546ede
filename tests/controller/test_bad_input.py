import subprocess
import sys

import pytest
from typer.testing import CliRunner

from memcurve.cli import app
from memcurve.plans.source import PlanSource
from memcurve_results.database import Database


@pytest.fixture
def refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))

    def refused(*arguments):
        result = CliRunner().invoke(app, ["run", "--out", "out", *arguments])
        assert result.exit_code == 2, result.output
        (tmp_path / "home").mkdir(exist_ok=True)
        with Database.at(tmp_path / "home/results.sqlite") as database:
            assert database.run_ids() == []
        assert not list(tmp_path.glob("home/scratch/*"))
        return result.output

    return refused


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "no system to measure"),
        ("--system sqlite-ft", "--system sqlite-ft: there is no system 'sqlite-ft'. Did you mean sqlite-fts?"),
        ("--system null --system null", "listed twice"),
        ("--system http://127.0.0.1:1", "NAME=URL"),
        ("--system a=127.0.0.1:1", "no http(s) URL"),
        ("--system ./nowhere", "system.yaml"),
        ("--system null --stages 10,000", "--stages: '000' is no count"),
        ("--system null --stages 10k,1k", "larger than the one before"),
        ("--system null --k 0", "--k: '0' is no count"),
        ("--system null --suite speed", "--suite: this should be 'scaling'"),
        ("--system null --workload nothing.csv", "nothing.csv"),
        ("--system null --questions q.csv", "synthetic world has its own"),
        ("absent.yaml", "absent.yaml: No such file"),
    ],
)
def test_a_bad_flag_is_named(refused, flags, message):
    assert message in refused(*flags.split())


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("", "it is empty"),
        ("systems: [null", "line 1"),
        ("systems: [{name: f, fuse: [{use: recent, parms: {}}, sqlite-fts]}]", "unknown key. Did you mean params?"),
        ("systems: [null]\nstage: 1k", "line 2, stage: unknown key. Did you mean stages?"),
        ("systems: [null]\noptions:\n  idle: 1", "line 3, options.idle: unknown key. Did you mean idle_s?"),
        ("systems: [null]\nk: 5\nk: 6", "line 3: k is given twice"),
        ("systems:\n- null\n- nul", "line 3, systems[1]: there is no system 'nul'"),
        ("systems:\n- {use: recent, params: {size: 3}}", "no parameter 'size'"),
        ("systems:\n- {use: recent, params: {window: []}}", "list for window is empty"),
        ("systems:\n- {use: recent, url: 'http://127.0.0.1:1'}", "exactly one of"),
        ("systems:\n- {use: recent, watch: {pid: 1}}", "watch goes with url"),
        ("systems:\n- {name: a, command: [./absent]}", "no program"),
        ("systems:\n- {name: a, url: 'http://127.0.0.1:1', token_env: NOT_SET}", "NOT_SET is not set"),
        ("systems:\n- {name: a, url: 'http://127.0.0.1:1', watch: {path: absent}}", "absent to watch"),
        ("systems: [null]\nmodels: {embedder: {path: absent}}", "is no folder"),
    ],
)
def test_a_bad_plan_is_refused_with_its_line(refused, tmp_path, plan, message):
    (tmp_path / "plan.yaml").write_text(plan)
    assert message in refused("plan.yaml")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("events", "message"),
    [("", "empty"), ("id,text\na,one\na,two\n", "line 3"), ("id,text\nb,one\n", "questions.csv, line 2")],
)
def test_a_bad_file_is_refused_before_anything_starts(refused, tmp_path, events, message):
    (tmp_path / "events.csv").write_text(events)
    (tmp_path / "questions.csv").write_text("question,evidence\nWhich?,a\n")
    assert message in refused("--system", "null", "--workload", "events.csv", "--questions", "questions.csv")


def test_evidence_is_not_taken_for_row_numbers_beside_a_column_that_looks_like_the_id(refused, tmp_path):
    (tmp_path / "events.csv").write_text("message_id,text\n2,one\n1,two\n")
    (tmp_path / "questions.csv").write_text("question,evidence\nOne?,2\n")
    message = refused("--system", "null", "--workload", "events.csv", "--questions", "questions.csv")
    assert "events.csv, line 2" in message and "columns: {id: message_id}" in message


@pytest.mark.parametrize("name", ["manifest.json", "report.html"])
def test_an_out_that_holds_another_run_is_left_as_it_is(refused, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("theirs")
    assert "new folder" in refused("--system", "null")
    assert [file.read_text() for file in (tmp_path / "out").iterdir()] == ["theirs"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_flags_override_a_plan_and_its_paths_start_at_its_folder(tmp_path, encoding):
    text = '{\n\t"systems": [null, {"name": null}, {"name": "r", "use": "recent"}], "k": 3, "workload": "e.csv"}'
    (tmp_path / "plan.json").write_text(text, encoding=encoding)
    plan = PlanSource(tmp_path / "plan.json", {"stages": "500, 1.5k,1e4,1M", "k": "5", "seed": None}).plan()
    assert (plan.stages, plan.k, plan.workload) == ([500, 1500, 10_000, 1_000_000], 5, str(tmp_path / "e.csv"))
    assert [entry.use for entry in plan.systems] == ["null", "null", "recent"]
    assert [entry.use for entry in PlanSource(tmp_path / "plan.json", {"systems": ["r"]}).plan().systems] == ["recent"]


def test_help_imports_nothing_heavy():
    trace = subprocess.run([sys.executable, "-X", "importtime", "-m", "memcurve", "--help"], capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in trace.stderr.decode().splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "sqlalchemy", "fastapi", "vl_convert", "onnxruntime", "scipy", "httpx"}
