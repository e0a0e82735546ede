"""The encoding that a user names reaches every reader of their files."""

import json

import pytest
from typer.testing import CliRunner

from memcurve.cli import app
from memcurve.plans.plan import Plan
from memcurve.plans.source import PlanSource
from memcurve_workloads.opening import FileOptions, open_workload

POLISH = "Zażółć gęślą jaźń"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))
    (tmp_path / "e.csv").write_bytes(f"text\n{POLISH}\n".encode("cp1250"))
    (tmp_path / "q.csv").write_bytes("question,evidence\nJaką jaźń?,1\n".encode("cp1250"))
    flags = ["run", "--system", "recent", "--workload", "e.csv", "--questions", "q.csv", "--out", "out"]
    return lambda *more: CliRunner().invoke(app, [*flags, *more])


@pytest.mark.parametrize(
    ("flags", "message"), [([], "e.csv, line 2: this is not UTF-8"), (["--encoding", "hex"], "--encoding: this is no")]
)
def test_a_run_is_refused_until_the_encoding_is_named(run, flags, message):
    result = run(*flags)
    assert result.exit_code == 2 and message in result.output


@pytest.mark.slow
def test_a_run_reads_both_files_in_the_named_encoding(run, tmp_path):
    assert run("--encoding", "cp1250").exit_code == 0
    asked = json.dumps(json.loads((tmp_path / "out/queries.jsonl").read_bytes().splitlines()[-1]), ensure_ascii=False)
    assert POLISH in asked and "Jaką jaźń?" in asked


def test_the_flag_overrides_the_plan_and_travels_with_it(tmp_path):
    (tmp_path / "plan.yaml").write_text("systems: [recent]\nworkload: e.csv\noptions: {encoding: gbk, plant: false}")
    plan = PlanSource(tmp_path / "plan.yaml", {"encoding": "cp1250"}).plan()
    kept = Plan.model_validate_json(plan.model_dump_json(exclude_unset=True))
    assert (kept.options.encoding, kept.options.plant) == ("windows-1250", False)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["new.csv", "new.jsonl"])
def test_questions_written_about_such_a_file_are_read_back_beside_it(lab, name):
    events, out = lab.folder / "e.csv", lab.folder / name
    events.write_bytes("text\nŻaneta keeps the spare keys in the basement.\n".encode("cp1250"))
    finished = lab.memcurve("questions", events, "--reader", "scripted", "--encoding", "cp1250", "--out", out)
    assert "--encoding windows-1250" in finished.output
    workload = open_workload(events, out, lab.folder / "scratch", options=FileOptions(encoding="cp1250"))
    assert "Żaneta" in workload.questions(1, None)[0].text
    workload.close()
