"""From hits to ranks and retrieval scores. Where their text was left out, a sample holds what scoring needs of it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from math import log2

from memcurve_analysis.matching.phrases import holds_all
from memcurve_analysis.samples import GoldFact, QuerySample, ReturnedHit
from memcurve_analysis.tokens import count_tokens

_FOUND: dict[bytes, bool | None] = {}
"""Matching is most of scoring, and a reply is scored for its figures, its panel and its ranks. No text is kept."""
_MOST_FOUND = 100_000


def hit_tokens(hit: ReturnedHit) -> int:
    return hit.left_out.tokens if hit.left_out else count_tokens(hit.text)


def hit_bytes(hit: ReturnedHit) -> int:
    return hit.left_out.bytes if hit.left_out else len(hit.text.encode())


def is_blank(hit: ReturnedHit) -> bool:
    return hit.left_out.blank if hit.left_out else not hit.text.strip()


def answer_in_context(query: QuerySample) -> bool | None:
    """None where no answer is known."""
    if query.whole:
        return query.whole.answer_found
    if not query.answer_parts:
        return query.answer_was_in_context
    texts = [hit.text for hit in query.hits if hit.owner != "other"]
    key = blake2b(repr((texts, query.answer_parts)).encode(), digest_size=16).digest()
    if (found := _FOUND.get(key)) is None:
        if len(_FOUND) >= _MOST_FOUND:
            _FOUND.clear()
        found = _FOUND[key] = holds_all(texts, query.answer_parts, in_context=True)
    return found


def ranked_ids(hits: Sequence[ReturnedHit], k: int) -> list[str | None]:
    """What stands at each of the first k ranks. None is a rank that was spent on nothing."""
    ranks: list[str | None] = []
    seen: set[str] = set()
    for hit in hits[:k]:
        new = [event_id for event_id in dict.fromkeys(hit.event_ids) if event_id not in seen]
        if hit.owner == "other":
            ranks += [None] * max(len(new), 1)
        elif new and not is_blank(hit):
            ranks += new
            seen.update(new)
        else:
            ranks.append(None)
    return ranks[:k]


def fact_ranks(gold: Sequence[GoldFact], hits: Sequence[ReturnedHit], k: int) -> list[int | None]:
    """For each fact, the first rank (from 1) that states it, or None if it was missed."""
    rank_of = {event_id: rank for rank, event_id in enumerate(ranked_ids(hits, k), 1) if event_id is not None}
    return [min((rank_of[i] for i in fact.event_ids if i in rank_of), default=None) for fact in gold]


def is_untraced(hit: ReturnedHit) -> bool:
    """Whether it might be gold, though it earns nothing."""
    return hit.traced in ("ambiguous", "no") and hit.owner != "other"


def first_untraced_rank(hits: Sequence[ReturnedHit], k: int) -> int | None:
    places = (place for place, hit in enumerate(hits[:k]) if is_untraced(hit))
    place = next(places, None)
    return None if place is None else len(ranked_ids(hits[:place], k)) + 1


def best_ranks(ranks: Sequence[int | None], untraced_from: int | None, k: int) -> list[int | None]:
    """The `fact_ranks` if the first untraced hit held every fact that had not been found before it."""
    best = list(ranks)
    if untraced_from is not None:
        later = sorted((rank or k + 1, fact) for fact, rank in enumerate(ranks) if not rank or rank >= untraced_from)
        for (rank, fact), possible in zip(later, range(untraced_from, k + 1), strict=False):
            best[fact] = min(rank, possible)
    return best


def best_fact_ranks(gold: Sequence[GoldFact], hits: Sequence[ReturnedHit], k: int) -> list[int | None]:
    """A figure that differs between these and the `fact_ranks` rests on untraced hits."""
    return best_ranks(fact_ranks(gold, hits, k), first_untraced_rank(hits, k), k)


def name_no_event(hits: Iterable[ReturnedHit]) -> bool:
    """Whether there are hits, and none has an id."""
    return {bool(hit.event_ids) for hit in hits} == {False}


def cutoffs(k: int) -> list[int]:
    """The cut-offs that are reported for a plan's k; never one above it."""
    return sorted({cutoff for cutoff in (1, 5, 10, k) if cutoff <= k})


def ranking_scores(ranks: Sequence[int | None], k: int) -> Mapping[str, float]:
    """Every ranking metric of one question, given its `fact_ranks`."""
    return _ranking_scores(tuple(ranks), k)


@lru_cache(maxsize=1024)
def _ranking_scores(ranks: tuple[int | None, ...], k: int) -> Mapping[str, float]:
    scores: dict[str, float] = {}
    for cutoff in cutoffs(k):
        found = [rank for rank in ranks if rank is not None and rank <= cutoff]
        scores[f"recall@{cutoff}"] = len(found) / len(ranks)
        scores[f"hit@{cutoff}"] = float(bool(found))
        scores[f"all@{cutoff}"] = float(len(found) == len(ranks))
        scores[f"precision@{cutoff}"] = len(set(found)) / cutoff
        if cutoff == 10:
            ideal = sum(1 / log2(rank + 1) for rank in range(1, min(len(ranks), cutoff) + 1))
            scores["mrr@10"] = 1 / min(found) if found else 0.0
            scores["ndcg@10"] = sum(1 / log2(rank + 1) for rank in sorted(set(found))) / ideal
    return scores
