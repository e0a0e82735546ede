from collections import Counter

import pytest

from memcurve_workloads.model import Event
from tests.workloads.files.samples import all_questions, gold, history, locomo_question, locomo_sample


def test_turns_become_speaker_and_text_in_the_sessions_numeric_order(load):
    workload = load([locomo_sample()])
    assert history(workload) == [
        Event("Ada:  I bought a boat.\n", "2021-03-09T16:10:00Z", "0", "user"),
        Event("Rui: Parabéns!", "2021-03-09T16:10:00Z", "0", "user"),
        Event("Rui: Parabéns!", "2021-03-09T16:10:00Z", "0", "user"),
        Event("Ada: The boat is blue now.", "2021-06-02T00:05:00Z", "1", "user"),
    ]
    assert workload.provenance.repairs == {"session dates with no turns, ignored": 1}
    assert (workload.provenance.name, workload.provenance.details["official_file"]) == ("locomo", "no")


def test_a_flat_file_reads_like_its_wrapped_conversation(load):
    sample = locomo_sample(locomo_question("D10:1"))
    flat = load(sample["conversation"] | {"qa": sample["qa"], "session_2_summary": "A boat.", "events_session_2": {}})
    assert history(flat) == history(load([sample]))
    assert [gold(question) for question in all_questions(flat)] == [[3]]


@pytest.mark.parametrize(
    ("evidence", "positions", "repair"),
    [
        (["D2:1; D10:1"], [0, 3], "evidence entries with several ids, split"),
        (["D2:3 D2:2"], [2, 1], "evidence entries with several ids, split"),
        (["D:2:2"], [1], "misspelt evidence ids, mended"),
        (["D10:01"], [3], "misspelt evidence ids, mended"),
        (["D", "D2:1"], [0], "evidence entries with no id, dropped"),
        (["D2:9", "D2:1"], [0], "evidence ids that name no turn, dropped"),
        (["D2:1", "D2:1"], [0], "repeated evidence ids, dropped"),
        ([], [], "questions with no evidence, left out of ranking"),
    ],
)
def test_faulty_evidence_is_mended_and_counted(load, evidence, positions, repair):
    workload = load([locomo_sample(locomo_question(*evidence))])
    (question,) = all_questions(workload)
    assert (gold(question), len(question.gold), question.answerable) == (positions, len(positions), True)
    assert workload.provenance.repairs == {repair: 1, "session dates with no turns, ignored": 1}


@pytest.mark.parametrize("truth", [{}, {"answer": "No"}])
def test_an_adversarial_question_keeps_its_evidence_and_has_no_answer(load, truth):
    trap = locomo_question("D2:1", category=5, adversarial_answer="Yes", **truth)
    (question,) = all_questions(load([locomo_sample(trap)]))
    assert (question.id, question.question_class, gold(question)) == ("conv-a#0", "adversarial", [0])
    assert (question.headline, question.answerable, question.answer_parts) == (False, False, ())


@pytest.mark.parametrize(
    ("category", "answer", "parts"),
    [
        (1, "oars, 1,000 nails,paint", ("oars", "1,000 nails", "paint")),
        (2, 2021, ("2021",)),
        (2, "9 March, 2021", ("9 March, 2021",)),
        (3, "Likely; she owns a boat", ("Likely",)),
    ],
)
def test_answers_are_cut_into_parts_by_category(load, category, answer, parts):
    (question,) = all_questions(load([locomo_sample(locomo_question("D2:1", category=category, answer=answer))]))
    assert question.answer_parts == parts


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda sample: sample.pop("qa"), "qa: Field required"),
        (lambda sample: sample["qa"][0].update(category=6), "qa.0.category"),
        (lambda sample: sample.update(sample_id="conv-a"), 'sample_id "conv-a" is repeated'),
        (lambda sample: sample.update(conversation={"speaker_a": "Ada"}), "the conversation has no turns"),
        (lambda sample: sample["conversation"].pop("session_2_date_time"), "session_2 has no session_2_date_time"),
        (lambda sample: sample["conversation"]["session_2"][1].pop("text"), "session_2.1.text"),
        (lambda sample: sample["conversation"]["session_2"][1].update(dia_id="D2:1"), 'dia_id "D2:1" is repeated'),
        (lambda sample: sample["conversation"]["session_2"][1].update(dia_id="x"), 'dia_id "x" is not of the form'),
    ],
)
def test_a_damaged_conversation_is_refused_by_its_item(refusal, damage, message):
    second = locomo_sample(locomo_question("D2:1"), name="conv-b")
    damage(second)
    assert f"item 2: {message}" in refusal([locomo_sample(), second])


def test_a_data_set_takes_no_questions_file(refusal):
    assert "Leave out --questions" in refusal([locomo_sample()], "question,evidence\nWhy?,1\n")


def test_the_official_file_has_its_published_counts(load, locomo_file):
    workload = load(locomo_file)
    questions = all_questions(workload)
    assert workload.lengths == (419, 369, 663, 629, 680, 675, 689, 681, 509, 568)
    assert sum(workload.lengths) == 5882
    assert Counter(question.question_class for question in questions) == {
        "multi-hop": 282,
        "temporal": 321,
        "open-domain": 96,
        "single-hop": 841,
        "adversarial": 446,
    }
    assert len({question.id for question in questions}) == 1986
    assert sum(question.headline and bool(question.gold) for question in questions) == 1536
    assert workload.provenance.details["official_file"] == "yes"
    assert workload.provenance.repairs == {
        "session dates with no turns, ignored": 16,
        "questions with no evidence, left out of ranking": 4,
        "evidence entries with several ids, split": 4,
        "misspelt evidence ids, mended": 2,
        "evidence entries with no id, dropped": 1,
        "evidence ids that name no turn, dropped": 2,
        "repeated evidence ids, dropped": 1,
    }


def test_captions_are_added_to_their_turns_only_where_the_plan_asks(load, refusal):
    plain, captioned = load([locomo_sample()]), load([locomo_sample()], captions=True)
    assert history(captioned)[0].text == history(plain)[0].text + " and shared a red hull"
    assert history(captioned)[1:] == history(plain)[1:]
    assert (plain.provenance.details.get("captions"), captioned.provenance.details["captions"]) == (None, "included")
    assert "options.captions is for LoCoMo" in refusal("text\na\n", captions=True)
