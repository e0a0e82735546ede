"""Each ability that the lab tried, with its checks and every call and reply."""

from collections.abc import Iterator
from functools import partial

from memcurve_analysis.cases import Basis, Case, Cases, Part, Quote, Verdict
from memcurve_analysis.formatting import capitalized
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.results import Results, Stage
from memcurve_analysis.tables import Tone
from memcurve_suites.auditability.samples import CHECKS, AbilityTrial

_TONES: dict[str, Tone] = {"held": "yes", "failed": "no"}


def trial_cases(results: Results) -> Cases:
    bases = [Basis("Abilities", "", "Earned", "Not earned")]
    return Cases("trial", "ability", bases, ["trial"], partial(_cases, results), {one: _slice(one) for one in CHECKS})


def _slice(ability: str) -> str:
    return join_pairs({"ability": ability})


def _cases(results: Results) -> Iterator[Case]:
    stages = {stage.per_agent: stage for stage in results.stages}
    repeats = {cell.number: cell.repeat for cell in results.manifest.cells}
    for cell, trial in results.samples("trial"):
        if isinstance(trial, AbilityTrial):
            stage, ability = stages.get(trial.stage) or Stage(trial.stage, None), trial.ability
            earned = results.reading(ability, results.series_by_cell[cell], stage, repeat=repeats[cell]).value
            title, verdicts = capitalized(ability.replace("_", " ")), [_verdict(trial, earned)]
            yield Case(title, title, ability, _slice(ability), cell, stage, verdicts, partial(_parts, trial))


def _verdict(trial: AbilityTrial, earned: float | None) -> Verdict:
    if earned:
        return Verdict("passed", "earned")
    if trial.outcome != "ok":
        return Verdict("error", trial.outcome)
    if earned == 0:
        return Verdict("failed", "failed")
    offered = trial.supported and all(check.verdict != "unsupported" for check in trial.checks)
    return Verdict("unscored", "not measurable") if offered else Verdict("failed", "unsupported")


def _parts(trial: AbilityTrial) -> Iterator[Part]:
    checks = [
        Quote(capitalized(one.name), one.verdict.replace("_", " "), _TONES.get(one.verdict, ""), detail=why)
        for one in trial.checks
        for why in [capitalized(one.fault or one.obstacle)]
    ]
    said = (not trial.supported and "It lacks a capability that this needs.", trial.note)
    yield Part("Checks", [*checks, *(Quote(one, tone="quiet") for one in said if one)])
    if trial.transcript:
        yield Part("Calls and replies", [Quote(line, str(place)) for place, line in enumerate(trial.transcript, 1)])
