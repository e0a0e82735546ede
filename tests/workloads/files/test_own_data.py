from pathlib import Path

import pytest

from memcurve_workloads.model import Event, Fact
from tests.workloads.files.samples import all_questions, gold, history, texts

EXAMPLE = Path(__file__).parents[3] / "examples" / "own-data"
TWO_AGENTS = "agent,id,text\nann,1,a\nbob,1,b\nann,2,c\nbob,x,d\n"


def test_the_example_has_two_agents_and_its_answers_stand_in_their_evidence(load):
    workload = load(EXAMPLE / "events.csv", EXAMPLE / "questions.csv")
    questions = all_questions(workload)
    assert (workload.lengths, len(questions)) == ((6, 6), 6)
    for question in questions:
        assert all(any(part in fact.text for fact in question.gold) for part in question.answer_parts)


def test_text_alone_is_enough_and_each_default_is_counted(load):
    workload = load("text\n first \n\nsecond\n", "question,evidence\nWhich?,2\n")
    assert history(workload) == [
        Event(" first ", "2000-01-01T00:00:00Z", "default", "user"),
        Event("second", "2000-01-01T00:00:01Z", "default", "user"),
    ]
    assert all_questions(workload)[0].gold == (Fact((1,), "second"),)
    defaults = [count for phrase, count in workload.provenance.repairs.items() if phrase.startswith("events with no")]
    assert defaults == [2] * 5


def test_with_no_questions_file_there_are_no_questions(load):
    assert all_questions(load("text\na\n")) == []


def test_file_order_wins_over_time(load):
    workload = load("text,time,session,source\na,2025-05-02,s 1,Tool\nb,2025-05-01 02:00+02:00,s2,web\nc,,,\n")
    assert history(workload) == [
        Event("a", "2025-05-02T00:00:00Z", "s 1", "tool"),
        Event("b", "2025-05-01T02:00:00+02:00", "s2", "web"),
        Event("c", "2025-05-01T02:00:01+02:00", "default", "user"),
    ]
    assert workload.provenance.repairs["events earlier than the one before, kept in file order"] == 1


def test_day_first_applies_to_events_and_questions(load):
    workload = load("text,time\na,03/04/2025\n", "question,evidence,time\nWhen?,1,05/04/2025\n", day_first=True)
    assert history(workload)[0].time == "2025-04-03T00:00:00Z"
    assert all_questions(workload)[0].time == "2025-04-05T00:00:00Z"


def test_interleaved_agents_have_their_own_histories_and_ids(load):
    workload = load(TWO_AGENTS, "question,evidence,agent\nOne?,1,bob\nTwo?,1 x,\nThree?,2,\n")
    assert [texts(workload, 0), texts(workload, 1)] == [["a", "c"], ["b", "d"]]
    assert [(asked.history, gold(asked)) for asked in all_questions(workload)] == [(1, [0]), (1, [0, 1]), (0, [1])]


def test_agents_that_differ_only_by_case_are_pointed_out(load):
    workload = load("agent,text\nAnn,a\nann,b\n")
    assert (workload.lengths, workload.provenance.repairs["agents named alike but for case, kept apart"]) == ((1, 1), 1)


@pytest.mark.parametrize(
    ("evidence", "positions"),
    [
        ([7, "8"], [0, 1]),
        (7, [0]),
        (8.0, [1]),
        ("8.0", [1]),
        (" 8  7 8", [1, 0]),
        ("7, 8", [0, 1]),
        ("['7', '8']", [0, 1]),
        ("my note", [2]),
        (["my note", 7], [2, 0]),
        ("[]", []),
        (None, []),
    ],
)
def test_evidence_is_read_however_its_ids_are_written(load, evidence, positions):
    events = [{"id": event_id, "text": "a"} for event_id in (7, 8.0, "my note")]
    (question,) = all_questions(load(events, [{"question": "Which?", "evidence": evidence}]))
    assert gold(question) == positions


def test_empty_evidence_is_unanswerable_unless_there_is_an_answer(load):
    asked = [
        {"question": "A?", "evidence": []},
        {"question": "B?", "evidence": [], "answer": 0, "class": "a=b; ç"},
        {"question": "C?", "evidence": [1], "answer": ["x", "y"]},
    ]
    assert [(q.answerable, q.answer_parts, q.question_class) for q in all_questions(load("text\na\n", asked))] == [
        (False, (), None),
        (True, ("0",), "a=b; ç"),
        (True, ("x", "y"), None),
    ]


@pytest.mark.parametrize(
    ("events", "questions", "message"),
    [
        ("id,text\n1,a\n1,b\n", None, 'events, line 3: id "1" is repeated'),
        ("id,text\n1, \n", None, "none of its rows has a text"),
        ("text,source\na,robot\n", None, 'line 2: source "robot" is unknown'),
        ("text,time\na,03/04/2025\n", None, 'line 2: time "03/04/2025" does not say which number is the day'),
        ("text,time\na,9999-12-31 23:59:59\nb,\n", None, "line 3: it has no time"),
        ("text,agent\na,ann\nb,\n", None, "line 3: some events name an agent and some do not"),
        ('{"text": "a", "Text": "b"}', None, 'line 1: "text" is given twice'),
        ("text\na\n", "question,evidence\n", "asked: it holds no questions"),
        ("text\na\n", "question,answer\nWhy?,so\n", 'asked, line 2: there is no "evidence"'),
        ("text\na\n", "question,evidence\nWhy?,1 9\n", 'asked, line 2: evidence "9" names no event'),
        ("text\na\n", "question,evidence,agent\nWhy?,1,ann\n", "the events name no agent"),
        (TWO_AGENTS, "question,evidence,agent\nWhy?,1,cy\n", 'agent "cy" has no events'),
        (TWO_AGENTS, "question,evidence,agent\nWhy?,x,ann\n", 'evidence "x" names no event of agent "ann"'),
        (TWO_AGENTS, "question,evidence\nWhy?,9\n", 'evidence "9" names no event'),
        (TWO_AGENTS, "question,evidence\nWhy?,1\n", "Add its agent"),
        (TWO_AGENTS, "question,evidence\nWhy?,2 x\n", "Add its agent"),
        (TWO_AGENTS, "question,evidence\nWhy?,\n", "Add its agent"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(refusal, events, questions, message):
    assert message in refusal(events, questions)


@pytest.mark.slow
def test_in_a_long_file_the_first_repeated_id_is_named_and_evidence_is_still_found(load, refusal):
    rows = "agent,id,text\n" + "".join(f"ann,n{number},note\n" for number in range(20_010)) + "bob,n7,note\n"
    assert 'line 20013: id "n9" is repeated' in refusal(rows + "ann,n9,note\nann,n1,note\nann,n9,note\n")
    (question,) = all_questions(load(rows, "question,evidence,agent\nWhich?,n20005,ann\n"))
    assert question.gold[0].positions == (20_005,)


@pytest.mark.parametrize(
    ("cell", "parts"),
    [
        ('"[""seal"", ""caf\\u00e9""]"', ("seal", "café")),
        ("\"['seal', 'a, b', 7]\"", ("seal", "a, b", "7")),
        ("['seal' 'valve']", ("seal", "valve")),
        ("[]", ()),
        ("[redacted]", ("[redacted]",)),
        ('"[1, 2]"', ("[1, 2]",)),
        ("8443.0", ("8443",)),
        ("-5.0", ("-5",)),
        ("2.0", ("2.0",)),
        ("1.50", ("1.50",)),
    ],
)
def test_an_answer_is_read_as_it_was_before_a_table_spelt_it(load, cell, parts):
    workload = load("text\nVersion 2.0 has ports [1, 2] and 8443\n", f"question,evidence,answer\nWhat?,1.0,{cell}\n")
    assert all_questions(workload)[0].answer_parts == parts


def test_a_small_number_keeps_its_spelling(load):
    asked = '{"question": "Rate?", "evidence": 1, "answer": 0.0000001}'
    assert all_questions(load("text\na\n", asked))[0].answer_parts == ("0.0000001",)


@pytest.mark.parametrize(
    ("written", "days", "order"),
    [
        (["13/04/2025", "03/05/2025"], ["2025-04-13", "2025-05-03"], "day first"),
        (["03/05/2025", "04/04/2025", "4/13/2025"], ["2025-03-05", "2025-04-04", "2025-04-13"], "month first"),
        (["3.5.25", "14 May 2025", "15.05.2025 9:00"], ["2025-05-03", "2025-05-14", "2025-05-15"], "day first"),
    ],
)
def test_one_date_anywhere_in_a_file_settles_the_order_of_all(load, written, days, order):
    workload = load("text,time\n\n" + "".join(f"a,{time}\n" for time in written))
    assert [event.time[:10] for event in history(workload)] == days
    assert (workload.provenance.details["date_order"], workload.provenance.repairs["blank rows skipped"]) == (order, 1)


def test_two_orders_in_one_file_are_refused_with_both_rows(refusal):
    both = 'line 4: time "04/14/2025" is month first, but line 3 has "13/04/2025", day first'
    times = ["03/04/2025", "13/04/2025", "04/14/2025"]
    assert both in refusal("text,time\n" + "".join(f"a,{time}\n" for time in times))
    assert both in refusal("text\na\n", "question,evidence,time\n" + "".join(f"A?,1,{time}\n" for time in times))


@pytest.mark.parametrize("other", ["14 May 2025", "2025-05-14", "04/04/2025", "13/04/25"])
def test_a_date_that_shows_no_order_settles_none(refusal, other):
    assert 'line 2: time "03/05/2025" does not say' in refusal(f"text,time\na,03/05/2025\nb,{other}\n")
