"""The auditability suite's figures. Their notes hold only the lab's own words."""

from collections.abc import Iterator
from dataclasses import replace

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.scoring import Scoring
from memcurve_suites.auditability.consistency import cell_faults
from memcurve_suites.auditability.metrics import AUDITABILITY_METRICS
from memcurve_suites.auditability.redaction import KEPT_NOTES, RULES
from memcurve_suites.auditability.samples import CHECKS, NEEDS, AbilityTrial, Check

ORIGINS = {"native": "native", "adapter": "added by the adapter", "undeclared": "origin undeclared"}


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
