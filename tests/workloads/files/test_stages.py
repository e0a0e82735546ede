from collections import Counter

import pytest

from tests.workloads.files.samples import texts

EVENTS = "text,time\na,2025-01-01\nb,2025-01-02\nc,2025-01-03\n"


def test_any_range_of_a_history_can_be_read(load):
    workload = load(EVENTS)
    assert [event.text for event in workload.events(0, 1, 2)] == ["b"]
    assert [event.text for event in workload.events(0, 1, 99)] == ["b", "c"]


def test_a_question_waits_for_all_its_gold_or_with_none_for_the_whole_history(load):
    workload = load(EVENTS, "question,evidence\nnone,\nboth,1 2\nfirst,1\n")
    asked = {stage: [(q.text, q.time[:10]) for q in workload.questions(stage, None)] for stage in (0, 1, 2, 50)}
    assert asked == {
        0: [],
        1: [("first", "2025-01-01")],
        2: [("both", "2025-01-02"), ("first", "2025-01-02")],
        50: [("none", "2025-01-03"), ("both", "2025-01-03"), ("first", "2025-01-03")],
    }


def test_a_count_takes_each_class_and_history_in_proportion_and_in_file_order(load):
    events = [{"agent": agent, "id": 1, "text": "a"} for agent in "ab"]
    classes = ["common", "common", "common", "rare"] * 10
    workload = load(events, [{"question": "?", "evidence": 1, "agent": a, "class": c} for a in "ab" for c in classes])
    whole, sample = workload.questions(1, None), workload.questions(1, 8)
    spread = Counter((question.history, question.question_class) for question in sample)
    assert spread == {(0, "common"): 3, (1, "common"): 3, (0, "rare"): 1, (1, "rare"): 1}
    assert sample == [question for question in whole if question in sample]
    assert (workload.questions(1, 0), workload.questions(1, 500)) == ([], whole)


@pytest.mark.slow
def test_progress_is_told_on_the_way_and_at_the_end(load):
    told = []
    assert len(texts(load("text\n" + "a\n" * 10_005, on_progress=told.append))) == 10_005
    assert told == [10_000, 10_005]


def test_closing_removes_the_working_copy(load, tmp_path):
    workload = load(EVENTS)
    assert list(tmp_path.glob("scratch/*"))
    workload.close()
    assert not list(tmp_path.glob("scratch/*"))
