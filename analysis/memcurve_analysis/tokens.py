"""The one tokenizer that sizes every system's context.

It splits text where byte-pair vocabularies tend to, and has no vocabulary, so it needs no download and never changes.
"""

import re
from itertools import islice

TOKENIZER = "memcurve-pieces-1"

_PIECE = re.compile(
    r"""
      [A-Z]?[a-z]{1,10}(?:'[a-z]{1,2})?   # a word, or part of a long one
    | [A-Z]{1,4}
    | [0-9]{1,3}
    | [\u00c0-\u052f]{1,3}                # accented Latin, Greek, Cyrillic
    | [!-/:-@\[-`{-~]{1,3}\n*             # punctuation
    | \s{2,16} | \n
    | \S
    """,
    re.VERBOSE | re.ASCII,
)


def count_tokens(text: str) -> int:
    """The size of a text in `TOKENIZER`'s tokens."""
    return len(_PIECE.findall(text))


def first_tokens(text: str, count: int) -> str:
    """The start of a text, up to the end of so many tokens."""
    return text[: max((piece.end() for piece in islice(_PIECE.finditer(text), max(count, 0))), default=0)]
