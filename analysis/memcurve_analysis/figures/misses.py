"""Why questions were missed: what came first, and how deep the gold lay."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.formatting import counted, join_remarks
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.samples import COMMON_KINDS, FILE_KINDS, WORLD_KINDS, DeeperAsking, MissSample

_BAND_ENDS_IN_K = (1, 2, 5)


def figures(view: StageView) -> Iterator[Figure]:
    misses = view.of(MissSample)
    if not misses or view.end.outcome != "ok":
        return
    firsts = Counter(miss.first for miss in misses)
    usual = WORLD_KINDS if view.subject.workload == "synthetic" else FILE_KINDS
    # Also the kinds that did not occur, or a mean over repeats would leave out their zeros.
    for kind in dict.fromkeys([*usual, *COMMON_KINDS, *firsts]):
        yield Figure("miss_first_share", firsts[kind] / len(misses), n=len(misses), slice=join_pairs({"first": kind}))
    if asked := [miss.deeper for miss in misses if miss.deeper]:
        yield from _ranks(asked, view.subject.k, len(misses))


def _ranks(asked: Sequence[DeeperAsking], k: int, misses: int) -> Iterator[Figure]:
    answered = [again for again in asked if again.outcome == "ok"]
    if not answered:
        yield absent("miss_rank_p50", f"every deeper query failed; the first: {asked[0].note}", asked[0].outcome)
        return
    failed, depth = len(asked) - len(answered), answered[0].depth
    note = join_remarks(
        f"{len(asked):,} of {counted(misses, 'miss', 'misses')} asked again for {depth:,} hits",
        f"{counted(failed, 'failed query is', 'failed queries are')} left out" if failed else "",
    )
    found = [min(ranks) for again in answered if (ranks := [rank for rank in again.ranks if rank])]
    ends = sorted({0, depth, *(min(times * k, depth) for times in _BAND_ENDS_IN_K)})
    bands = {f"{low + 1}-{high}": sum(low < rank <= high for rank in found) for low, high in pairwise(ends)}
    for band, count in (bands | {"beyond": len(answered) - len(found)}).items():
        name = join_pairs({"rank": band})
        yield Figure("miss_rank_share", count / len(answered), n=len(answered), slice=name, note=note)
    # Leaving out those that lie deeper would flatter a system that finds only its near misses.
    if 2 * len(found) > len(answered):
        middle = median(found + [depth + 1] * (len(answered) - len(found)))
        yield Figure("miss_rank_p50", middle, n=len(answered), note=note)
    else:
        yield absent("miss_rank_p50", f"half or more were not in the first {depth:,} ranks", n=len(answered))
