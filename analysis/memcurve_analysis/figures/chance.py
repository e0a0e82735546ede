"""What the questions would give to a system that does not search, so that recall can be read against it."""

from collections import defaultdict
from collections.abc import Iterator
from math import prod
from statistics import fmean

from memcurve_analysis.figures import Figure, StageView
from memcurve_analysis.figures.retrieval import slices_of
from memcurve_analysis.measurements import split_pairs


def figures(view: StageView) -> Iterator[Figure]:
    """Over the questions of recall's `slice=all`, and of each class. Samples without `history_events` give none."""
    k, slices = view.subject.k, defaultdict[str, list[tuple[float, bool]]](list)
    for query in view.questions() or ():
        if query.gold and (events := query.history_events):
            recall = fmean(_chance_of_any(len(fact.event_ids), events, k) for fact in query.gold)
            for name in slices_of(query):
                if "age" not in split_pairs(name):
                    slices[name].append((recall, events <= k))
    for name, asked in slices.items():
        yield Figure("chance_recall", fmean(recall for recall, _ in asked), n=len(asked), slice=name)
        yield Figure("vacuous_share", fmean(vacuous for _, vacuous in asked), n=len(asked), slice=name)


def _chance_of_any(stating: int, events: int, k: int) -> float:
    """That k events, drawn without putting back, include one of those that state a fact."""
    return 1 - prod(max(events - stating - drawn, 0) / (events - drawn) for drawn in range(min(k, events)))
