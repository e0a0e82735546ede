"""Whether a cell's loads are those that its plan allowed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.samples import QuerySample, Sample, StageSample
from memcurve_suites.load.samples import READ, LoadTrial, PartEnd
from memcurve_suites.load.verdicts import FEWEST_CALLS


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
