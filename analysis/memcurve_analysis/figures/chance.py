"""What the questions would give to a system that does not search, so that recall can be read against it."""

from collections.abc import Iterator
from math import prod
from statistics import fmean

from memcurve_analysis.figures.base import Figure, StageView


def figures(view: StageView) -> Iterator[Figure]:
    """Over the questions of recall's `slice=all`. Samples that lack their history's length give none."""
    k = view.subject.k
    asked = [
        (query.history_events, query.gold)
        for query in view.questions() or ()
        if query.headline and query.gold and query.history_events
    ]
    if asked:
        recalls = [fmean(_chance_of_any(len(fact.event_ids), events, k) for fact in gold) for events, gold in asked]
        yield Figure("chance_recall", fmean(recalls), n=len(asked))
        yield Figure("vacuous_share", fmean(events <= k for events, _ in asked), n=len(asked))


def _chance_of_any(stating: int, events: int, k: int) -> float:
    """That k events, drawn without putting back, include one of those that state a fact."""
    return 1 - prod(max(events - stating - drawn, 0) / (events - drawn) for drawn in range(min(k, events)))
