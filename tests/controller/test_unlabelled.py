import json

import pytest

from memcurve.plans.inputs import prepare_inputs
from memcurve.plans.plan import Plan
from memcurve.progress import Progress


def write_log(path, users, events):
    rows = (
        {"agent": f"user {user}", "id": f"m{n}", "text": f"Message {n}: my dentist is late.", "time": 1700000000 + n}
        for n in range(events)
        for user in range(users)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


@pytest.fixture
def prepare(tmp_path):
    def prepare(**keys):
        plan = Plan.model_validate({"systems": ["null"], "workload": write_log(tmp_path / "log", 2, 100)} | keys)
        _, record, notes = prepare_inputs(plan, tmp_path, Progress())
        return record, " ".join(notes)

    return prepare


@pytest.mark.slow
def test_an_unlabelled_log_of_50_users_runs_with_one_command(lab):
    log = write_log(lab.folder / "log.jsonl", 50, 40)
    done = lab.memcurve("run", "--workload", log, "--system", "sqlite-fts", "--system", "null", "--out", lab.out)
    assert done.status == 0, done.output
    assert {(row["workload"], row["agents"]) for row in done.rows()} == {("log.jsonl + planted facts", "50")}
    assert done.row("sqlite-fts", "recall@10")["n"] == "50"
    assert done.value("sqlite-fts", "recall@10", slice="class=planted-literal") > done.value("null", "recall@10") == 0
    assert done.manifest["workload"]["details"]["planted_share_at_44"] == pytest.approx(4 / 44, abs=1e-6)
    for shown in (done.output, (lab.out / "report.html").read_text()):
        assert "measured on planted facts" in " ".join(shown.split())


def test_planting_can_be_switched_off_or_turned_up(prepare):
    record, notes = prepare(options={"plant": False})
    assert (record.name, record.stages[0].events, record.stages[0].questions) == ("log", 200, 0)
    assert "only the cost" in notes and "planted" not in notes
    assert prepare(options={"planted_share": 0.2})[0].stages[0].events > prepare()[0].stages[0].events > 200


def test_stages_beyond_a_history_are_cut_and_the_note_names_filler(prepare):
    record, notes = prepare(stages=[50, 1000])
    assert [stage.stage for stage in record.stages] == [50, 104]
    assert "options.filler" in notes


def test_filler_reaches_each_stage_of_a_labelled_file_and_states_its_share(prepare, tmp_path):
    (tmp_path / "asked.csv").write_text("question,evidence,agent\nWho is late?,m3,user 1\n")
    record, notes = prepare(stages=[50, 400, 1000], questions=tmp_path / "asked.csv", options={"filler": True})
    assert record.name == "log + filler"
    assert [(stage.events, stage.questions) for stage in record.stages] == [(100, 1), (800, 1), (2000, 1)]
    assert [record.details[f"filler_share_at_{stage}"] for stage in (50, 400, 1000)] == [0, 0.75, 0.9]
    assert "0% at 50, 75% at 400, 90% at 1k" in notes and "planted" not in notes


@pytest.mark.parametrize(("columns", "is_told"), [({}, True), ({"time": "Date"}, False)])
def test_an_ignored_column_comes_with_the_way_to_map_it(tmp_path, columns, is_told):
    (tmp_path / "events.csv").write_text("Date,Text\n2026-01-04,The boiler was serviced.\n")
    keys = {"systems": ["null"], "workload": str(tmp_path / "events.csv"), "options": {"columns": columns}}
    progress, told = Progress(), []
    progress.warn = told.append
    prepare_inputs(Plan.model_validate(keys), tmp_path, progress)
    assert any("--column time=NAME" in message for message in told) == is_told
