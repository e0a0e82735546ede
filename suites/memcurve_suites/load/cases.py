"""Each trial at a rate, and why it met its target or did not."""

from collections.abc import Iterator
from functools import partial

from memcurve_analysis.cases import Basis, Case, Cases, Part, Quote, Verdict
from memcurve_analysis.formatting import capitalized, format_value
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.results import Results, Stage
from memcurve_suites.load.samples import OK, LoadTrial
from memcurve_suites.load.trial_figures import judge

_VERDICTS = {
    "passed": Verdict("passed", "met"),
    "failed": Verdict("failed", "missed"),
    "generator": Verdict("unscored", "beyond the lab"),
}


def trial_cases(results: Results) -> Cases:
    return Cases("trial", "mix", [Basis("The target", "", "Met", "Missed")], ["trial"], partial(_cases, results))


def _cases(results: Results) -> Iterator[Case]:
    stages = {stage.per_agent: stage for stage in results.stages}
    for cell, trial in results.samples("trial"):
        if isinstance(trial, LoadTrial) and trial.purpose == "rate":
            title, verdict = f"{trial.rate:,} {trial.mix} calls a second", judge(trial)
            # Now, so that the trial's arrays are not held.
            parts = list(_parts(trial, verdict.reason))
            stage, slice = stages.get(trial.stage) or Stage(trial.stage, None), join_pairs({"mix": trial.mix})
            yield Case(title, title, trial.mix, slice, cell, stage, [_VERDICTS[verdict.kind]], parts.copy)


def _parts(trial: LoadTrial, fault: str) -> Iterator[Part]:
    target = Quote(f"99% of calls answered within {trial.target_ms:g} ms.", "target")
    result = Quote(f"{capitalized(fault)}.", "result", "no") if fault else Quote("It met the target.", "result", "yes")
    yield Part("Verdict", [target, result])
    calls = [
        Quote(f"{trial.calls:,} in {format_value(trial.seconds, 's')}, on {trial.connections} connections", "due"),
        Quote(f"{trial.outcomes.count(OK):,}", "answered"),
        *[Quote(f"{trial.unsent:,}", "never sent")] * bool(trial.unsent),
        *[Quote(trial.first_error, "first error")] * bool(trial.first_error),
    ]
    yield Part("Calls", calls)
