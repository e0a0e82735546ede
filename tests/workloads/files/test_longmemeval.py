import gzip
import json
import tracemalloc

import pytest

from memcurve_workloads.model import Event
from tests.workloads.files.samples import all_questions, gold, history, longmemeval_instance


def test_sessions_go_by_date_and_occurrence_and_carry_no_label(load):
    workload = load([longmemeval_instance()])
    assert history(workload) == [
        Event("Descale the kettle.", "2022-04-01T08:00:00Z", "0", "assistant"),
        Event("Descale the kettle.", "2022-04-05T09:15:00Z", "1", "assistant"),
        Event("About the tides, at Nazaré.", "2022-04-05T09:15:00Z", "2", "user"),
        Event("I keep two hives.", "2022-04-05T18:30:00Z", "3", "user"),
        Event("With the new one, three.", "2022-04-05T18:30:00Z", "3", "assistant"),
        Event("Thanks <|endoftext|>", "2022-04-05T18:30:00Z", "3", "user"),
    ]
    assert workload.provenance.repairs == {
        "repeated session ids, kept as separate sessions": 1,
        "histories whose sessions were put in date order": 1,
        "sessions later than their question, kept": 1,
        "blank turns dropped": 2,
    }


def test_gold_is_the_marked_turns_of_either_role(load):
    (question,) = all_questions(load([longmemeval_instance()]))
    assert (gold(question), question.answer_parts, question.answerable) == ([3, 4], ("3",), True)
    assert (question.id, question.question_class, question.time) == ("abc", "multi-session", "2022-04-05T12:00:00Z")


def test_an_abstention_question_has_no_gold_even_where_turns_are_marked(load):
    workload = load([longmemeval_instance(), longmemeval_instance("abc_abs")])
    question = all_questions(workload)[1]
    assert (question.history, question.gold, question.answer_parts, question.answerable) == (1, (), (), False)
    assert workload.provenance.repairs["unanswerable questions whose marked turns were ignored"] == 1


def test_a_question_with_no_marked_turn_stays_answerable(load):
    workload = load([longmemeval_instance(haystack_sessions=[[{"role": "user", "content": "Hello"}]] * 4)])
    (question,) = all_questions(workload)
    assert (question.gold, question.answerable) == ((), True)
    assert workload.provenance.repairs["questions with no marked turn, left out of ranking"] == 1


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"question_id": "abc"}, 'question_id "abc" is repeated'),
        ({"haystack_dates": []}, "the haystack has 4 sessions, 4 ids and 0 dates"),
        ({"haystack_sessions": [[]] * 4}, "the haystack has no turns"),
        ({"haystack_sessions": [[{"role": "narrator", "content": "x"}]]}, "haystack_sessions.0.0.role"),
        ({"question_date": "soon"}, 'time "soon"'),
    ],
)
def test_a_damaged_instance_is_refused_by_its_item(refusal, fields, message):
    assert f"item 2: {message}" in refusal([longmemeval_instance(), longmemeval_instance("def") | fields])


@pytest.mark.slow
@pytest.mark.parametrize("indent", [None, 4])
def test_memory_does_not_grow_with_the_file(load, tmp_path, indent):
    sessions = [[{"role": "user", "content": "word " * 5000}]] * 4

    def peak(instances):
        path = tmp_path / "large"
        items = [longmemeval_instance(str(n), haystack_sessions=sessions) for n in range(instances)]
        path.write_text(json.dumps(items, indent=indent))
        tracemalloc.start()
        try:
            assert len(load(path).lengths) == instances
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(300) < 1.5 * peak(50)


def test_the_sample_keeps_every_turn_and_marks_the_published_gold(load, longmemeval_file):
    workload = load(longmemeval_file)
    instances = json.loads(gzip.decompress(longmemeval_file.read_bytes()))
    questions = all_questions(workload)
    assert (workload.provenance.name, workload.provenance.details["licence"]) == ("longmemeval", "MIT")
    assert (len(questions), sum(not question.answerable for question in questions)) == (30, 2)
    for question, instance in zip(questions, instances, strict=True):
        turns = [turn for session in instance["haystack_sessions"] for turn in session if turn["content"].strip()]
        events = history(workload, question.history)
        assert sorted(event.text for event in events) == sorted(turn["content"] for turn in turns)
        assert [event.time for event in events] == sorted(event.time for event in events)
        assert all(event.session.isdecimal() for event in events)
        marked = [turn["content"] for turn in turns if turn.get("has_answer")]
        assert sorted(events[position].text for position in gold(question)) == sorted(marked)
