"""Figures that span a run's stages or repeats."""

from collections.abc import Sequence

from memcurve_analysis.fits import across_stages
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.repeats import across_repeats


def across_run(manifest: Manifest, rows: Sequence[Measurement]) -> list[Measurement]:
    """From the rows of single stages of single cells. Each row that it gives has `repeat` or `stage` empty."""
    k = manifest.plan["k"]
    return [*across_repeats(rows, manifest.plan["repeats"], k, manifest.plan["suite"]), *across_stages(rows, k)]
