"""VRAM by phase."""

from collections.abc import Iterator

from memcurve_analysis.figures import Figure, StageView
from memcurve_analysis.figures.ram import highest, readings_by_component
from memcurve_analysis.samples import Moment

_METRICS: dict[Moment, str] = {
    "baseline": "vram_baseline_bytes",
    "ingest": "vram_ingest_peak_bytes",
    "query": "vram_query_peak_bytes",
}


def figures(view: StageView) -> Iterator[Figure]:
    for moment, metric in _METRICS.items():
        for pairs, taken in readings_by_component(view, moment):
            figure = highest(metric, "vram_bytes", taken, pairs)
            # The whole's row gives the reason, which without a GPU every container would only repeat.
            if figure.value is not None or not pairs:
                yield figure
