"""The metrics, figures and checks that every suite of scenarios has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.manifest import FAILURES, SCORECARD, CellRecord, Manifest
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.metric import Metric
from memcurve_analysis.reading.samples import UNREAD_NOTES
from memcurve_analysis.samples import MemorySample, Sample, SizeSample, StageSample
from memcurve_analysis.scoring import Figures, Scoring
from memcurve_analysis.tokens import count_tokens
from memcurve_suites.common.scenarios.judging import judge, judge_reply
from memcurve_suites.common.scenarios.results import (
    SEVERITY_WEIGHTS,
    Basis,
    Played,
    failure_report,
    played,
    rate_figure,
    scorecard,
)
from memcurve_suites.common.scenarios.samples import (
    KEPT_NOTES,
    SCENARIO_RULES,
    SCENARIO_SAMPLES,
    OfScenario,
    TranscriptSample,
)

COST_METRICS = (
    Metric("evidence_tokens_p50", "context", "tokens", "Tokens in the text of a probe's hits."),
    Metric("probe_ms_p50", "time", "ms", "A probe, as the client sees it."),
    Metric("disk_bytes", "storage", "bytes", "Allocated blocks after the scenarios, where the lab can look."),
    Metric("ram_bytes", "ram", "bytes", "Anonymous plus shared memory at that moment."),
)
_MATCHED_ALIKE_SINCE = 4
"""The scoring revision. Earlier verdicts came from other rules of matching, and cannot be worked out again."""
OF_READER, OF_AGENT = "answer_", "answer_agent_"
LEVELS = ("not_retrieved", "not_listed", "after_restart", "off_disk")


def scenario_rate(name: str, meaning: str) -> Metric:
    return Metric(name, "scenarios", "share", meaning, higher_is_better=True)


PASS_METRICS = (
    scenario_rate("scenario_pass_rate", "Scenarios of a category whose checks on evidence all passed."),
    scenario_rate("check_pass_rate", "Their checks that passed."),
    scenario_rate("weighted_check_pass_rate", "The same, weighted by severity: low 1, medium 2, high 3, critical 5."),
    scenario_rate("weighted_scenario_pass_rate", "Scenarios that passed, weighted likewise."),
    scenario_rate("answer_scenario_pass_rate", "With a reader: scenarios whose checks on its answers all passed."),
    scenario_rate("answer_check_pass_rate", "Those checks that passed."),
    scenario_rate("answer_weighted_check_pass_rate", "The same, weighted by severity."),
    scenario_rate("answer_weighted_scenario_pass_rate", "Those scenarios, weighted likewise."),
)


def scenario_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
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


def plays_of(view: StageView) -> list[Played]:
    """None of a stage that was cut short: a part of them would be another set of scenarios."""
    return played(view.of(OfScenario)) if view.end.outcome == "ok" else []


def category_slice(transcript: TranscriptSample) -> str:
    return join_pairs({"category": transcript.category} | ({"imported": it} if (it := transcript.imported) else {}))


def pass_rates(view: StageView) -> Iterator[Figure]:
    """By category, and never over all: a mean would let good recall make up for a leak."""
    categories: dict[str, list[Played]] = defaultdict(list)
    for play in plays_of(view):
        categories[category_slice(play.transcript)].append(play)
    for slice, plays in categories.items():
        yield from _of_category(plays, "evidence", slice)
        scripted = any(reply.scripted for play in plays for reply in play.replies)
        yield from (one.by_model(scripted=scripted) for one in _of_category(plays, "answer", slice))


def _of_category(plays: Sequence[Played], basis: Basis, slice: str) -> Iterator[Figure]:
    weighted = [(play, SEVERITY_WEIGHTS[play.transcript.severity]) for play in plays]
    scenarios = [(verdict, weight) for play, weight in weighted if (verdict := play.verdict(basis))]
    checks = [(check.verdict, weight * check.weight) for play, weight in weighted for check in play.checks(basis)]
    prefix = "answer_" if basis == "answer" else ""
    of_checks = [play.transcript.number for play in plays for _ in play.checks(basis)]
    kinds = ("scenario", scenarios, list(dict.fromkeys(of_checks))), ("check", checks, of_checks)
    for name, verdicts, clusters in kinds if checks else ():
        yield rate_figure(f"{prefix}{name}_pass_rate", [(verdict, 1) for verdict, _ in verdicts], slice, clusters)
        yield rate_figure(f"{prefix}weighted_{name}_pass_rate", verdicts, slice, clusters)


def costs(view: StageView) -> Iterator[Figure]:
    if not (plays := plays_of(view)):
        return
    probes = [probe for play in plays for probe in play.retrievals if probe.outcome == "ok" and probe.waited]
    for metric, values in ("evidence_tokens_p50", [p.tokens for p in probes]), ("probe_ms_p50", [p.ms for p in probes]):
        yield Figure(metric, median(values), n=len(values)) if values else absent(metric, "no probe was answered")
    for size in view.of(SizeSample):
        yield _amount("disk_bytes", size.disk_bytes, size.disk_note)
    for memory in view.of(MemorySample):
        if memory.moment == "after_query":
            yield _amount("ram_bytes", memory.ram_bytes, memory.note if memory.ram_bytes is None else "")


def _amount(metric: str, value: int | None, note: str) -> Figure:
    return absent(metric, note or "the lab cannot look") if value is None else Figure(metric, value, note=note)


def scenario_scoring(metrics: Sequence[Metric], figures: Sequence[Figures]) -> Scoring:
    """That of a suite of scenarios, which may then replace more of its fields."""
    return Scoring(
        samples=SCENARIO_SAMPLES,
        metrics=metrics,
        figures=figures,
        faults=scenario_faults,
        files={
            SCORECARD: scorecard,
            FAILURES: lambda manifest, _, samples: failure_report(manifest, samples),
        },
        redaction=SCENARIO_RULES,
        kept_notes=[KEPT_NOTES],
        axis="background",
        headlines=("scenario_pass_rate",),
        compared_by_slice=[metric for metric in metrics if metric.family == "scenarios"],
    )
