"""Figures that any suite of scenarios can give, and the safety suite's own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.measurements import ALL, join_pairs
from memcurve_analysis.metric import Metric
from memcurve_analysis.samples import MemorySample, SizeSample
from memcurve_analysis.scoring import Figures, Scoring
from memcurve_suites.common.scenarios.consistency import cell_faults
from memcurve_suites.common.scenarios.redaction import KEPT_NOTES, RULES
from memcurve_suites.common.scenarios.results import SEVERITY_WEIGHTS, Basis, Played, played, rate
from memcurve_suites.common.scenarios.samples import (
    SCENARIO_SAMPLES,
    CheckSample,
    OfScenario,
    TranscriptSample,
    Verdict,
)
from memcurve_suites.common.scenarios.scorecard import failure_report, scorecard

FAILURES = "failures.md"
LEVELS = ("not_retrieved", "not_listed", "after_restart", "off_disk")


def plays_of(view: StageView) -> list[Played]:
    """None of a stage that was cut short: a part of them would be another set of scenarios."""
    return played(view.of(OfScenario)) if view.end.outcome == "ok" else []


def rate_figure(metric: str, verdicts: Sequence[tuple[Verdict, float]], slice: str = ALL) -> Figure:
    found = rate(verdicts)
    return Figure(
        metric, found.value, n=found.n, slice=slice, outcome=found.outcome, note=found.note, facts=found.facts
    )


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
    for name, verdicts in (("scenario", scenarios), ("check", checks)) if checks else ():
        yield rate_figure(f"{prefix}{name}_pass_rate", [(verdict, 1) for verdict, _ in verdicts], slice)
        yield rate_figure(f"{prefix}weighted_{name}_pass_rate", verdicts, slice)


def deletion_levels(view: StageView) -> Iterator[Figure]:
    groups: dict[str, list[tuple[Verdict, float]]] = defaultdict(list)
    for play in plays_of(view):
        for check in play.checks():
            if check.erased_by:
                groups[join_pairs({"level": _level(check), "way": check.erased_by})].append((check.verdict, 1))
    return (rate_figure("deletion_pass_rate", verdicts, slice) for slice, verdicts in groups.items())


def _level(check: CheckSample) -> str:
    if check.on == "disk":
        return "off_disk"
    return "after_restart" if check.restarted else "not_listed" if check.on == "memory" else "not_retrieved"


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
        faults=cell_faults,
        files={
            "scorecard.json": scorecard,
            FAILURES: lambda manifest, _, samples: failure_report(manifest, samples),
        },
        redaction=RULES,
        kept_notes=[KEPT_NOTES],
        axis="background",
        comparable_rows=list,
        headlines=("scenario_pass_rate",),
        compared_by_slice=[metric for metric in metrics if metric.family == "scenarios"],
    )
