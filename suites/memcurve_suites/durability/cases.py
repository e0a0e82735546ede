"""Each kill and each trial of concurrent writers, with the events that it lost."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from memcurve_analysis.cases import Basis, Case, Cases, Part, Quote, Verdict
from memcurve_analysis.formatting import capitalized, counted, format_value
from memcurve_analysis.results import Results, Stage
from memcurve_suites.durability.figures import concurrent_losses, crash_losses
from memcurve_suites.durability.samples import Baseline, ConcurrentWrites, Crash, as_runs, numbers_in

_Trial = Crash | ConcurrentWrites


def trial_cases(results: Results) -> Cases:
    return Cases("trial", "kind", [Basis("Losses", "", "Kept all", "Lost some")], ["trial"], partial(_cases, results))


def _cases(results: Results) -> Iterator[Case]:
    baselines, crashes = dict[int, Baseline](), defaultdict[int, list[Crash]](list)
    stages = {stage.per_agent: stage for stage in results.stages}
    for cell, trial in results.samples("trial"):
        if isinstance(trial, Baseline):
            baselines[cell] = trial
            continue
        if isinstance(trial, Crash):
            before = crash_losses(baselines[cell], crashes[cell])
            crashes[cell].append(trial)
            after = crash_losses(baselines[cell], crashes[cell])
            title, group = f"Kill {trial.number}", "crashes"
            lost, missed = after.lost - before.lost, after.missed - before.missed
        elif isinstance(trial, ConcurrentWrites):
            losses = concurrent_losses(baselines[cell], trial)
            title, group = f"{trial.writers} writers at once", "concurrent writers"
            lost, missed = losses.lost, losses.missed
        else:
            continue
        stage, unsure = stages.get(trial.stage) or Stage(trial.stage, None), missed - lost
        verdicts = [_verdict(trial, lost, unsure)]
        yield Case(title, title, group, "", cell, stage, verdicts, partial(_parts, trial, lost, unsure))


def _verdict(trial: _Trial, lost: set[int], unsure: set[int]) -> Verdict:
    if isinstance(trial, Crash) and trial.unreadable:
        return Verdict("error", "unreadable")
    if lost:
        return Verdict("failed", f"lost {len(lost):,}")
    return Verdict("unscored", f"{len(unsure):,} not verified") if unsure else Verdict("passed", "lost none")


def _parts(trial: _Trial, lost: set[int], unsure: set[int]) -> Iterator[Part]:
    written = [Quote(_events(numbers_in(trial.acknowledged)), "confirmed")]
    found = [Quote(_events(lost), "lost", "no") if lost else Quote("No confirmed event was shown to be lost.", "kept")]
    found += [Quote(_events(unsure), "not verified")] * bool(unsure)
    if isinstance(trial, Crash):
        written.append(Quote(_events(numbers_in(trial.in_flight)), "unanswered"))
        if trial.unreadable:
            found = [Quote(capitalized(trial.unreadable), "unreadable", "no"), *found * bool(trial.found)]
        elif trial.recovery_s is not None:
            found.append(Quote(format_value(trial.recovery_s, "s"), "recovery"))
    for label, numbers in (("twice", trial.found.repeated), ("altered", trial.found.altered)) if trial.found else ():
        found += [Quote(_events(set(numbers)), label)] * bool(numbers)
    yield from (Part("Written", written), Part("Afterwards", found))


def _events(numbers: set[int]) -> str:
    runs = ", ".join(f"{first:,}" + f" to {last:,}" * (last > first) for first, last in as_runs(numbers))
    return f"{counted(len(numbers), 'event: number', 'events: numbers')} {runs}" if numbers else "None"
