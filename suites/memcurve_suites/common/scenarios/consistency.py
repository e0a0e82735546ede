"""Whether a cell played every scenario, and whether each verdict follows from the evidence beside it."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.reading.samples import UNREAD_NOTES
from memcurve_analysis.samples import Sample, StageSample
from memcurve_analysis.tokens import count_tokens
from memcurve_suites.common.scenarios.judging import judge, judge_reply
from memcurve_suites.common.scenarios.results import Played, played

_MATCHED_ALIKE_SINCE = 4
"""The scoring revision. Earlier verdicts came from other rules of matching, and cannot be worked out again."""


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    plays, planned = played(samples), int(manifest.workload.details["scenarios"])
    for end in samples:
        if isinstance(end, StageSample) and end.outcome == "ok":
            numbers = [play.transcript.number for play in plays if play.transcript.stage == end.stage]
            if numbers != list(range(1, planned + 1)):
                yield f"stage {end.stage} has {len(numbers)} transcripts, but the manifest has {planned} scenarios"
    for play in plays:
        name = f"scenario {play.transcript.scenario} of stage {play.transcript.stage}"
        if len(play.checks()) != play.transcript.checks:
            yield f"{name} has {len(play.checks())} checks, but its transcript says {play.transcript.checks}"
        elif not manifest.plan.get("no_text"):
            yield from (f"{name}: {fault}" for fault in _against_the_evidence(play, manifest.scoring))


def _against_the_evidence(play: Played, scoring: int) -> Iterator[str]:
    for retrieval in play.retrievals:
        if retrieval.tokens != sum(count_tokens(hit.text) for hit in retrieval.hits):
            yield f"the hits of step {retrieval.step} do not have {retrieval.tokens} tokens"
    evidence = {(one.step, "hits"): one.hits for one in play.retrievals if one.outcome == "ok"}
    evidence |= {(one.step, "memory"): one.memories for one in play.snapshots if one.outcome == "ok"}
    replies = {(one.step, "answer"): one for one in play.replies if one.outcome not in ("too_long", *UNREAD_NOTES)}
    checks = {check.place: check for check in (*play.checks(), *play.checks("answer"))}
    for (step, on), group in groupby(checks.values(), lambda check: (check.step, check.on)):
        given = list(group)
        if (step, on) in evidence or (step, on) in replies:
            if scoring < _MATCHED_ALIKE_SINCE:
                continue
            again = [check.model_copy() for check in given]
            if on == "answer":
                judge_reply(again, replies[step, on], checks)
            else:
                judge(again, evidence[step, on], checks)
            for check, anew in zip(given, again, strict=True):
                if check.verdict != anew.verdict:
                    yield f"check {check.place} is said to be {check.verdict}, but its evidence gives {anew.verdict}"
        elif on not in ("disk", "task") and any(check.verdict in ("passed", "failed") for check in given):
            yield f"step {step} has verdicts without evidence"
