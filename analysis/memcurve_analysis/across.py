"""Figures that span a run's stages, repeats or systems."""

from collections.abc import Iterable, Sequence

from memcurve_analysis.catalogue import FLOOR_BUDGET, FLOOR_K, FLOOR_TOKENS, TOKEN_SAVING
from memcurve_analysis.fits import across_stages
from memcurve_analysis.gates import GATE_NAMES, USEFUL, gate_rows
from memcurve_analysis.machines import unpooled
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.overlap import OVERLAP, across_systems
from memcurve_analysis.repeats import across_repeats
from memcurve_analysis.samples import Sample
from memcurve_analysis.suites import find_suite

POOLING = 4
"""The scoring revision that last changed how rows are pooled over repeats, or fitted over stages."""
_OF_SAMPLES = (OVERLAP, *(metric.name for metric in (FLOOR_K, FLOOR_BUDGET, FLOOR_TOKENS, TOKEN_SAVING)))


def across_run(
    manifest: Manifest, rows: Sequence[Measurement], queries: Iterable[tuple[int, Sample]] = ()
) -> list[Measurement]:
    """From the rows of single stages of single cells. Each row that it gives has `repeat` or `stage` empty.

    `queries` are the run's query samples with their cells' numbers, read only if the plan names an exact system
    or a floor.
    """
    options = manifest.plan.get("options", {})
    if options.get("exact_system") and options.get("floor"):
        queries = list(queries)
    spanning = [
        *_pooled(manifest, rows),
        *across_systems(manifest, rows, queries),
        *find_suite(manifest.plan["suite"]).scoring.across(manifest, rows, queries),
    ]
    spanning = unpooled(manifest, spanning)
    return spanning + _gates(manifest, [*rows, *spanning])


def is_pooled(row: Measurement) -> bool:
    """Whether it follows from other rows alone."""
    return row.repeat is None and row.metric not in _OF_SAMPLES


def pooled_afresh(manifest: Manifest, rows: Sequence[Measurement]) -> Sequence[Measurement]:
    """An earlier release's rows, with today's intervals and pooling: its own claimed more than they could.

    Those, and the rows of a run that is still going, also get the gates that they lack.
    """
    if manifest.scoring < POOLING and any(map(is_pooled, rows)):
        kept = [row for row in rows if not is_pooled(row)]
        rows = kept + unpooled(manifest, _pooled(manifest, [row for row in kept if row.repeat]))
    return rows if any(row.metric in GATE_NAMES for row in rows) else [*rows, *_gates(manifest, rows)]


def _gates(manifest: Manifest, rows: Sequence[Measurement]) -> list[Measurement]:
    return gate_rows(manifest, rows) if find_suite(manifest.plan["suite"]).scoring.has_metric(USEFUL) else []


def _pooled(manifest: Manifest, rows: Sequence[Measurement]) -> list[Measurement]:
    plan = manifest.plan
    if pool := find_suite(plan["suite"]).scoring.pool:
        return list(pool(manifest, rows))
    return [
        *across_repeats(rows, plan["repeats"], plan["k"], plan["suite"]),
        *across_stages(rows, plan["k"], plan["suite"]),
    ]
