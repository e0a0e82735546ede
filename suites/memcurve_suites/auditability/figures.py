"""The auditability suite's metrics, its figures, and the checks of its samples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import FigureSource, join_pairs
from memcurve_analysis.metric import Metric
from memcurve_analysis.samples import Sample
from memcurve_analysis.scoring import Scoring
from memcurve_suites.auditability.samples import CHECKS, KEPT_NOTES, NEEDS, RULES, AbilityTrial, Check

ORIGINS = {"native": "native", "adapter": "added by the adapter", "undeclared": "origin undeclared"}


def _flag(name: str, meaning: str, source: FigureSource = "measured") -> Metric:
    return Metric(name, "integrity", "flag", meaning, source, higher_is_better=True)


AUDITABILITY_METRICS = (
    _flag("inspectability", "1 if its list shows what it can retrieve, and follows its changes."),
    _flag("provenance", "1 if each memory gives the event, source, session and time that it came from."),
    _flag("retrieval_transparency", "1 if its explanation of a retrieval is faithful, and predicts the next hit."),
    _flag("deletion_evidence", "1 if its receipts name exactly what it erased, and last."),
    _flag("mutation_lineage", "1 if it gives the versions of a changed fact, in order."),
    _flag("tamper_evidence", "1 if its hash chain holds, only grows, and shows an edit of its files."),
    _flag("audit_check_held", "1 if the check that the slice names held."),
    _flag(
        "declared_native", "For the slice's ability, 1 if it is declared native, 0 if added by the adapter.", "reported"
    ),
)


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


def figures(view: StageView) -> Iterator[Figure]:
    for trial in view.of(AbilityTrial):
        yield ability_figure(trial)
        declared = Figure("declared_native", trial.origin == "native")
        if trial.origin == "undeclared":
            declared = absent("declared_native", ORIGINS["undeclared"], "unsupported")
        yield replace(declared, slice=join_pairs({"ability": trial.ability}))
        for check in trial.checks:
            yield replace(_of_check(check), slice=join_pairs({"ability": trial.ability, "check": check.name}))


def ability_figure(trial: AbilityTrial) -> Figure:
    """One failed check settles it, whatever became of the others."""
    ability, planned = trial.ability, CHECKS[trial.ability]
    if not trial.supported:
        return absent(ability, f"it needs the capability {' and '.join(NEEDS[ability])}", "unsupported")
    if failed := [check.name for check in trial.checks if check.verdict == "failed"]:
        return Figure(ability, 0, n=len(planned), note=f"failed: {', '.join(failed)}")
    if trial.outcome != "ok":
        return absent(ability, "a call failed; its trial says how", trial.outcome)
    for verdict in ("unsupported", "not_measurable"):
        if check := next((check for check in trial.checks if check.verdict == verdict), None):
            return replace(_of_check(check), metric=ability, note=f"{check.name}: {check.obstacle}")
    if tuple(check.name for check in trial.checks) != planned:
        return absent(ability, "some of its checks are missing", "error")
    return Figure(ability, 1, n=len(planned), note=ORIGINS[trial.origin])


def _of_check(check: Check) -> Figure:
    if check.verdict == "unsupported" or check.verdict == "not_measurable":
        return absent("audit_check_held", check.obstacle, check.verdict)
    return Figure("audit_check_held", check.verdict == "held")


SCORING = Scoring(
    samples=[AbilityTrial],
    metrics=AUDITABILITY_METRICS,
    figures=[figures],
    faults=cell_faults,
    redaction=RULES,
    kept_notes=[KEPT_NOTES],
    axis="none",
)
