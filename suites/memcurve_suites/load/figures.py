"""The load suite's metrics, its figures, and the checks of its samples."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import Any

from memcurve_analysis.figures import Figure, StageView, absent, percentiles
from memcurve_analysis.formatting import counted, format_value, join_remarks
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import ALL, LOWER_BOUND, Facts, Measurement, flagged, join_pairs, split_pairs
from memcurve_analysis.metric import Metric
from memcurve_analysis.noise import noise_remarks
from memcurve_analysis.samples import LoadSample, QuerySample, Sample, StageSample
from memcurve_analysis.scoring import RateSettings, Scoring
from memcurve_suites.load.samples import (
    KEPT_NOTES,
    MIXES,
    READ,
    RULES,
    Ending,
    LoadTrial,
    Mix,
    PartEnd,
    Purpose,
    RestingWrites,
)
from memcurve_suites.load.serial import with_serial
from memcurve_suites.load.trial_figures import (
    FEWEST_CALLS,
    GENERATOR,
    NO_RATE,
    Recall,
    bracket,
    by_rate,
    generator_limit,
    grown_remark,
    judge,
    trial_figures,
)

LOAD = "load"
_METRICS = (
    Metric("max_rate_per_s", "time", "calls/s", "The highest rate that met the p99 target with no growing backlog."),
    Metric("failed_rate_per_s", "time", "calls/s", "The lowest rate that did not. The limit lies between the two."),
    Metric("throughput_per_s", "time", "calls/s", "Calls that succeeded, over the time until the last reply."),
    Metric("latency_ms_pN", "time", "ms", "From a call's scheduled time to the end of its reply. Open loop only."),
    Metric("service_ms_pN", "time", "ms", "From sending a call to the end of its reply."),
    Metric("target_met", "time", "flag", "1 if the trial at this rate passed, else 0.", higher_is_better=True),
    Metric("drain_s", "time", "s", "From a trial's end until the system had settled and answered promptly again."),
    Metric("error_rate", "retrieval", "share", "Calls that failed, were refused, timed out or were never sent."),
    Metric("recall@k", "retrieval", "share", "The share of a question's facts found in the first k ranks."),
    Metric("recall_at_rest", "retrieval", "share", "Recall at the plan's k before any load, on a trial's questions."),
    Metric("findable_ms_pN", "time", "ms", "Under load, from a write's acknowledgement to the first reply with it."),
    Metric("unfound_share", "time", "share", "Those writes that were not found within `findable_timeout_s`."),
    Metric("events_written", "integrity", "events", "By how much the loads grew the history."),
    Metric("generator_busy_share", "time", "share", "The share of a trial in which the generator was not waiting."),
    Metric("generator_lag_ms", "time", "ms", "The longest that it was late with a call for which it had a connection."),
)
LOAD_METRICS = tuple(replace(one, pooling="mean of all") if one.family == "time" else one for one in _METRICS)
"""A repeat that has no rate or latency collapsed, or was too fast for the generator."""


COMPARED_BY_SLICE = ("max_rate_per_s", "throughput_per_s", "service_ms_p", "findable_ms_p", "unfound_share")
"""The beginnings of their names."""
_ENDINGS: dict[Ending, str] = {
    "complete": "the plan names no higher rate",
    "max_rate": "the search reached max_rate",
    "min_rate": "the search reached min_rate",
    "search_s": "the search used up search_s",
    "max_writes": "the loads used up max_writes",
    "timeouts": "calls already timed out with fewer clients",
    "no_rate": "no rate met the target, so there was no load to hold",
    "unfindable": "it did not find every write by its own text at rest either",
    "keeps_nothing": "it keeps nothing",
}
_UNTIMED = ("recall", "error_rate", "unfound_share")
_NOTABLY_UNSETTLED = 0.1
"""Of a trial's length. Less is within the search's own step."""


def comparable_rows(rows: Iterable[Measurement]) -> Iterator[Measurement]:
    """Two searches try different rates, so the rows of single rates stay out. A bound is no figure to compare."""
    for row in rows:
        if row.slice == ALL:
            if row.metric != "events_written":
                yield row
        elif row.metric.startswith(COMPARED_BY_SLICE) and "rate" not in split_pairs(row.slice):
            yield replace(row, value=None) if row.facts.lower_bound else row


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    own = manifest.plan["options"]["load"]
    for end in (sample for sample in samples if isinstance(sample, StageSample)):
        here = [sample for sample in samples if sample.stage == end.stage]
        trials = [sample for sample in here if isinstance(sample, LoadTrial)]
        facts = [len(one.gold) for one in here if isinstance(one, QuerySample) and one.purpose == "measured"]
        faults = [fault for trial in trials for fault in _trial_faults(trial, own, facts)]
        if sum(trial.writes_sent for trial in trials) > own["max_writes"]:
            faults.append("its loads wrote more than max_writes")
        if end.outcome == "ok":
            faults += _missing_parts(own, trials, [sample for sample in here if isinstance(sample, PartEnd)])
        yield from (f"at stage {end.stage}, {fault}" for fault in dict.fromkeys(faults))


def _trial_faults(trial: LoadTrial, own: Mapping[str, Any], facts: Sequence[int]) -> Iterator[str]:
    if trial.mix not in own["mixes"] or trial.target_ms != own["p99_ms"]:
        yield "a trial has another mix or target than the plan"
    if trial.connections not in (own["concurrency"] if trial.purpose == "concurrency" else [own["connections"]]):
        yield "a trial has other connections than the plan"
    if (trial.rate is None) != (trial.purpose == "concurrency"):
        yield "a closed loop has a rate, or an open one has none"
    if trial.calls > own["trial_calls"] or (trial.purpose == "rate" and trial.calls < FEWEST_CALLS):
        yield "a trial has more or fewer calls than the plan allows"
    if any(one.question >= len(facts) or len(one.ranks) != facts[one.question] for one in trial.rankings):
        yield "a trial scored a question that was not asked at rest"
    elif not 0 <= sum(one.calls for one in trial.rankings) - trial.kinds.count(READ) <= trial.unsent:
        yield "a trial scored more or fewer reads than it made"


def _missing_parts(own: Mapping[str, Any], trials: Sequence[LoadTrial], ends: Sequence[PartEnd]) -> Iterator[str]:
    why: dict[tuple[str, str], str] = {(end.mix, end.purpose): end.why for end in ends}
    for mix in own["mixes"]:
        for purpose, planned in (("rate", own["rates"]), ("concurrency", own["concurrency"])):
            tried = {one.rate or one.connections for one in trials if (one.mix, one.purpose) == (mix, purpose)}
            if (mix, purpose) not in why or (why[mix, purpose] == "complete" and not tried >= set(planned or ())):
                yield f"the {mix} mix lacks trials by {purpose}"


def figures(view: StageView) -> Iterator[Figure]:
    trials = view.of(LoadTrial)
    if not trials and view.end.outcome != "ok":
        return
    recall = Recall([query for query in view.of(QuerySample) if query.purpose == "measured"], view.subject.k)
    yield from recall.at_rest()
    yield _written(trials, view.of(RestingWrites))
    noise = [remark for load in view.of(LoadSample) if load.phase == "query" for remark in noise_remarks(load)]
    for mix in (mix for mix in MIXES if mix in view.subject.options["load"]["mixes"]):
        for figure in _of_mix(view, mix, [trial for trial in trials if trial.mix == mix], recall):
            timed = not figure.metric.startswith(_UNTIMED)
            yield with_serial(figure.disturbed(noise) if timed else figure, view.subject.concurrency, mix)


def _of_mix(view: StageView, mix: Mix, trials: Sequence[LoadTrial], recall: Recall) -> Iterator[Figure]:
    ends = {end.purpose: end.why for end in view.of(PartEnd) if end.mix == mix}

    def why_none(purpose: Purpose) -> Figure:
        ended = ends.get(purpose)
        return absent("", _ENDINGS[ended]) if ended else absent("", view.end.note, view.end.outcome)

    yield from _sliced(_highest_rate(trials, ends.get("rate"), why_none("rate"), recall), mix=mix)
    for rate, trial in by_rate(trials).items():
        yield from _sliced(trial_figures(trial, recall), mix=mix, rate=rate)
    closed = {trial.connections: trial for trial in trials if trial.purpose == "concurrency"}
    for clients in view.subject.options["load"]["concurrency"]:
        missing = [replace(why_none("concurrency"), metric="throughput_per_s")]
        found = trial_figures(closed[clients], recall) if clients in closed else missing
        yield from _sliced(found, mix=mix, concurrency=clients)
    if probed := [trial for trial in trials if trial.purpose == "findable"]:
        yield from _sliced(_findability(probed[-1]), mix=mix)
    elif "findable" in ends:
        reason = why_none("findable")
        yield from _sliced([*percentiles("findable_ms", [], reason), replace(reason, metric="unfound_share")], mix=mix)


def _sliced(found: Iterable[Figure], **pairs: object) -> Iterator[Figure]:
    return (replace(figure, slice=join_pairs(pairs)) for figure in found)


def _highest_rate(
    trials: Sequence[LoadTrial], ended: Ending | None, if_none: Figure, recall: Recall
) -> Iterator[Figure]:
    found = bracket(trials)
    passed, beyond = found.passed, found.beyond
    early = "" if ended == "complete" and beyond else _ENDINGS[ended] if ended else "the search was cut short"
    if beyond is None:
        if passed is None:
            yield from (replace(if_none, metric=metric) for metric in ("max_rate_per_s", "failed_rate_per_s"))
            return
        note = join_remarks(f"{early}, {LOWER_BOUND}", _held(passed), _terms(passed))
        highest = Figure("max_rate_per_s", passed.rate, n=passed.calls, note=note, facts=Facts(lower_bound=True))
        yield recall.with_repeats(highest, passed)
        yield absent("failed_rate_per_s", "no rate failed")
        return
    verdict = judge(beyond)
    there = f"at {beyond.rate:,} a second, {verdict.reason}"
    if verdict.kind == "generator":
        note = join_remarks(there, f"the system met the target at {passed.rate:,} a second" if passed else "")
        yield from (
            absent(metric, note).noted(facts=flagged(GENERATOR)) for metric in ("max_rate_per_s", "failed_rate_per_s")
        )
        return
    yield Figure("failed_rate_per_s", beyond.rate, n=beyond.calls, note=verdict.reason)
    if passed:
        note = join_remarks(there, early, _held(passed), _terms(passed))
        yield recall.with_repeats(Figure("max_rate_per_s", passed.rate, n=passed.calls, note=note), passed)
    else:
        # A plan's own `rates` are all tried, also those above one that failed.
        higher = any(judge(trial).kind == "passed" for trial in by_rate(trials).values())
        what = "a higher rate met the target, but the lowest did not" if higher else NO_RATE
        yield absent("max_rate_per_s", f"{what}: {there}").noted(
            early, _terms(beyond), facts=flagged("" if higher else NO_RATE)
        )


def _held(trial: LoadTrial) -> str:
    """A trial that its bound on writes made short is a burst, which a system may take faster than it can keep up."""
    assert trial.rate
    seconds = trial.calls / trial.rate
    held = f"held for {format_value(seconds, 's')}"
    if trial.unsettled_s <= _NOTABLY_UNSETTLED * seconds:
        return held
    settled = trial.calls / (seconds + trial.unsettled_s)
    return f"{held}, but with the time that its writes then took to settle it made {settled:,.0f} a second"


def _terms(trial: LoadTrial) -> str:
    return join_remarks(f"the target is a p99 of {trial.target_ms:g} ms", grown_remark(trial))


def _findability(trial: LoadTrial) -> Iterator[Figure]:
    written = [probe for probe in trial.probes if probe.outcome != "unwritten"]
    found = [probe for probe in written if probe.outcome == "found"]
    if not written:
        reason = absent("", "no write that was to be looked for was acknowledged", "error")
        yield from (*percentiles("findable_ms", [], reason), replace(reason, metric="unfound_share"))
        return
    unwritten, unfound = len(trial.probes) - len(written), len(written) - len(found)
    terms = [f"under {trial.rate:,} calls a second", grown_remark(trial)]
    terms += [f"{counted(unwritten, 'failed write is', 'failed writes are')} left out"] if unwritten else []
    later = sum(bool(probe.found_at_rest) for probe in written)
    afterwards = f"{later} of {unfound} were found once the load had drained" if unfound else ""
    yield Figure("unfound_share", unfound / len(written), n=len(written), note=join_remarks(afterwards, *terms))
    if limit := generator_limit(trial, median(probe.ms for probe in written)):
        yield from percentiles("findable_ms", [], absent("", limit).noted(facts=flagged(GENERATOR)))
        return
    if found:
        resolution = max(probe.ms - probe.absent_ms for probe in found)
        terms.insert(0, f"polled, so a time may be up to {format_value(resolution, 'ms')} too long")
    if unfound:
        terms.insert(0, f"{counted(unfound, 'write never found counts', 'writes never found count')} {LOWER_BOUND}")
    never = absent("", "no write was found under load within findable_timeout_s", "timeout")
    times = [probe.ms for probe in written] if found else []
    yield from percentiles("findable_ms", times, never, join_remarks(*terms), capped=bool(unfound))


def _written(trials: Sequence[LoadTrial], at_rest: Sequence[RestingWrites]) -> Figure:
    resting = sum(sample.events for sample in at_rest)
    sent = resting + sum(trial.writes_sent for trial in trials)
    stored = resting + sum(trial.writes_acknowledged for trial in trials)
    note = f"{sent - stored:,} more were sent and not acknowledged" if sent > stored else ""
    return Figure("events_written", stored, n=sent, note=note)


def _rate_settings(plan: Mapping[str, Any]) -> RateSettings | None:
    own = plan["options"].get("load")
    return RateSettings(own["p99_ms"], own["write_share"]) if own else None


SCORING = Scoring(
    samples=(LoadTrial, PartEnd, RestingWrites),
    metrics=LOAD_METRICS,
    figures=[figures],
    faults=cell_faults,
    redaction=RULES,
    kept_notes=[KEPT_NOTES],
    kept_options=("load",),
    machine_bound=True,
    rate_settings=_rate_settings,
    comparable_rows=comparable_rows,
    compared_by_slice=LOAD_METRICS,
    headlines=("max_rate_per_s",),
    free_options=("outside",),
)
