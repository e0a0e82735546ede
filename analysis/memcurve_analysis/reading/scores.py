"""An answer against its gold."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean

from memcurve_analysis.matching.phrases import accepted, exact_match, holds_all, lists_candidates, token_f1
from memcurve_analysis.reading.samples import AnswerSample, AnswerScores

ABSTENTION = "Not mentioned"

_RUBRIC_CLASS = "single-session-preference"
_LOCOMO_ABSTENTIONS = ("not mentioned", "no information available")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_LOCOMO_FILLERS = re.compile(r"\b(a|an|the|and)\b")


def said(answer: AnswerSample) -> str:
    """The text that another scorer should get."""
    return (answer.refusal or ABSTENTION) if answer.outcome == "abstained" else answer.answer


def has_rubric(answer: AnswerSample) -> bool:
    """Whether the gold describes a good answer instead of giving one, so that no match of words can score it."""
    return answer.answerable and answer.question_class == _RUBRIC_CLASS


def answer_scores(answer: AnswerSample, *, locomo: bool) -> AnswerScores | None:
    """None where no answer is known. Abstaining is the right answer to an unanswerable question, and to no other."""
    if has_rubric(answer):
        return None
    if answer.left_out or (answer.answerable and not answer.answer_parts):
        return answer.left_out
    if not answer.answerable:
        right = answer.outcome == "abstained"
        theirs = any(phrase in said(answer).lower() for phrase in _LOCOMO_ABSTENTIONS)
        return AnswerScores(correct=right, exact_match=right, token_f1=right, locomo_score=theirs if locomo else None)
    given, gold = answer.answer if answer.outcome == "answered" else "", ", ".join(answer.answer_parts)
    exact = any(exact_match(given, one) for one in accepted(gold))
    return AnswerScores(
        correct=exact or (bool(holds_all([given], answer.answer_parts)) and not lists_candidates(given, gold)),
        exact_match=exact,
        token_f1=max(token_f1(given, one) for one in accepted(gold)),
        locomo_score=locomo_score(said(answer), gold, answer.question_class) if locomo else None,
    )


def locomo_score(given: str, gold: str, question_class: str | None) -> float:
    """The authors' rule for an answerable question. The reader of their file has already cut open-domain gold at ;."""
    if question_class != "multi-hop":
        return _stemmed_f1(given, gold)
    return fmean(max(_stemmed_f1(piece, part) for piece in given.split(",")) for part in gold.split(","))


def _stemmed_f1(given: str, gold: str) -> float:
    stem = _stemmer()
    return _f1(*([stem(word) for word in _locomo_words(text)] for text in (given, gold)))


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer  # Slow to import. The authors' scorer uses this one.

    stem: Callable[[str], str] = PorterStemmer().stem
    return stem


def _locomo_words(text: str) -> list[str]:
    return _LOCOMO_FILLERS.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def _f1(given: Sequence[str], gold: Sequence[str]) -> float:
    shared = (Counter(given) & Counter(gold)).total()
    return 2 * shared / (len(given) + len(gold)) if shared else 0.0
