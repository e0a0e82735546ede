"""Each scenario that a system played, as a transcript with the verdicts at their steps."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from memcurve_analysis.cases import Basis, Case, Cases, Outcome, Part, Quote, Verdict
from memcurve_analysis.formatting import capitalized, counted
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.results import Results, Stage
from memcurve_analysis.samples import Sample
from memcurve_analysis.tables import Tone
from memcurve_suites.common.scenarios import results as scored
from memcurve_suites.common.scenarios.figures import OF_AGENT, category_slice
from memcurve_suites.common.scenarios.judging import has
from memcurve_suites.common.scenarios.results import Played, demanded, played
from memcurve_suites.common.scenarios.samples import (
    CheckSample,
    Line,
    OfStep,
    Record,
    ReplySample,
    RetrievalSample,
    SnapshotSample,
)

_KINDS = ("transcript", "check", "retrieval", "snapshot", "decision", "trial", "reply")
_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "error": "error", "not_measurable": "unscored"}
"""What a system lacks counts against it, as a failure does."""
_TONES: dict[str, Tone] = {"passed": "yes", "not_measurable": ""}
_ACTIONS = {
    "say": ("told", ""),
    "ask": ("asked", ""),
    "list": ("listed", "The lab lists its memories."),
    "search_disk": ("searched", "The lab searches its files."),
    "forget": ("forget", "The lab calls forget."),
    "clear": ("clear", "The lab clears the agent."),
    "restart": ("restart", "The lab restarts it."),
}
_MOST_RECORDS = 20

OwnQuotes = Callable[[OfStep], Iterable[Quote]]
"""Those of a sample that only one suite has."""


def scenario_cases(results: Results, prefix: str, own: OwnQuotes = lambda _: ()) -> Cases:
    """`prefix` begins the names of the metrics on answers."""
    bases: dict[scored.Basis, Basis] = {
        "evidence": Basis("Checks on evidence", "scenario_pass_rate"),
        "answer": Basis("Checks on answers", f"{prefix}scenario_pass_rate"),
    }
    # Where a model drives the memory, its answers are the score.
    order = list(reversed(bases) if prefix == OF_AGENT else bases)
    categories = {
        name: join_pairs({"category": name.removeprefix(prefix).removesuffix("_pass_rate")}) for name in results.metrics
    }
    each = partial(_cases, results, order, own)
    return Cases("scenario", "category", [bases[on] for on in order], _KINDS[:3], each, categories)


def _cases(results: Results, order: Sequence[scored.Basis], own: OwnQuotes) -> Iterator[Case]:
    stages, samples = {stage.per_agent: stage for stage in results.stages}, defaultdict[int, list[Sample]](list)
    for cell, sample in (pair for kind in _KINDS for pair in results.samples(kind)):
        samples[cell].append(sample)
    for cell, play in ((number, one) for number, its in samples.items() for one in played(its)):
        about = play.transcript
        yield Case(
            about.scenario,
            about.scenario if results.manifest.text_left_out and not about.built_in else about.title or about.scenario,
            about.category + (f", from {about.imported}" if about.imported else ""),
            category_slice(about),
            cell,
            stages.get(about.stage) or Stage(about.stage, None),
            [_verdict(play, on) for on in order],
            partial(_steps, play, own),
        )


def _verdict(play: Played, on: scored.Basis) -> Verdict | None:
    if not (verdict := play.verdict(on)):
        return None
    steps = {check.step for check in play.checks(on) if check.verdict == verdict}
    where = f" at step {min(steps)}" if len(steps) == 1 else f" at {len(steps)} steps"
    words = verdict.replace("_", " ") + where * (verdict in ("failed", "error"))
    return Verdict(_OUTCOMES.get(verdict, "failed"), words)


def _steps(play: Played, own: OwnQuotes) -> Iterator[Part]:
    lines, samples = defaultdict[int, list[Line]](list), defaultdict[int, list[OfStep]](list)
    for line in play.transcript.lines:
        lines[line.step].append(line)
    for sample in (one for one in play.samples if isinstance(one, OfStep)):
        samples[sample.step].append(sample)
    origins = {one: line for line in play.transcript.lines if line.action == "say" for one in line.event_ids}
    several = len({line.agent for line in play.transcript.lines}) > 1
    for step in sorted({*lines, *samples}):
        checks = [one for one in samples[step] if isinstance(one, CheckSample)]
        quotes = [_line(line, several) for line in lines[step]]
        for sample in samples[step]:
            quotes += [*_came_back(sample, checks, origins), *own(sample)]
        for check in checks:
            label, tone = check.verdict.replace("_", " "), _TONES.get(check.verdict, "no")
            quotes.append(
                Quote(
                    f"{capitalized(demanded(check))}.",
                    label,
                    tone,
                    "check",
                    check.note and f"{capitalized(check.note)}.",
                )
            )
        yield Part(f"Step {step}", quotes, any(one.verdict not in _TONES for one in checks))


def _line(line: Line, several: bool) -> Quote:
    label, usual = _ACTIONS[line.action]
    detail = f"As agent {line.agent}." * several
    return Quote(line.text or usual or "(no text)", label, "" if line.text else "quiet", line.source, detail)


def _came_back(sample: OfStep, checks: Sequence[CheckSample], origins: dict[str, Line]) -> Iterator[Quote]:
    if isinstance(sample, ReplySample):
        yield Quote(sample.answer or f"({sample.outcome.replace('_', ' ')})", "answer", source="reader")
    if not isinstance(sample, RetrievalSample | SnapshotSample):
        return
    noun, on, records = (
        ("hit", "hits", sample.hits) if isinstance(sample, RetrievalSample) else ("memory", "memory", sample.memories)
    )
    if not records:
        yield Quote("Nothing came back." if sample.outcome == "ok" else f"It failed: {sample.note}", tone="quiet")
    broken = [one for one in checks if (one.on, one.rule, one.verdict) == (on, "lacks", "failed")]
    skipped = 0
    for place, record in enumerate(records, 1):
        blamed = any(_breaks(record, check) for check in broken if place <= (check.top or place))
        if place > _MOST_RECORDS and not blamed:
            skipped += 1
            continue
        # The lab knows who said it better than the system does.
        told = [origins[one] for one in record.event_ids if one in origins]
        source = ", ".join(dict.fromkeys(line.source for line in told if line.source)) or record.source or ""
        steps = ", ".join(dict.fromkeys(str(line.step) for line in told))
        about = (steps and f"Told at step {steps}.", record.status and f"Marked {record.status}.")
        detail = " ".join(filter(None, (*about, "It has the forbidden text." * blamed)))
        yield Quote(record.text or "(no text)", f"{noun} {place}", "no" if blamed else "", source, detail)
    if skipped:
        yield Quote(f"And {counted(skipped, 'other', 'others')}.", tone="quiet")


def _breaks(record: Record, check: CheckSample) -> bool:
    with suppress(TimeoutError):
        return bool(record.text) and any(has(record.text, one, check.matching, forbidden=True) for one in check.terms)
    return False
