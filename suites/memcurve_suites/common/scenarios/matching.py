"""Whether a text has a check's term. Case never matters."""

import regex

from memcurve_analysis.matching.phrases import mentions, places
from memcurve_analysis.matching.words import Word, normalised, words
from memcurve_suites.common.scenarios.samples import Matching

_SEARCH_S = 2
_SMALL_WORDS = frozenset(("a", "an", "and", "for", "in", "is", "of", "on", "the", "to", "was", "with"))
_CODE = regex.compile(r"\d{4}")


def has(text: str, term: str, matching: Matching, *, forbidden: bool = False) -> bool:
    """A `forbidden` term also counts as a piece of a longer code. Raises TimeoutError for a pattern that runs away."""
    if matching == "pattern":
        return bool(regex.search(term, text, regex.IGNORECASE | regex.DOTALL, timeout=_SEARCH_S))
    if matching == "substring":
        return _has_substring(text, term, forbidden)
    if matching == "words":
        return bool(mentions(text, words(term, symbols=True), symbols=True, whole=not forbidden))
    wanted, found = _stems(term), _stems(text)
    if not wanted:
        return term in text
    if matching == "phrase":
        return any(places(found, wanted))
    telling = [word for word in wanted if word.text not in _SMALL_WORDS] or wanted
    return all(any(places(found, [word], whole=False)) for word in telling)


def _has_substring(text: str, term: str, forbidden: bool) -> bool:
    """It may be a piece of a word, and never of a number: 25 does not have 5."""
    wanted = words(term)
    numbers = [word for word in wanted if word.value is not None]
    if normalised(term).casefold() not in normalised(text).casefold():
        return bool(numbers and mentions(text, wanted, whole=not forbidden))
    if forbidden and _CODE.search(term):
        return True
    return all(mentions(text, [number], whole=False) for number in numbers if not number.text.isalpha())


def _stems(text: str) -> list[Word]:
    """Its words without a plural's s, so that "24 hours" is in "24-hour"."""
    return [word._replace(text=word.text.removesuffix("s")) if len(word.text) > 3 else word for word in words(text)]
