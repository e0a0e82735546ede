"""Whether each task's verdict follows from the moves beside it."""

from collections.abc import Iterator, Sequence

from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.samples import Sample
from memcurve_suites.common.scenarios import consistency as scenarios
from memcurve_suites.common.scenarios.results import played
from memcurve_suites.knowledge.samples import DecisionSample, all_right


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    yield from scenarios.cell_faults(manifest, cell, samples)
    for play in played(samples):
        done = {one.step: all_right(one.moves) for one in play.samples if isinstance(one, DecisionSample)}
        for check in play.checks():
            judged = check.on == "task" and check.verdict in ("passed", "failed")
            if judged and done.get(check.step) != (check.verdict == "passed"):
                name = f"scenario {check.scenario} of stage {check.stage}"
                yield f"{name}: check {check.place} is said to be {check.verdict}, which its moves do not show"
