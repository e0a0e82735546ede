"""From hits to ranks, and from ranks to retrieval scores."""

from collections.abc import Sequence
from math import log2

from memcurve_analysis.samples import GoldFact, ReturnedHit
from memcurve_analysis.texts import is_blank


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


def cutoffs(k: int) -> list[int]:
    """The cut-offs that are reported for a plan's k; never one above it."""
    return sorted({cutoff for cutoff in (1, 5, 10, k) if cutoff <= k})


def ranking_scores(ranks: Sequence[int | None], k: int) -> dict[str, float]:
    """Every ranking metric of one question, given its `fact_ranks`."""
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
