"""What a floor may name, and the metrics that follow from one."""

from math import inf

from memcurve_analysis.metric import Metric
from memcurve_analysis.reading.metrics import READING_METRICS

OF_RANKS = ("recall", "hit", "all")
"""Known at every k up to the plan's."""
OF_CONTEXTS = ("answer_in_context", *(metric.name for metric in READING_METRICS if metric.higher_is_better))
"""Known at the plan's k, or at each budget."""

FLOOR_K = Metric("floor_k", "floor", "hits", "The smallest k at which the plan's quality floor is met.")
FLOOR_BUDGET = Metric("floor_budget", "floor", "tokens", "The smallest budget at which the plan's floor is met.")
FLOOR_TOKENS = Metric("floor_tokens_p50", "floor", "tokens", "The median context there.")
TOKEN_SAVING = Metric(
    "token_saving",
    "floor",
    "share",
    "One less that over the baseline's, where both meet the floor.",
    higher_is_better=True,
    bounds=(-inf, 1),
)
