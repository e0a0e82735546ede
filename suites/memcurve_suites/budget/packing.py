"""Fitting ranked texts into a budget of the lab's own tokens."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memcurve_analysis.tokens import count_tokens, first_tokens

SEPARATOR = "\n\n"
SEPARATOR_TOKENS = count_tokens(SEPARATOR)


class Piece(NamedTuple):
    """What was packed of one text."""

    rank: int
    """The text's place among those that were offered, from 0."""
    text: str
    tokens: int
    cut: bool


def pack(texts: Iterable[str], budget: int) -> list[Piece]:
    """In rank order. The first text that overflows keeps its start, and those after it are dropped."""
    stripped = ((rank, text.strip()) for rank, text in enumerate(texts))
    return repack((Piece(rank, text, count_tokens(text), cut=False) for rank, text in stripped if text), budget)


def repack(pieces: Iterable[Piece], budget: int) -> list[Piece]:
    """The same for what was packed to a larger budget, without counting it again."""
    packed, room = list[Piece](), budget
    for piece in pieces:
        if piece.tokens > room:
            if start := first_tokens(piece.text, room).rstrip():
                packed.append(Piece(piece.rank, start, count_tokens(start), cut=True))
            break
        packed.append(piece)
        room -= piece.tokens + SEPARATOR_TOKENS
    return packed


def packed_tokens(pieces: Sequence[Piece]) -> int:
    """With a blank line between any two."""
    return sum(piece.tokens for piece in pieces) + SEPARATOR_TOKENS * max(len(pieces) - 1, 0)
