"""Whether a cell's steps are those that its plan asked for."""

from collections import Counter
from collections.abc import Iterator, Sequence

from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.samples import QuerySample, Sample, StageSample, WriteSample
from memcurve_suites.agents.samples import FinishedStep


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    planned = manifest.plan["options"]["agents"]
    if any(one.population not in (0, *planned) for one in samples if not isinstance(one, StageSample)):
        yield "it has samples of a number of agents that the plan lacks"
    if any(one.history >= (one.population or 0) for one in samples if isinstance(one, QuerySample)):
        yield "it has a question to an agent that was not there yet"
    for stage in (record.stage for record in manifest.workload.stages):
        yield from _stage_faults(stage, planned, [sample for sample in samples if sample.stage == stage])


def _stage_faults(stage: int, planned: list[int], samples: Sequence[Sample]) -> Iterator[str]:
    finished = [step.population for step in samples if isinstance(step, FinishedStep)]
    whole = any(isinstance(end, StageSample) and end.outcome == "ok" for end in samples)
    if finished != (planned if whole else planned[: len(finished)]):
        yield f"stage {stage} has the steps {finished}, but the plan has {planned}"
        return
    stored = Counter[int | None]()
    for write in samples:
        if isinstance(write, WriteSample) and write.outcome == "ok":
            stored[write.population] += write.events
    for before, agents in zip([0, *planned], planned[: len(finished)], strict=False):
        if stored[agents] != (wanted := (agents - before) * stage):
            yield f"the step to {agents} agents of stage {stage} stored {stored[agents]} events, in place of {wanted}"
