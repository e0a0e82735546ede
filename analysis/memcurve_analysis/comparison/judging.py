"""For each metric: which way is better, how much is worth telling, and what its uncertainty comes from."""

from typing import Literal

from memcurve_analysis.catalogue import SCALING, metrics_by_name
from memcurve_analysis.metric import Metric
from memcurve_analysis.reading.metrics import PAIRED

Basis = Literal["questions", "repeats", "range"]
"""Paired questions; fresh repeats on one quiet machine; or, for what hardly varies, the range of what was seen."""

_NOT_COMPARED = ("growth", "forensics", "floor", "longmemeval")
"""Two fits may be of different laws, and two systems' misses are of different questions. A floor is a
comparison already, and LongMemEval's metrics have twins among the lab's own."""
_FAULTS = ("error_rate", "false_retrieval_rate")
_STEADY = ("storage", "stores", "context", "answers", "models", "ledger", "integrity", "structure", "scenarios")
_MACHINE_BOUND = ("block_read_bytes", "block_write_bytes", "embedding_s", "chat_s", "shared_ram_bytes")


def comparable_metrics(k: int, suite: str = SCALING) -> dict[str, Metric]:
    """All that are read at one stage."""
    return {name: metric for name, metric in metrics_by_name(k, suite).items() if _is_compared(metric)}


def _is_compared(metric: Metric) -> bool:
    if metric.family == "answers" and metric.unit == "share":
        return metric.name in PAIRED
    return metric.family not in _NOT_COMPARED


def higher_is_better(metric: Metric) -> bool:
    of_quality = metric.family == "retrieval" and metric.name not in _FAULTS
    return metric.higher_is_better or metric.unit.endswith("/s") or of_quality


def basis_of(metric: Metric) -> Basis:
    if metric.family == "retrieval" or metric.name in PAIRED:
        return "questions"
    return "range" if metric.family in _STEADY and metric.name not in _MACHINE_BOUND else "repeats"


def minimum_effect(metric: Metric, baseline: float) -> float:
    """In the metric's unit."""
    return {"questions": 0.01, "repeats": 0.05 * abs(baseline), "range": 0.02 * abs(baseline)}[basis_of(metric)]
