"""The scaling suite's figures."""

from collections.abc import Iterable, Iterator

from memcurve_analysis.catalogue import (
    ANSWER_METRICS,
    CONTEXT_METRICS,
    COST_METRICS,
    FLOOR_K,
    FLOOR_TOKENS,
    GROWTH_METRIC,
    LEDGER_METRICS,
    MODEL_METRICS,
    OCCASIONAL_FAMILIES,
    RANKING_METRICS,
    RETRIEVAL_METRICS,
    TOKEN_SAVING,
    names_of,
)
from memcurve_analysis.controls import NO_COST
from memcurve_analysis.figures import (
    Figure,
    StageView,
    absent,
    activity,
    chance,
    context,
    gpu,
    longmemeval,
    misses,
    models,
    ram,
    retrieval,
    storage,
    stores,
    structure,
    timing,
)
from memcurve_analysis.floor import at_the_floor
from memcurve_analysis.gates import GATE_METRICS
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.metric import Metric
from memcurve_analysis.reading.tasks import hits_as_they_came
from memcurve_analysis.samples import Sample
from memcurve_analysis.scoring import Rows, Scoring

METRICS = (
    *COST_METRICS,
    *RETRIEVAL_METRICS,
    Metric(
        "filter_sent_share",
        "structure",
        "share",
        "Questions with a filter that were sent with it.",
        higher_is_better=True,
    ),
    Metric(
        "count_accuracy",
        "structure",
        "share",
        "Counts that equal the number that was asked for.",
        higher_is_better=True,
    ),
    Metric(
        "event_count_accuracy",
        "structure",
        "share",
        "Counts that equal the events that state the gold.",
        higher_is_better=True,
    ),
    Metric("filter_short_share", "structure", "share", "Queries under a 1% filter that got fewer than k hits."),
    Metric("filter_leak_share", "structure", "share", "Queries under a 1% filter that got a hit outside it."),
    Metric("miss_first_share", "forensics", "share", "Misses, by the kind of the first hit that was not gold."),
    Metric("miss_rank_share", "forensics", "share", "Misses, by the rank of the gold when asked for more hits."),
    Metric("miss_rank_p50", "forensics", "rank", "The median of that rank."),
    *RANKING_METRICS,
    *CONTEXT_METRICS,
    *MODEL_METRICS,
    *ANSWER_METRICS,
    FLOOR_K,
    FLOOR_TOKENS,
    TOKEN_SAVING,
    *LEDGER_METRICS,
    GROWTH_METRIC,
    *GATE_METRICS,
)
_FAMILIES = (
    storage,
    stores,
    ram,
    gpu,
    activity,
    timing,
    retrieval,
    longmemeval,
    structure,
    misses,
    context,
    models,
    chance,
)


def _no_cost(view: StageView) -> Iterator[Figure]:
    """A control has evidence and no cost."""
    for metric in COST_METRICS:
        if metric.family not in OCCASIONAL_FAMILIES:
            yield from (absent(name, NO_COST) for name in names_of(metric, view.subject.k))


def _across(manifest: Manifest, rows: Rows, queries: Iterable[tuple[int, Sample]]) -> Iterator[Measurement]:
    yield from at_the_floor(manifest, rows, queries)


SCORING = Scoring(
    metrics=METRICS,
    figures=[family.figures for family in _FAMILIES],
    control_figures=(_no_cost, retrieval.figures, longmemeval.figures, context.figures),
    across=_across,
    tasks=lambda _, samples, stage: hits_as_they_came(samples, stage),
)
