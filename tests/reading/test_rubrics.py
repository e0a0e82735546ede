import json

import pytest

from memcurve_analysis.authors import GradedAnswer, authors_of
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.reading.judge import Judge, decoys
from memcurve_suites.common.reading.reader import Reader
from tests.reading.asked import GOLD, Parrot, answer, rows_of, task

POINTS = ["it is in Porto", "it moved in March 2024"]


def asked(kind="summarization", **changes):
    return task(GOLD, **{"answer_parts": [], "rubric": POINTS, "question_class": kind} | changes)


def judged(given, *replies):
    return Judge(Parrot(*replies), ReadingOptions(attempts=1)).verdict(given)


def test_the_reader_is_asked_for_a_full_answer_and_never_sees_the_rubric():
    Reader(chat := Parrot("Porto"), ReadingOptions(mode="plain")).answer(asked(), 0)
    assert "whole sentences" in str(chat.prompts) and not any(point in str(chat.prompts) for point in POINTS)


def test_each_score_follows_and_names_its_own_rule():
    given = [answer("Porto, in 2024", asked())]
    given.append(answer("Not mentioned", asked("abstention", answerable=False, headline=False), place=1))
    given.append(answer("Not mentioned", asked(), place=2))
    verdicts = [judged(given[0], "Yes.", "partly"), *(judged(one, AssertionError()) for one in given[1:])]
    rows = rows_of([*given, *verdicts], "beam", "judge")
    own, theirs = rows["all", "rubric_score"], rows["all", "beam_score"]
    assert (own.value, theirs.value, own.n) == (pytest.approx(1.75 / 3), pytest.approx(1.5 / 3), 3)
    assert "the lab's rule" in own.note and "BEAM's code" in theirs.note
    assert rows["class=abstention", "rubric_score"].value == 1
    assert rows_of(given, "beam")["all", "answer_accuracy"].value is None
    mixed = rows_of([*given, *verdicts], "user", "judge")
    assert ("all", "rubric_score") in mixed and ("all", "beam_score") not in mixed


def test_a_run_without_rubrics_has_no_such_rows():
    given = answer("Porto", task(GOLD))
    assert ("all", "rubric_score") not in rows_of([given, judged(given, "yes")], role="judge")


def test_an_order_is_matched_against_shuffled_events_and_a_broken_reply_is_unclear():
    given = answer("It moved. It is in Porto.", asked("event_ordering"), place=5)
    verdict = Judge(chat := Parrot("yes", "yes", "[1, 0, 2]"), ReadingOptions()).verdict(given)
    shown = json.loads(chat.prompts[-1][1]["content"])["events"]
    assert list(shown.values()) == POINTS[::-1] and verdict.order == [2, 0, 1]
    assert judged(given, "yes", "yes", "[7]").accepted is None
    unclear = judged(answer("Porto", asked()), "yes", "perhaps")
    assert (unclear.grades, unclear.accepted) == ([1, 0], None)


@pytest.mark.parametrize(
    ("order", "score"),
    [
        ([1, 2, 3], 1),
        ([3, 2, 1], 0),
        ([2, 1, 3], 2 / 3),
        ([1], (1 + 2 / 6**0.5) / 2),
        ([0], (1 - 0.5**0.5) / 2),
        ([], 0),
    ],
)
def test_order_is_scored_by_tau_b(order, score):
    assert authors_of("beam").judged_score.of(GradedAnswer([0, 0, 0], order, "event_ordering")) == pytest.approx(score)


def test_a_decoy_is_wrong_on_the_one_point_that_it_is_graded_on():
    given = answer("Porto", asked(question="When did the depot move?"))
    made = {kind: (one, kind, text) for one, kind, text in decoys([given])}
    assert made["wrong-date"][2] == "it moved in August 2024"
    verdicts = [Judge(chat := Parrot("partly"), ReadingOptions()).verdict(*case) for case in made.values()]
    assert len(chat.prompts) == 1 and POINTS[1] in str(chat.prompts)
    assert rows_of([given, *verdicts], "beam", "judge")["all", "judge_false_accept_rate"].value == 1
