"""A question's evidence: the frozen ranking, and what each budget of the lab's own tokens leaves of it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memcurve_analysis.controls import hashed_place
from memcurve_analysis.matching.phrases import MATCHER, holds_all
from memcurve_analysis.samples import Packed, QuerySample, ReturnedHit, Sample
from memcurve_analysis.tokens import count_tokens, first_tokens
from memcurve_suites.budget.samples import HandedHistory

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


def ranking_of(query: QuerySample, handed: HandedHistory | None) -> list[ReturnedHit]:
    """The query's own hits, or what a history control hands over for it."""
    if handed is None:
        return query.hits
    events = handed.events
    if handed.hashed:
        events = sorted(events, key=lambda event: hashed_place(query.question_id, event.id))
    return [ReturnedHit(text=event.text, event_ids=[event.id]) for event in events]


def frozen_rankings(samples: Sequence[Sample], stage: int) -> Iterator[tuple[QuerySample, list[ReturnedHit]]]:
    """Each measured question of one cell's stage, with its ranking."""
    own = [sample for sample in samples if sample.stage == stage]
    handed = {sample.history: sample for sample in own if isinstance(sample, HandedHistory)}
    for query in own:
        if isinstance(query, QuerySample) and query.purpose == "measured":
            yield query, ranking_of(query, handed.get(query.history))


def packings(query: QuerySample, ranking: Iterable[ReturnedHit], budgets: Sequence[int]) -> list[Packed]:
    """Gold is looked at only after the packing."""
    largest, packed = pack((hit.text for hit in ranking), max(budgets)), []
    for budget in budgets:
        pieces = repack(largest, budget)
        texts, tokens = (piece.text for piece in pieces), packed_tokens(pieces)
        found = holds_all(texts, query.answer_parts, in_context=True) if query.answerable else None
        packed.append(Packed(budget=budget, tokens=tokens, passages=len(pieces), answer_found=found, matcher=MATCHER))
    return packed
