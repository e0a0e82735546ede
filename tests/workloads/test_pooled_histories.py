import json
import re

import pytest

import memcurve
from memcurve.errors import InputError
from memcurve.plans.inputs import prepare_inputs
from memcurve.plans.source import PlanSource
from memcurve.plans.suites import SUITES
from memcurve.progress import Progress
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.opening import open_workload

# Both call their sessions 1 and 2. Ann's first has the words of Bob's second.
EVENTS = """agent,id,session,time,text
ann,a,1,2025-03-01,hello
ann,b,1,2025-03-01,my bike is red
ann,c,2,2025-03-02,I keep bees
ann,d,3,2025-03-03,it rains
ann,e,2,2025-03-04,in two hives
bob,a,1,2024-01-01,hello
bob,b,2,2024-01-02,hello
bob,c,2,2024-01-02,my bike is red
"""
QUESTIONS = """agent,question,evidence,answer,time
ann,How many hives?,e,two,2025-06-01
bob,What colour is my bike?,c,red,
bob,Do I keep bees?,,,
bob,Where do I live?,,Oslo,
"""


@pytest.fixture
def files(tmp_path):
    def write(events=EVENTS, questions=QUESTIONS):
        (tmp_path / "events.csv").write_text(events)
        (tmp_path / "questions.csv").write_text(questions or "")
        return tmp_path / "events.csv", questions and tmp_path / "questions.csv"

    return write


@pytest.fixture
def pooled(files, tmp_path):
    opened = []

    def load(*texts, queries=None):
        opened.append(open_workload(*files(*texts), tmp_path / "scratch", pool=True, queries=queries))
        (length,) = opened[-1].lengths
        return list(opened[-1].events(0, 0, length)), opened[-1].questions(length, queries), opened[-1].provenance

    yield load
    for workload in opened:
        workload.close()
    assert not list((tmp_path / "scratch").iterdir())


def plan_of(**keys):
    return PlanSource(None, {"systems": ["null"], "pool": True} | keys).plan()


def gold(question):
    return [(*fact.positions, fact.text) for fact in question.gold]


def test_gold_sessions_come_first_and_a_session_is_stored_once(pooled):
    events, questions, provenance = pooled()
    texts = ["I keep bees", "in two hives", "hello", "my bike is red", "it rains", "hello"]
    assert [event.text for event in events] == texts
    assert list(map(gold, questions)) == [[(1, "in two hives")], [(3, "my bike is red")]]
    assert (provenance.details["pooled_gold_events"], provenance.details["pooled_repeated_sessions"]) == (4, 1)


def test_sessions_of_one_name_stay_apart(pooled):
    sessions = [event.session for event in pooled()[0]]
    assert [sessions.index(session) for session in sessions] == [0, 0, 2, 2, 4, 5]


def test_events_and_questions_keep_the_times_of_their_own_history(pooled):
    events, questions, _ = pooled()
    assert [event.time[:10] for event in events[1:5]] == ["2025-03-04", "2024-01-02", "2024-01-02", "2025-03-03"]
    assert [question.time[:10] for question in questions] == ["2025-06-01", "2024-01-02"]


def test_questions_without_evidence_are_left_out_and_counted(pooled):
    _, questions, provenance = pooled()
    assert [question.id for question in questions] == ["q1", "q2"]
    assert provenance.details["pooled_questions_left_out"] == 2


def test_only_the_gold_of_the_asked_questions_comes_first(pooled):
    events, (question,), provenance = pooled(queries=1)
    assert [event.text for event in events[:3]] == ["hello", "my bike is red", "I keep bees"]
    assert (gold(question), provenance.details["pooled_gold_events"]) == ([(1, "my bike is red")], 2)


def test_gold_follows_to_the_stored_copy_and_another_time_is_counted(pooled):
    _, questions, provenance = pooled(EVENTS, "agent,question,evidence\nann,Mine?,b\nbob,And mine?,c\n")
    assert list(map(gold, questions)) == [[(1, "my bike is red")]] * 2
    assert provenance.repairs["questions whose gold is stored once, at the time of another copy"] == 1


def test_two_copies_of_an_event_are_one_piece_of_gold(pooled):
    _, (question,), _ = pooled("session,text\n1,I ran\n2,I ran\n", "question,evidence\nDid I?,1 2\n")
    assert gold(question) == [(0, "I ran")]


def test_sessions_that_are_cut_into_other_turns_are_both_stored(pooled):
    events, _, _ = pooled("session,text\n1,ab\n1,c\n2,a\n2,bc\n", "question,evidence\nWhich?,1\n")
    assert len(events) == 4


def test_questions_cluster_by_the_history_that_they_came_from(pooled):
    _, questions, _ = pooled(EVENTS, "agent,question,evidence\nann,One?,b\nann,Two?,c\nbob,Three?,a\n")
    assert [question.entity for question in questions] == ["history 0", "history 0", "history 1"]
    _, questions, _ = pooled("text\na\nb\n", "question,evidence\nOne?,1\nTwo?,2\n")
    assert [question.entity for question in questions] == [None, None]


@pytest.mark.parametrize("questions", [None, "agent,question,evidence,answer\nann,Where?,,Oslo\n"])
def test_a_file_without_evidence_is_refused(pooled, questions):
    with pytest.raises(WorkloadError, match=r"events\.csv: options\.pool needs questions with evidence"):
        pooled(EVENTS, questions)


def test_the_synthetic_world_is_refused():
    with pytest.raises(InputError, match="--pool: the synthetic world is one history"):
        plan_of()


@pytest.mark.parametrize("suite", sorted(set(SUITES) - {"scaling", "budget", "load"}))
def test_a_suite_that_cannot_take_it_is_refused_by_name(files, suite):
    with pytest.raises(InputError, match=f"--pool: .*{suite}"):
        plan_of(suite=suite, workload=files()[0])


def test_stages_begin_at_the_first_round_size_that_holds_all_gold(files, tmp_path):
    rows = "".join(f"p{n % 5},{n},{n % 10},note {n}\n" for n in range(120))
    events, questions = files("agent,id,session,text\n" + rows, "question,evidence\nWhich?,119\n")
    _, workload, notes = prepare_inputs(plan_of(workload=events, questions=questions), tmp_path, Progress())
    assert [(stage.stage, stage.questions) for stage in workload.stages] == [(30, 1), (100, 1), (120, 1)]
    assert (workload.name, workload.agents) == ("events.csv (pooled)", 1)
    assert re.search(r"from 5 people's.* fair answer.* oldest text: it lies in the first 12 events", " ".join(notes))


def test_a_plan_without_it_is_written_as_before():
    assert "pool" not in plan_of(pool=False).model_dump()["options"]


@pytest.mark.slow
def test_longmemeval_pooled_asks_the_same_questions_of_a_growing_history(longmemeval_file, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))
    keys = {"workload": longmemeval_file, "pool": True, "no_text": True, "out": tmp_path / "out"}
    options = {"idle_s": 0, "probe_s": 0, "single_writes": 5}
    frame = memcurve.run(systems=["sqlite-fts"], options=options, progress=False, **keys).frame()
    recall = frame.query("metric == 'recall@10' and slice == 'all'")
    assert (list(recall.stage), set(recall.n)) == ([1000, 3000, 10_000, 14_453], {28})
    assert list(recall.value) == pytest.approx([0.780, 0.750, 0.649, 0.595], abs=0.002)
    assert all(recall.low < recall.value)
    assert all("pooled" in note for note in frame.query("metric == 'recall_any@10'").note)

    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    assert manifest["workload"]["name"] == "longmemeval (pooled)"
    assert len({stage["questions_sha256"] for stage in manifest["workload"]["stages"]}) == 1
    assert re.search(r"pooled from 30 people's.* oldest text.* left out: 2\.", " ".join(manifest["notes"]))
