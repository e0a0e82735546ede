"""An answer against its gold."""

from collections.abc import Sequence

from memcurve_analysis.authors import AuthorsScoring, GivenAnswer
from memcurve_analysis.matching.phrases import accepted, exact_match, holds_all, lists_candidates, token_f1
from memcurve_analysis.reading.samples import AnswerSample, AnswerScores

ABSTENTION = "Not mentioned"


def said(answer: AnswerSample) -> str:
    """The text that another scorer should get."""
    return (answer.refusal or ABSTENTION) if answer.outcome == "abstained" else answer.answer


def has_rubric(answer: AnswerSample, rubric_classes: Sequence[str]) -> bool:
    return answer.answerable and answer.question_class in rubric_classes


def answer_scores(answer: AnswerSample, authors: AuthorsScoring) -> AnswerScores | None:
    """None where no answer is known. Abstaining is the right answer to an unanswerable question, and to no other."""
    if has_rubric(answer, authors.rubric_classes):
        return None
    if answer.left_out or (answer.answerable and not answer.answer_parts):
        return answer.left_out
    whole = GivenAnswer(said(answer), answer.answer_parts if answer.answerable else [], answer.question_class)
    theirs = {score.metric.name: score.of(whole)} if (score := authors.answer_score) else {}
    if not answer.answerable:
        right = answer.outcome == "abstained"
        return AnswerScores(correct=right, exact_match=right, token_f1=right, **theirs)
    given, gold = answer.answer if answer.outcome == "answered" else "", ", ".join(answer.answer_parts)
    exact = any(exact_match(given, one) for one in accepted(gold))
    return AnswerScores(
        correct=exact or (bool(holds_all([given], answer.answer_parts)) and not lists_candidates(given, gold)),
        exact_match=exact,
        token_f1=max(token_f1(given, one) for one in accepted(gold)),
        **theirs,
    )
