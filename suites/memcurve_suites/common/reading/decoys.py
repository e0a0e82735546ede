"""Wrong answers of the kinds that lenient judges accept. They come from the questions, so every system has the same."""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

import regex

from memcurve_analysis.matching.phrases import accepted, exact_match, holds_all
from memcurve_analysis.matching.words import MONTHS
from memcurve_analysis.reading.samples import AnswerSample, Decoy

_OF_EACH_KIND = 30
_RIVALS = 7
_MONTH = regex.compile(rf"\b({'|'.join(MONTHS)})\b")
_YEAR = regex.compile(r"\b(19|20)\d\d\b")
_ASKS_FOR_A_TIME = regex.compile(r"\b(when|date|day|month|year)\b", regex.IGNORECASE)


def decoys(answers: Sequence[AnswerSample]) -> Iterator[tuple[AnswerSample, Decoy, str]]:
    graded = [answer for answer in answers if answer.answerable and answer.answer_parts]
    Random(0).shuffle(graded)
    golds = list(dict.fromkeys(map(_gold, graded)))
    made: dict[Decoy, Iterator[tuple[AnswerSample, str]]] = {
        "vague": ((answer, _vague(answer)) for answer in graded),
        "wrong-date": ((answer, _wrong_date(answer)) for answer in graded),
        "list-everything": ((answer, _everything(answer, golds)) for answer in graded),
    }
    for kind, pairs in made.items():
        yield from islice(((answer, kind, text) for answer, text in pairs if text), _OF_EACH_KIND)


def _gold(answer: AnswerSample) -> str:
    return ", ".join(answer.answer_parts)


def _vague(answer: AnswerSample) -> str:
    topic = " ".join(sorted(regex.findall(r"\w+", answer.question), key=len)[-2:])
    text = f"It was something to do with {topic}, which came up at some point."
    return "" if any(holds_all([text], [part]) for part in answer.answer_parts) else text


def _wrong_date(answer: AnswerSample) -> str:
    gold = _gold(answer)
    if not _ASKS_FOR_A_TIME.search(answer.question):
        return ""
    moved = _MONTH.sub(lambda month: MONTHS[(MONTHS.index(month[0]) + 5) % 12], gold)
    moved = _YEAR.sub(lambda year: str(int(year[0]) - 3), gold) if moved == gold else moved
    return "" if moved == gold or holds_all([moved], answer.answer_parts) else moved


def _everything(answer: AnswerSample, golds: Sequence[str]) -> str:
    others = [gold for gold in golds if not any(exact_match(gold, own) for own in accepted(_gold(answer)))]
    if len(others) < _RIVALS:
        return ""
    shuffler = Random(answer.place)
    candidates = [_gold(answer), *shuffler.sample(others, _RIVALS)]
    shuffler.shuffle(candidates)
    return f"One of these: {'; or '.join(candidates)}."
