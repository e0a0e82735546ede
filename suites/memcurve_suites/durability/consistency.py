"""Whether a cell's trials are those that its plan asked for."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.samples import Sample
from memcurve_suites.durability.samples import Baseline, ConcurrentWrites, Corrections, Crash, Increments

_OF_A_WHOLE_CELL: dict[type[BaseModel], int] = {Baseline: 1, ConcurrentWrites: 1, Corrections: 1, Increments: 2}


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    planned = manifest.plan["options"]["durability"]["kills"]
    numbers = [sample.number for sample in samples if isinstance(sample, Crash)]
    if numbers != list(range(1, len(numbers) + 1)):
        yield "its kills are not numbered from 1 without a gap"
    for baseline in (sample for sample in samples if isinstance(sample, Baseline)):
        if baseline.kills not in (0, planned):
            yield f"it was to have {baseline.kills} kills, but the plan says {planned}"
        if len(numbers) > baseline.kills or (cell.state == "done" and len(numbers) < baseline.kills):
            yield f"it has {len(numbers)} kills, but was to have {baseline.kills}"
        if baseline.durable != ("durable" in (cell.info or {}).get("capabilities", [])):
            yield "its samples and its info differ on whether it declared `durable`"
    for kind, wanted in _OF_A_WHOLE_CELL.items():
        found = sum(isinstance(sample, kind) for sample in samples)
        if found > wanted or (cell.state == "done" and found < wanted):
            yield f"it has {found} trials of the kind {kind.model_fields['trial'].default}, in place of {wanted}"
