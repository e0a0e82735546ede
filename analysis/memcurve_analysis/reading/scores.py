"""An answer against its gold."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean

from memcurve_analysis.reading.samples import AnswerSample, AnswerScores
from memcurve_analysis.texts import holds_all

ABSTENTION = "Not mentioned"
LOCOMO_ABSTENTIONS = ("not mentioned", "no information available")

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(a|an|the)\b")
_LOCOMO_FILLERS = re.compile(r"\b(a|an|the|and)\b")


def said(answer: AnswerSample) -> str:
    """The text that another scorer should get."""
    return ABSTENTION if answer.outcome == "abstained" else answer.answer


def answer_scores(answer: AnswerSample, *, locomo: bool) -> AnswerScores | None:
    """None where no answer is known. Abstaining is the right answer to an unanswerable question, and to no other."""
    if answer.left_out or (answer.answerable and not answer.answer_parts):
        return answer.left_out
    if not answer.answerable:
        right = answer.outcome == "abstained"
        return AnswerScores(correct=right, exact_match=right, token_f1=right, locomo_score=right if locomo else None)
    given, gold = answer.answer if answer.outcome == "answered" else "", ", ".join(answer.answer_parts)
    words, gold_words = _words(given, _ARTICLES), _words(gold, _ARTICLES)
    exact = bool(words) and words == gold_words
    return AnswerScores(
        correct=exact or bool(holds_all([given], answer.answer_parts)),
        exact_match=exact,
        token_f1=_f1(words, gold_words),
        locomo_score=locomo_score(said(answer), gold, answer.question_class) if locomo else None,
    )


def locomo_score(given: str, gold: str, question_class: str | None) -> float:
    """The authors' rule for an answerable question. The reader of their file has already cut open-domain gold at ;."""
    if question_class != "multi-hop":
        return _stemmed_f1(given, gold)
    return fmean(max(_stemmed_f1(piece, part) for piece in given.split(",")) for part in gold.split(","))


def _stemmed_f1(given: str, gold: str) -> float:
    stem = _stemmer()
    return _f1(*([stem(word) for word in _words(text, _LOCOMO_FILLERS)] for text in (given, gold)))


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer  # Slow to import. The authors' scorer uses this one.

    stem: Callable[[str], str] = PorterStemmer().stem
    return stem


def _words(text: str, fillers: re.Pattern[str]) -> list[str]:
    return fillers.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def _f1(given: Sequence[str], gold: Sequence[str]) -> float:
    shared = (Counter(given) & Counter(gold)).total()
    return 2 * shared / (len(given) + len(gold)) if shared else 0.0
