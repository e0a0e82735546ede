"""Whether a cell's trials are those of the protocol, for the system that its info describes."""

from collections.abc import Iterator, Sequence

from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.samples import Sample
from memcurve_suites.auditability.samples import CHECKS, NEEDS, AbilityTrial


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    trials, info = [sample for sample in samples if isinstance(sample, AbilityTrial)], cell.info or {}
    tried = [trial.ability for trial in trials]
    if tried != list(CHECKS)[: None if cell.state == "done" else len(tried)]:
        yield "its trials are not those of the six abilities, each once and in order"
    for trial in trials:
        if trial.supported != all(name in info.get("capabilities", []) for name in NEEDS[trial.ability]):
            yield f"its samples and its info differ on whether it supports {trial.ability}"
        if trial.origin != info.get("audit_origins", {}).get(trial.ability, "undeclared"):
            yield f"its samples and its info differ on the origin of {trial.ability}"
        names, planned = tuple(check.name for check in trial.checks), CHECKS[trial.ability] if trial.supported else ()
        if names != planned[: None if trial.outcome == "ok" else len(names)]:
            yield f"its checks of {trial.ability} are {', '.join(names) or 'none'}, which is not the protocol"
