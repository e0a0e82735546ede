import json
import re
from itertools import groupby

import pytest

import memcurve
from memcurve.errors import InputError
from memcurve.plans.inputs import prepare_inputs
from memcurve.plans.source import PlanSource
from memcurve.progress import Progress
from memcurve_analysis.catalogue import BEHIND, RANK
from memcurve_analysis.results import Results
from memcurve_results.bundle import Bundle
from memcurve_suites.scaling.findings import answers as answers_of
from memcurve_workloads.model import WorkloadError

PEOPLE, SESSIONS, TURNS = 10, 12, 5
GOLD_EVENTS = PEOPLE * 2 * TURNS


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def said(person, session, turn):
    return f"p{person}s{session}t{turn} was said"


@pytest.fixture
def labelled(tmp_path):
    """Each person's gold is the last turn of their first two sessions."""
    events = (
        {"agent": person, "session": session, "id": f"{session}.{turn}", "text": said(person, session, turn)}
        for person in range(PEOPLE)
        for session in range(SESSIONS)
        for turn in range(TURNS)
    )
    questions = (
        {"agent": person, "question": f"p{person}s0t4 p{person}s1t4?", "evidence": ["0.4", "1.4"]}
        for person in range(PEOPLE)
    )
    return {
        "workload": write_lines(tmp_path / "a.jsonl", events),
        "questions": write_lines(tmp_path / "q.jsonl", questions),
    }


@pytest.fixture
def log(tmp_path):
    """It has no sessions."""
    return write_lines(tmp_path / "log.jsonl", ({"role": "user", "content": f"private {n}"} for n in range(400)))


@pytest.fixture
def data_set(tmp_path):
    instances = [
        {
            "question_id": f"i{number}",
            "question_type": "single-session-user",
            "question": f"What is pet{number} called?",
            "answer": f"Rex{number}",
            "question_date": "2023/05/30 (Tue) 23:40",
            "haystack_session_ids": [f"answer_{number}", f"other_{number}"],
            "haystack_dates": ["2023/05/20 (Sat) 02:21", "2023/05/21 (Sun) 02:21"],
            "haystack_sessions": [
                [
                    {"role": "user", "content": f"pet{number} is called Rex{number}", "has_answer": True},
                    {"role": "assistant", "content": f"noted {number}"},
                ],
                [{"role": "user", "content": f"weather {number} {turn}"} for turn in range(20)],
            ],
            "answer_session_ids": [f"answer_{number}"],
        }
        for number in range(6)
    ]
    (tmp_path / "set.json").write_text(json.dumps(instances))
    return str(tmp_path / "set.json")


@pytest.fixture
def prepared(tmp_path):
    def prepare(**keys):
        (scratch := tmp_path / "scratch").mkdir(exist_ok=True)
        try:
            return prepare_inputs(PlanSource(None, {"systems": ["null"]} | keys).plan(), scratch, Progress())
        finally:
            assert not list(scratch.glob("workload-*"))

    return prepare


def sent(script, stage, history=0):
    return list(map(json.loads, script.lines(history, stage)))


def texts(script, stage, history=0):
    return [event["text"] for event in sent(script, stage, history)]


def gold_places(stage):
    return [[at for fact in question.gold for at in fact.positions] for question in stage.questions]


def test_a_spread_stage_has_the_pooled_stages_events_and_questions(prepared, labelled):
    first = prepared(**labelled, pool=True, stages="100,303,600").script
    pooled = {stage.size: sorted(texts(first, stage.size)) for stage in first.stages}
    script = prepared(**labelled, spread=True, stages="100,303,600").script
    for stage in script.stages:
        stored = texts(script, stage.size)
        assert sorted(stored) == pooled[stage.size] and stage.new_events == stage.size
        assert [[stored[at] for at in places] for places in gold_places(stage)] == [
            [said(person, 0, 4), said(person, 1, 4)] for person in range(PEOPLE)
        ]
        assert stage.again == stage.questions and (stage.record.panel, stage.record.reworded) == (PEOPLE, 0)


def test_spread_gold_fills_each_fifth_and_keeps_its_sessions_and_each_persons_order(prepared, labelled):
    script = prepared(**labelled, spread=True, stages="600").script
    places = gold_places(script.stages[0])
    assert sorted(at // 120 for own in places for at in own) == sorted([0, 1, 2, 3, 4] * 4)
    assert all(earlier < later for earlier, later in places)
    assert places != sorted(places)
    assert {len(list(run)) for _, run in groupby(event["session"] for event in sent(script, 600))} == {TURNS}


def test_a_spread_stage_too_small_for_the_gold_is_refused(prepared, labelled):
    with pytest.raises(WorkloadError, match=f"Start at {GOLD_EVENTS} or more"):
        prepared(**labelled, spread=True, stages="50,600")


def test_gold_spreads_through_filler_too(prepared, labelled, log):
    script = prepared(**labelled, spread=True, filler=log, stages="1000").script
    assert max(map(max, gold_places(script.stages[0]))) > 900


def test_a_data_sets_gold_is_mixed_through_a_log_that_has_no_sessions(prepared, log, data_set):
    script, workload, notes = prepared(workload=log, mix=data_set)
    (stage,) = script.stages
    stored, places = texts(script, stage.size), [at for (at,) in gold_places(stage)]
    assert [text for text in stored if text.startswith("private")] == [f"private {n}" for n in range(400)]
    assert [stored[at] for at in places] == [f"pet{n} is called Rex{n}" for n in range(6)]
    assert stage.size == 412 and len({at // 50 for at in places}) == 6
    assert (workload.kind, workload.planted, workload.details["mix_licence"]) == ("chat", False, "MIT")
    assert notes[0].startswith("Systems are ranked on the questions of a data set")


def test_a_mix_keeps_its_order_when_its_plan_is_read_again(log, data_set):
    plan = PlanSource(None, {"systems": ["null"], "workload": log, "mix": data_set, "spread": False}).plan()
    assert not type(plan).model_validate(plan.model_dump(mode="json")).outline.fresh_stages


def test_real_filler_has_no_repeat_and_none_of_the_historys_own_sessions(prepared, labelled):
    everything = PEOPLE * SESSIONS * TURNS
    script, workload, notes = prepared(**labelled, filler=labelled["workload"], stages=[everything])
    for person in range(PEOPLE):
        events = sent(script, everything, person)
        assert len({event["text"] for event in events}) == everything
        assert [event["time"] for event in events] == sorted(event["time"] for event in events)
        assert len({event["session"] for event in events}) == PEOPLE * SESSIONS
    assert workload.details["filler_sha256"] == workload.details["sha256"]
    assert any(note.startswith("Agents share some filler") for note in notes)


def test_a_filler_session_that_holds_a_historys_gold_is_left_out_of_that_history(prepared, labelled, tmp_path):
    rows = [{"session": n // 2, "text": f"other {n}"} for n in range(20)]
    rows[1]["text"] = said(0, 1, 4)
    script = prepared(**labelled, filler=write_lines(tmp_path / "f.jsonl", rows), stages="78").script
    assert texts(script, 78)[60:] == [f"other {n}" for n in range(2, 20)]
    assert said(0, 1, 4) in texts(script, 78, PEOPLE - 1)


def test_agents_get_filler_of_their_own_while_it_lasts(prepared, labelled, tmp_path):
    filler = write_lines(tmp_path / "f.jsonl", ({"session": n // 4, "text": f"other {n}"} for n in range(400)))
    script, _, notes = prepared(**labelled, filler=filler, suite="agents", agents="10", events_per_agent="100")
    assert len({text for agent in range(PEOPLE) for text in texts(script, 100, agent)}) == 1000
    assert notes[0] == "Histories are extended with the sessions of another file or data set. Source: f.jsonl."
    assert not any("share some filler" in note for note in notes)


def test_a_data_set_as_filler_is_credited_and_sends_no_label(prepared, log, data_set):
    script, workload, _ = prepared(workload=log, filler=data_set, stages="532", options={"plant": False})
    assert not re.search(rb"answer_|other_|filler", b"".join(script.lines(0, 532)))
    assert texts(script, 532)[400] == "pet0 is called Rex0"
    assert workload.details["filler_credit"].startswith("LongMemEval")


def test_too_little_filler_is_refused_with_the_size_that_it_reaches(prepared, log, data_set):
    with pytest.raises(WorkloadError, match=r"needs 533\. Ask for at most 532"):
        prepared(workload=log, filler=data_set, stages="533")


def test_the_flag_takes_true_for_generated_filler(prepared, log):
    assert "filler_seed" in prepared(workload=log, filler="true", stages="500").workload.details


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"spread": True}, "--spread: the synthetic world"),
        ({"mix": "locomo"}, "--mix: the synthetic world"),
        ({"workload": "a", "questions": "b", "mix": "locomo"}, "--mix: this is for a file without questions"),
        ({"workload": "a", "mix": "locomo", "suite": "agents"}, "--mix: the agents suite needs many histories"),
        ({"workload": "a", "spread": True, "pool": False}, "--spread: this spreads the gold of a pooled history"),
    ],
)
def test_a_plan_that_cannot_be_followed_names_its_flag(keys, fault):
    with pytest.raises(InputError, match=fault):
        PlanSource(None, {"systems": ["null"]} | keys).plan()


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))
    quick = {"idle_s": 0, "single_writes": 5, "warmups": 1, "probe_s": 0}
    return lambda **keys: memcurve.run(progress=False, options=quick, **keys)


@pytest.mark.slow
def test_each_spread_size_is_measured_from_an_empty_start(run, labelled, lab):
    done = run(systems=["file-jsonl", "gold-evidence"], **labelled, spread=True, stages="200,600")
    rows = done.frame()
    own = rows[(rows.system == "file-jsonl") & (rows.stage == 600) & (rows.slice == "all")].set_index("metric")
    assert own.events.max() == 600 and own.n["ingest_events_per_s"] == 595
    small, large = rows[(rows.system == "file-jsonl") & (rows.metric == "disk_bytes") & (rows.slice == "all")].value
    assert large / small == pytest.approx(3, rel=0.15)
    assert own.value["disk_bytes_per_event"] == pytest.approx((large - small) / 400)
    assert rows[(rows.metric == "recall@10") & (rows.slice == "panel")].value.tolist() == [1] * 4
    assert rows[rows.metric == "recall_change"].n.tolist() == [PEOPLE] * 2
    assert lab.memcurve("verify", done.folder).status == 0


@pytest.mark.slow
def test_a_run_without_text_names_neither_its_log_nor_its_filler(run, log, data_set, labelled):
    done = run(
        systems=["file-jsonl"], workload=log, mix=data_set, filler=labelled["workload"], stages="500", no_text=True
    )
    written = b"".join(file.read_bytes() for file in done.folder.rglob("*") if file.is_file())
    assert not re.search(rb"log\.jsonl|a\.jsonl|set\.json|private \d|was said", written)
    assert done.manifest.workload.name == "chat + a data set (mixed in) + real filler"
    assert "A further note was left out." not in done.manifest.notes[:3]


@pytest.mark.slow
def test_planted_facts_name_no_winner_and_still_gate_a_system_against_itself(run, log):
    done = run(systems=["sqlite-fts", "null", {"name": "again", "use": "sqlite-fts"}], workload=log, stages="200,400")
    answers = {one.name: one for one in answers_of([Results(done.manifest, list(Bundle(done.folder).measurements()))])}
    assert answers["storage"].findings
    assert {answers[name].why_not for name in ("recall", "frontier")} == {"Planted facts rank no systems."}
    assert not {RANK, BEHIND} & set(done.frame().metric)
    apart = memcurve.compare(done["null"], done["sqlite-fts"], fail_on="recall@10:-0.02")
    verdicts = apart.frame().set_index("metric").verdict
    assert set(verdicts["recall@10"]) == {"not ranked"} and set(verdicts["disk_bytes"]) == {"worse"}
    assert not apart.passed
    assert memcurve.compare(done["sqlite-fts"], done["again"], fail_on="recall@10:-0.02").passed
    assert any("`--mix DATA_SET`" in note and "memcurve questions log.jsonl" in note for note in done.manifest.notes)
