import json

import pytest

from memcurve_analysis.authors import AuthorsScoring, GivenAnswer, authors_of
from memcurve_analysis.reading.figures import answer_scores
from memcurve_analysis.reading.tasks import Passage, hits_as_they_came
from memcurve_analysis.samples import ReturnedHit
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.reading.judge import Judge, decoys
from memcurve_suites.common.reading.reader import Reader
from memcurve_workloads.datasets.locomo import official_score
from tests.reading.asked import GOLD, OTHER, Parrot, answer, rows_of, task

UNANSWERABLE = {"answerable": False, "answer_parts": [], "gold": []}


def cited(text, *cites):
    return json.dumps({"answer": text, "cites": cites})


def test_the_prompt_has_texts_and_dates_and_no_label():
    chat = Parrot("Porto")
    asked = task(OTHER, GOLD, question_class="secret-class", entity="secret-entity", answer_parts=["secret answer"])
    Reader(chat, ReadingOptions(mode="plain")).answer(asked, 0)
    assert chat.prompts[0][-1]["content"] == (
        "Notes:\n[1] (no date) Lunch is at noon.\n[2] (29 February 2024, 08:05) The depot moved to Porto.\n\n"
        "Now: 1 March 2024, 00:00\nQuestion: Where is the depot?"
    )
    assert "secret" not in str(chat.prompts) and "-id" not in str(chat.prompts)


@pytest.mark.parametrize(
    ("bad", "error"),
    [
        ("Porto", "not one JSON object"),
        ("[]", 'no "answer"'),
        ('{"answer": ["Porto"], "cites": [1]}', "text or null"),
        ('{"answer": "Porto", "cites": [true]}', "must be a list"),
        (cited("Porto", 2), "no note 2"),
    ],
)
def test_a_broken_reply_is_shown_its_error_and_both_attempts_are_paid(bad, error):
    chat = Parrot(bad, f"```json\n{cited('Porto', 1)}\n```")
    sample = Reader(chat, ReadingOptions()).answer(task(GOLD), 0)
    assert error in chat.prompts[1][-1]["content"] and chat.prompts[1][-2]["content"] == bad
    assert (sample.answer, sample.cites, sample.prompt_tokens, sample.seconds) == ("Porto", [1], 200, 1)


def test_a_reply_that_stays_broken_is_wrong_and_keeps_its_text_and_cost():
    sample = answer("Porto", task(GOLD), "cited")
    assert (sample.outcome, sample.replies, sample.prompt_tokens) == ("malformed", ["Porto"] * 5, 500)
    rows = rows_of([sample])
    assert rows["all", "answer_accuracy"].value == 0 and rows["all", "malformed_reply_rate"].value == 1
    assert answer_scores(answer("?", task(**UNANSWERABLE), "cited"), AuthorsScoring()).correct is False


def test_thinking_is_not_the_answer():
    assert answer("<think>Porto or Faro</think>\nFaro", task(GOLD)).answer == "Faro"
    assert answer("<think>Porto or", task(GOLD)).outcome == "malformed"


@pytest.mark.parametrize(
    ("given", "gold", "kind", "score"),
    [
        ("She painted the fences", "painting a fence", "single-hop", 0.8),
        ("salt and pepper", "Pepper, salt!", "single-hop", 1),
        ("rowing, chess club", "chess, rowing, golf", "multi-hop", (2 / 3 + 1) / 3),
        ("", "1,000", "temporal", 0),
    ],
)
def test_locomos_score_stems_drops_and_and_splits_lists(given, gold, kind, score):
    assert official_score(GivenAnswer(given, [gold], kind)) == pytest.approx(score)


def test_retrieval_is_not_blamed_where_an_untraced_hit_might_be_the_gold():
    asked = task(OTHER)
    asked.query.hits = [ReturnedHit(text="She moved.", event_ids=["row-7"], traced="no")]
    rows = rows_of([answer(cited("Faro", 1), asked, "cited", 0), answer(cited("Porto", 1), task(GOLD), "cited", 1)])
    for metric in ("wrong_by_retrieval_rate", "wrong_by_reading_rate", "unsupported_answer_rate"):
        assert rows["all", metric].outcome == "not_measurable"
    assert rows["all", "answer_accuracy"].value == 0.5


def test_each_figure_is_what_a_count_by_hand_gives():
    replies = [
        (cited("Porto", 1, 2), task(OTHER, GOLD)),
        (cited("in Porto now", 1), task(GOLD)),
        (cited("Faro", 1), task(OTHER, GOLD)),
        (cited("noon", 1), task(OTHER)),
        (cited(None), task(OTHER)),
        ("never asked", task(outcome="timeout")),
        (cited("Not mentioned."), task(OTHER, **UNANSWERABLE)),
        (cited("noon", 1), task(OTHER, **UNANSWERABLE)),
    ]
    rows = rows_of([answer(reply, asked, "cited", place) for place, (reply, asked) in enumerate(replies)])
    expected = {
        "answer_accuracy": (3 / 8, 8),
        "exact_match": (2 / 8, 8),
        "token_f1": (2.5 / 8, 8),
        "wrong_by_retrieval_rate": (3 / 8, 8),
        "wrong_by_reading_rate": (2 / 8, 8),
        "citation_correctness": (1.5 / 4, 4),
        "unsupported_answer_rate": (2 / 5, 5),
        "answer_abstention_accuracy": ((4 / 6 + 1 / 2) / 2, 8),
        "prompt_tokens_p50": (100, 7),
        "tokens_per_correct_answer": (770 / 3, 3),
        "reader_ms_p50": (500, 7),
    }
    for metric, (value, n) in expected.items():
        assert (rows["all", metric].value, rows["all", metric].n) == (pytest.approx(value), n), metric
    assert ("all", "locomo_score") not in rows
    assert rows["all", "vram_reader_peak_bytes"].outcome == rows["all", "prompt_tokens_p99"].outcome == "not_measurable"


def test_plain_mode_has_no_citations_and_hits_without_ids_give_no_blame():
    rows = rows_of([answer("Faro", task(Passage("The depot moved.")))])
    for metric in ("citation_correctness", "wrong_by_reading_rate", "unsupported_answer_rate"):
        assert rows["all", metric].outcome == "not_measurable"
    assert rows["all", "answer_accuracy"].value == 0


def test_a_judge_that_accepts_everything_is_shown_up_by_each_kind_of_decoy():
    golds = [f"{day} May 2021" for day in range(1, 10)]
    answers = [
        answer(gold, task(GOLD, question="When was the move?", answer_parts=[gold]), place=place)
        for place, gold in enumerate(golds)
    ]
    answers.append(answer("Not mentioned", task(GOLD), place=9))
    made = list(decoys(answers))
    assert {text for _, kind, text in made if kind == "wrong-date"} == {f"{day} October 2021" for day in range(1, 10)}
    for reply, accepted in (("Yes.", 1), ("No", 0), ("perhaps", 0)):
        judge = Judge(Parrot(reply), ReadingOptions())
        verdicts = [*map(judge.verdict, answers), *(judge.verdict(*decoy) for decoy in made)]
        rows = rows_of([*answers, *verdicts], role="judge")
        assert rows["all", "judge_accuracy"].value == pytest.approx(0.9 * accepted)
        for name in ("all", "decoy=vague", "decoy=wrong-date", "decoy=list-everything"):
            assert rows[name, "judge_false_accept_rate"].value == accepted
    assert "9 unclear verdicts" in rows["all", "judge_accuracy"].note


@pytest.mark.parametrize(
    "reply",
    [
        "It could be Porto.\n</think>\n\nFaro",
        "<thinking>Porto?</thinking>Faro",
        "[THINK]Porto?[/THINK]Faro",
        "<|channel|>analysis<|message|>Porto?<|end|><|start|>assistant<|channel|>final<|message|>Faro",
        "Faro <think>or Porto",
    ],
)
def test_thinking_is_never_the_answer(reply):
    assert answer(reply, task(GOLD), "plain").answer == "Faro"


def test_thinking_without_its_opening_tag_is_never_the_verdict():
    judge = Judge(Parrot("Yes, I should compare them.\n</think>\nno"), ReadingOptions())
    assert judge.verdict(answer("Faro", task(GOLD), "plain")).accepted is False


@pytest.mark.parametrize(
    ("reply", "ours", "theirs"), [("I don't know.", True, 0), ("Porto (street not mentioned)", False, 1)]
)
def test_locomo_keeps_its_authors_rule_for_abstaining(reply, ours, theirs):
    scores = answer_scores(answer(reply, task(**UNANSWERABLE), "plain"), authors_of("locomo"))
    assert (scores.correct, scores.locomo_score) == (ours, theirs)


def test_a_refusal_that_is_the_gold_answer_is_right():
    assert answer_scores(answer("None.", task(GOLD, answer_parts=["none"]), "plain"), AuthorsScoring()).correct


def test_the_reader_sees_an_evening_on_its_own_day():
    chat = Parrot("Porto")
    evening = "2025-03-01T21:30:00-08:00"
    Reader(chat, ReadingOptions(mode="plain")).read("When?", evening, [Passage("We met.", evening)])
    assert chat.prompts[0][-1]["content"].count("1 March 2025, 21:30") == 2


def test_a_rubric_is_left_out_of_the_scores_that_match_words():
    liked = task(GOLD, question_class="single-session-preference", answer_parts=["The user would prefer quiet hotels."])
    rows = rows_of([answer("Try the Pousada", liked), answer("Porto", task(GOLD), place=1)], "longmemeval")
    assert (rows["all", "answer_accuracy"].value, rows["all", "answer_accuracy"].n) == (1, 1)
    assert "1 left out" in rows["all", "answer_accuracy"].note
    assert rows["class=single-session-preference", "answer_accuracy"].outcome == "not_measurable"
    assert Judge(Parrot("yes"), ReadingOptions()).verdict(answer("Try the Pousada", liked)).accepted


@pytest.mark.parametrize(
    ("reply", "gold", "correct"),
    [
        ("Faro, Porto or Braga", "Porto", False),
        ("It could be Faro, Porto, Braga, Lisbon.", "Porto", False),
        ("- Faro\n- Porto\n- Braga\n- Lisbon", "Porto", False),
        ("2, 3, 4, 5", "3", False),
        ("Porto, Portugal", "Porto", True),
        ("Well, it moved to Porto, as you said, with Ann and Bo.", "Porto", True),
        ("4 (Ann, Bo, Cy and Di)", "4", True),
        ("4: Ann, Bo, Cy, Di and Ed's dog", "4", True),
        ("pottery, camping, chess and golf", "pottery, camping", True),
        ("May 7th, 2023", "7 May 2023", True),
        ("The notes don't give a first name, just Dr Olwen", "Dr Olwen", True),
        ("The notes do not say whether it was Porto", "Porto", False),
        ("Not mentioned. There is no such trip.", "No", False),
        ("I don't know. Notes 1 and 2 only discuss lunch.", "2", False),
        ("Not mentioned, the notes only discuss the depot", "the depot", False),
    ],
)
def test_an_answer_must_commit_to_the_gold_and_may_add_a_remark(reply, gold, correct):
    assert answer_scores(answer(reply, task(GOLD, answer_parts=[gold])), AuthorsScoring()).correct == correct


def test_an_answer_inside_a_refusal_keeps_its_citations():
    read = answer(cited("The notes don't give a street, just Porto", 1), task(GOLD), "cited")
    assert (read.outcome, read.cites) == ("answered", [1])


@pytest.mark.parametrize(
    ("before", "text", "facts"), [(9, "A summary.", 1), (10, "A summary.", 0), (10, "secret gold", 1)]
)
def test_an_id_past_k_is_evidence_only_if_the_text_shows_it(before, text, facts):
    hit = ReturnedHit(text=text, event_ids=[*map(str, range(before)), "gold-id"])
    [asked] = hits_as_they_came([task(hits=[hit]).query], 10)
    read = answer(cited("Faro", 1), asked, "cited")
    assert (read.facts_in_prompt, len(read.gold_passages)) == (facts, facts)
