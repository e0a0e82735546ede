"""The durability suite's figures."""

from collections.abc import Iterator

from memcurve_analysis.durability.samples import Baseline
from memcurve_analysis.figures.base import Figure, StageView


def figures(view: StageView) -> Iterator[Figure]:
    for baseline in view.of(Baseline):
        yield Figure("declares_durable", baseline.durable)
