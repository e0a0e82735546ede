"""Figures that span a run's stages, repeats or systems."""

from collections.abc import Iterable, Sequence

from memcurve_analysis.agents.metrics import AGENTS
from memcurve_analysis.agents.rows import across_agents_repeats
from memcurve_analysis.fits import across_stages
from memcurve_analysis.floor.rows import at_the_floor
from memcurve_analysis.machines import unpooled
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.overlap import across_systems
from memcurve_analysis.repeats import across_repeats
from memcurve_analysis.samples import Sample


def across_run(
    manifest: Manifest, rows: Sequence[Measurement], queries: Iterable[tuple[int, Sample]] = ()
) -> list[Measurement]:
    """From the rows of single stages of single cells. Each row that it gives has `repeat` or `stage` empty.

    `queries` are the run's query samples with their cells' numbers, read only if the plan names an exact system
    or a floor.
    """
    k, options = manifest.plan["k"], manifest.plan.get("options", {})
    if manifest.plan["suite"] == AGENTS:
        return unpooled(manifest, across_agents_repeats(rows, manifest.plan["repeats"], k))
    if options.get("exact_system") and options.get("floor"):
        queries = list(queries)
    spanning = [
        *across_repeats(rows, manifest.plan["repeats"], k, manifest.plan["suite"]),
        *across_stages(rows, k),
        *across_systems(manifest, rows, queries),
        *at_the_floor(manifest, rows, queries),
    ]
    return unpooled(manifest, spanning)
