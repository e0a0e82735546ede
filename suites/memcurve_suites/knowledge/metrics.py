"""The knowledge suite's thirteen measures, in their three tiers."""

from dataclasses import dataclass, replace

from memcurve_analysis.metric import Metric
from memcurve_suites.common.scenarios.metrics import COST_METRICS, PASS_METRICS

TOKEN_ALLOWANCE = 50
"""For the hits of one probe: three or four sentences."""


def _points(name: str, meaning: str) -> Metric:
    return Metric(name, "scenarios", "points", meaning, higher_is_better=True)


@dataclass(frozen=True, slots=True)
class Tier:
    """Its score is the mean of its measures."""

    title: str
    score: Metric
    weight: float
    measures: tuple[Metric, ...]


RETRIEVAL = Tier(
    "Retrieval",
    _points("retrieval_score", "The mean of the three measures of retrieval."),
    0.2,
    (
        _points("retrieval_recall", "A question's relevant events that are in the first k ranks."),
        _points("retrieval_precision", "The first R ranks that hold a relevant event, where a question has R."),
        _points("retrieval_ndcg", "Normalised discounted gain over k ranks, with graded labels."),
    ),
)
MANAGEMENT = Tier(
    "Knowledge management",
    _points("management_score", "The mean of the five measures of knowledge management."),
    0.4,
    (
        _points("temporal_accuracy", "Probes that get the value for the time asked about."),
        _points("contradiction_resolution", "Probes that get the one of several conflicting statements that stands."),
        _points("retention", "Probes that get a fact back after 1,000 other sessions."),
        _points("staleness_detection", "Probes that get what still holds, and nothing that has lapsed."),
        _points("token_efficiency", f"Correct probes, each worth less in proportion above {TOKEN_ALLOWANCE} tokens."),
    ),
)
AGENT = Tier(
    "Agent performance",
    _points("agent_score", "The mean of the five measures of agent performance."),
    0.4,
    (
        _points("task_gain", "Tasks done with what earlier sessions told, net of no memory."),
        _points("error_recovery", "Tasks done after an earlier try had failed, net of no memory."),
        _points("consistency", "Later choices that keep to the agent's own first, net of no memory."),
        _points("learning_curve", "Rounds done once trial and error can have shown the way, net of no memory."),
        _points("coherence", "Choices that fit those of other agents on the same memory, net of no memory."),
    ),
)
TIERS = (RETRIEVAL, MANAGEMENT, AGENT)
COMPOSITE = _points("composite_score", "The three tiers at 20, 40 and 40 percent, if all were measured.")

_TOKENS = Metric(
    "tokens_per_correct_answer", "context", "tokens", "Tokens in all hits of the token probes, over the correct ones."
)
OWN_METRICS = (
    COMPOSITE,
    *(tier.score for tier in TIERS),
    *(measure for tier in TIERS for measure in tier.measures),
    _TOKENS,
    Metric("task_success_rate", "scenarios", "share", "Tasks that the agent did.", higher_is_better=True),
    Metric("unaided_success_rate", "scenarios", "share", "Tasks that it did with no memory.", higher_is_better=True),
)
_OF_ANSWERS = tuple(
    replace(metric, name=f"answer_{metric.name}", meaning=f"On the reader's answers. {metric.meaning}")
    for metric in (MANAGEMENT.score, *MANAGEMENT.measures, _TOKENS)
)
KNOWLEDGE_METRICS = (*OWN_METRICS, *_OF_ANSWERS, *PASS_METRICS, *COST_METRICS)
