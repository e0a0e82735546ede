import json
from contextlib import closing
from math import log2
from types import SimpleNamespace

import pytest

from memcurve.bundles.predictions import write_predictions
from memcurve.errors import InputError
from memcurve_analysis.reading.samples import AnswerSample, PassSample
from memcurve_workloads.datasets.longmemeval import rank_scores
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.opening import FileOptions, open_workload
from tests.budget.runs import row_of, run_here
from tests.lab import ROOT

SESSIONS = [
    [("user", "Hello.", False), ("assistant", "Try teal.", True)],
    [("assistant", "Anyone there?", False)],
    [("user", "Well.", False), ("assistant", "Yes?", False), ("user", "I chose blue.", True), ("user", "Bye.", False)],
]


def opened(tmp_path, **options):
    instance = {
        "question_id": "q1",
        "question_type": "multi-session",
        "question": "Which colour?",
        "answer": "blue",
        "question_date": "2023/05/30 (Tue) 23:40",
        "haystack_session_ids": ["a", "b", "c"],
        "haystack_dates": [f"2023/05/0{day} (Mon) 10:00" for day in (1, 2, 3)],
        "haystack_sessions": [[{"role": r, "content": c, "has_answer": a} for r, c, a in one] for one in SESSIONS],
    }
    (tmp_path / "set.json").write_text(json.dumps([instance]))
    with closing(open_workload(tmp_path / "set.json", None, tmp_path, options=FileOptions(**options))) as workload:
        (question,) = workload.questions(99, None)
        return [event.text for event in workload.events(0, 0, 99)], {f.positions[0]: f.text for f in question.gold}


def test_a_session_is_one_event_that_says_who_spoke_and_its_gold_is_the_marked_turn(tmp_path):
    events, gold = opened(tmp_path, granularity="session")
    assert events[:2] == ["user: Hello.\nassistant: Try teal.", "assistant: Anyone there?"]
    assert gold == {0: "assistant: Try teal.", 2: "user: I chose blue."}


def test_user_turns_only_leaves_the_assistant_out_of_the_events_and_the_gold(tmp_path):
    assert opened(tmp_path, user_turns_only=True) == (
        ["Hello.", "Well.", "I chose blue.", "Bye."],
        {2: "I chose blue."},
    )
    sessions = ["Hello.", "(empty)", "Well. I chose blue. Bye."]
    assert opened(tmp_path, user_turns_only=True, granularity="session") == (sessions, {2: "I chose blue."})


def test_its_options_are_refused_for_another_file(tmp_path):
    with pytest.raises(WorkloadError, match="is for LongMemEval"):
        open_workload(ROOT / "examples/own-data/events.csv", None, tmp_path, options=FileOptions(granularity="session"))


def test_the_authors_ndcg_counts_the_first_two_ranks_alike():
    assert rank_scores([2], 5)["ndcg_any@5"] == 1
    scores = rank_scores([3, None], 4)
    assert (scores["ndcg_any@3"], scores["recall_any@3"], scores["recall_all@3"]) == (1 / log2(3) / 2, 1, 0)
    assert "recall_any@5" not in scores


@pytest.mark.slow
def test_bm25_to_the_authors_recipe_gives_the_reference_figures(tmp_path, longmemeval_file):
    options = {"granularity": "session", "user_turns_only": True, "probe_s": 0}
    run = run_here(tmp_path, systems=["bm25-okapi"], workload=str(longmemeval_file), options=options)
    at_5 = {"recall_any@5": 0.8261, "recall_all@5": 0.7826, "ndcg_any@5": 0.7175}
    for metric, reference in (at_5 | {"recall_all@10": 0.7826, "ndcg_any@10": 0.7175, "ndcg@10": 0.6938}).items():
        assert row_of(run, "bm25-okapi", metric, n=23).value == pytest.approx(reference, abs=0.002)


@pytest.mark.slow
def test_the_budget_suite_packs_whole_sessions_at_the_five_published_budgets(tmp_path, longmemeval_file):
    keys = {"workload": str(longmemeval_file), "options": {"budget": {"controls": []}}}
    run = run_here(tmp_path, suite="budget", systems=["history-in-order"], **keys)
    assert run.manifest.workload.details["granularity"] == "session"
    for budget in (2000, 4000, 8000, 16000, 28000):
        assert budget - 2 <= row_of(run, "history-in-order", "context_tokens_p50", f"budget={budget}").value <= budget
        assert row_of(run, "history-in-order", "answer_in_context", f"budget={budget}").n == 28


def record_of(kind, samples):
    cells, workload = [SimpleNamespace(number=1, system="mine")], SimpleNamespace(kind=kind, stages=[9])
    manifest = SimpleNamespace(run="r", plan={}, cells=cells, workload=workload)
    return SimpleNamespace(manifest=lambda: manifest, samples=lambda of: [(1, s) for s in samples if s.kind == of])


def test_predictions_are_written_for_each_finished_pass_as_the_authors_judge_reads_them(tmp_path):
    samples = []
    for budget, outcome in (2000, "ok"), (4000, "stopped"):
        asked = {"stage": 9, "group": {"budget": budget}, "question": "?", "history": 0}
        samples += [
            AnswerSample(place=0, question_id="q1", outcome="answered", answer="blue", **asked),
            AnswerSample(place=1, question_id="q2_abs", outcome="abstained", **asked),
            PassSample(stage=9, group={"budget": budget}, role="reader", model="m", questions=2, outcome=outcome),
        ]
    (path,) = write_predictions(record_of("longmemeval", samples), tmp_path)
    assert path.name == "cell1-mine-budget=2000.jsonl"
    assert list(map(json.loads, path.read_text().splitlines())) == [
        {"question_id": "q1", "hypothesis": "blue"},
        {"question_id": "q2_abs", "hypothesis": "Not mentioned"},
    ]
    for record, words in (
        (record_of("locomo", samples), "not on LongMemEval"),
        (record_of("longmemeval", []), "no answ"),
    ):
        with pytest.raises(InputError, match=words):
            write_predictions(record, tmp_path)
