"""The figures of a control, which has evidence and no cost."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from memcurve_analysis.catalogue import COST_FAMILIES, OCCASIONAL_FAMILIES, SCALING, metrics_by_name
from memcurve_analysis.controls import NO_COST
from memcurve_analysis.figures import context, longmemeval, retrieval
from memcurve_analysis.figures.base import Figure, StageView, absent
from memcurve_suites.budget import figures as budget


def _no_cost(view: StageView) -> Iterator[Figure]:
    for name, metric in metrics_by_name(view.subject.k).items():
        if metric.family in COST_FAMILIES and metric.family not in OCCASIONAL_FAMILIES:
            yield absent(name, NO_COST)


FAMILIES: dict[str, Sequence[Callable[[StageView], Iterable[Figure]]]] = {
    SCALING: [_no_cost, retrieval.figures, longmemeval.figures, context.figures],
    "budget": [budget.figures, longmemeval.figures],
}
