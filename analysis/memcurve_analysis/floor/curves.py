"""A system's context curve: its tokens and its quality, at each k or each budget."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from statistics import fmean, median
from typing import NamedTuple

from memcurve_analysis.manifest import CellRecord
from memcurve_analysis.measurements import ALL, BUDGET_PARAM, Measurement, join_pairs, split_pairs
from memcurve_analysis.ranking import best_fact_ranks, fact_ranks
from memcurve_analysis.samples import QuerySample, Sample
from memcurve_analysis.texts import hit_tokens

TOKENS = "context_tokens_p50"

Point = dict[str, float]
"""The figures that are known at one k or budget."""


class _Reply(NamedTuple):
    ranks: Sequence[int | None]
    """Empty for a question with no gold."""
    best_ranks: Sequence[int | None]
    tokens: Sequence[int] | None
    """Of the first 0, 1, 2… hits; None if the query failed."""


class Curves:
    """Those of one run."""

    def __init__(self, rows: Iterable[Measurement], samples: Iterable[tuple[int, Sample]]) -> None:
        self._figures: dict[tuple[str, str, int | None, int | None], Point] = defaultdict(dict)
        for row in rows:
            if row.slice == ALL and row.value is not None:
                self._figures[row.system, row.params, row.repeat, row.stage][row.metric] = row.value
        self._replies: dict[tuple[int, int], list[_Reply]] = defaultdict(list)
        for cell, query in samples:
            if isinstance(query, QuerySample) and query.purpose == "measured" and query.headline:
                tokens = list(accumulate(map(hit_tokens, query.hits), initial=0)) if query.outcome == "ok" else None
                asked = query.gold, query.hits, query.k
                self._replies[cell, query.stage].append(_Reply(fact_ranks(*asked), best_fact_ranks(*asked), tokens))

    def by_k(self, cells: Sequence[CellRecord], stage: int, most: int) -> Iterator[tuple[int, Point]]:
        for k in range(1, most + 1):
            yield k, _mean([self._at_k(cell, stage, k, most) for cell in cells])

    def by_budget(self, cells: Sequence[CellRecord], stage: int, budgets: Sequence[int]) -> Iterator[tuple[int, Point]]:
        for budget in budgets:
            params = join_pairs({**split_pairs(cells[0].params), BUDGET_PARAM: budget})
            yield budget, _mean([self._figures[cell.system, params, cell.repeat, stage] for cell in cells])

    def _at_k(self, cell: CellRecord, stage: int, k: int, most: int) -> Point:
        figures, replies = (
            self._figures[cell.system, cell.params, cell.repeat, stage],
            self._replies[cell.number, stage],
        )
        point = dict(figures) if k == most else {}
        if tokens := [reply.tokens[min(k, len(reply.tokens) - 1)] for reply in replies if reply.tokens]:
            point[TOKENS] = median(tokens)
        # That row has no value where the hits name no events, or no question has gold.
        if f"recall@{most}" in figures:
            found = _found((reply.ranks for reply in replies), k)
            at_best = _found((reply.best_ranks for reply in replies), k)
            point |= {name: value for name, value in found.items() if value == at_best[name]}
        return point


def _found(questions: Iterable[Sequence[int | None]], k: int) -> Point:
    found = [[rank is not None and rank <= k for rank in ranks] for ranks in questions if ranks]
    return {"recall": fmean(map(fmean, found)), "hit": fmean(map(any, found)), "all": fmean(map(all, found))}


def _mean(repeats: Sequence[Mapping[str, float]]) -> Point:
    shared = (name for name in repeats[0] if all(name in point for point in repeats))
    return {name: fmean(point[name] for point in repeats) for name in shared}
