"""A query's words, for the designs that split it themselves."""

import unicodedata
from collections.abc import Iterable
from itertools import groupby

from memcurve_adapters.memory import RefusalError

_MOST_SCANNED = 64
_MOST_COUNTED = 500
# A scan has no statistics with which to discount these, and most of them lie inside other words too.
_COMMON = """
a about am an and any are as at be been but by can could d did do does for from had has have he her his how i if in is
it its ll m me my of on or our re s she should so t than that the their them then there they this to us ve was we were
what when where which who whom whose why will with would you your
"""
_STOP_WORDS = frozenset(_COMMON.split())


def words_of(text: str) -> list[str]:
    """Runs of letters, digits and marks, with repeats."""
    runs = groupby(text, lambda character: unicodedata.category(character)[0] in "LNM")
    return ["".join(characters) for is_word, characters in runs if is_word]


def telling_words(text: str) -> list[str]:
    """Without stop words, unless there are no others."""
    words = words_of(text)
    return [word for word in words if word.lower() not in _STOP_WORDS] or words


def words_to_scan_for(text: str) -> list[str]:
    """The telling ones, each once whatever its case."""
    return list({word.lower(): word for word in telling_words(text)}.values())[:_MOST_SCANNED]


def words_to_count(text: str) -> list[str]:
    """Each once. Too many are refused, since leaving some out would give a wrong count."""
    words = list(dict.fromkeys(words_of(text)))
    if len(words) > _MOST_COUNTED:
        raise RefusalError(f"query: a count takes at most {_MOST_COUNTED} different words, and this has {len(words)}.")
    return words


def words_held(words: Iterable[str], text: str) -> int:
    """How many of these lower-case words lie anywhere in the text."""
    return sum(map(text.lower().__contains__, words))
