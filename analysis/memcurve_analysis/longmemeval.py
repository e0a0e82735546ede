"""LongMemEval's own retrieval metrics, as its authors define and name them."""

from collections.abc import Sequence
from math import log2

from memcurve_analysis.metric import Metric

CUTOFFS = (1, 3, 5, 10, 30, 50)
LONGMEMEVAL_METRICS = (
    Metric("recall_any@k", "longmemeval", "share", "LongMemEval's name for `hit@k`.", higher_is_better=True),
    Metric("recall_all@k", "longmemeval", "share", "LongMemEval's name for `all@k`.", higher_is_better=True),
    Metric(
        "ndcg_any@k",
        "longmemeval",
        "score",
        "LongMemEval's nDCG, in which ranks 1 and 2 count alike.",
        "measured",
        True,
    ),
)


def authors_scores(ranks: Sequence[int | None], k: int) -> dict[str, float]:
    """Of one question, given its `fact_ranks`, at each of the authors' cut-offs up to k."""
    scores: dict[str, float] = {}
    for cutoff in (cutoff for cutoff in CUTOFFS if cutoff <= k):
        found = [rank for rank in ranks if rank is not None and rank <= cutoff]
        ideal = sum(map(_weight, range(1, min(len(ranks), cutoff) + 1)))
        scores[f"recall_any@{cutoff}"] = float(bool(found))
        scores[f"recall_all@{cutoff}"] = float(len(found) == len(ranks))
        scores[f"ndcg_any@{cutoff}"] = sum(map(_weight, sorted(set(found)))) / ideal
    return scores


def _weight(rank: int) -> float:
    return 1 / log2(max(rank, 2))
