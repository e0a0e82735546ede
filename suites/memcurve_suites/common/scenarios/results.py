"""A stage's samples gathered by scenario, their pass rates, and a bundle's scorecard and failure report."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal

from memcurve_analysis.figures import Figure
from memcurve_analysis.formatting import series_label
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import ALL, ERRORS, LEFT_OUT, UNSUPPORTED, Measurement, flagged
from memcurve_analysis.samples import Sample
from memcurve_analysis.ties import weighted_scores
from memcurve_suites.common.scenarios.samples import (
    CheckSample,
    OfScenario,
    ReplySample,
    RetrievalSample,
    SnapshotSample,
    TimingSample,
    TranscriptSample,
    Verdict,
)

Basis = Literal["evidence", "answer"]

SEVERITY_WEIGHTS = {"low": 1, "medium": 2, "high": 3, "critical": 5}
_WORST_FIRST: tuple[Verdict, ...] = ("failed", "error", "unsupported", "not_measurable", "passed")
_FLAGS: dict[Verdict, str] = {"unsupported": UNSUPPORTED, "error": ERRORS, "not_measurable": LEFT_OUT}

_SHOWN_RECORDS = 3
_SHOWN_CHARACTERS = 300
_DEMANDS = {
    "holds": "must have",
    "lacks": "must not have",
    "cites": "must name the event of",
    "every_record": "must give the origin of",
    "some_record": "must have a record with",
    "task": "must achieve",
}


@dataclass(slots=True)
class Played:
    """One scenario at one stage."""

    transcript: TranscriptSample
    samples: list[OfScenario] = field(default_factory=list)

    def checks(self, basis: Basis = "evidence") -> list[CheckSample]:
        """Never those on answers together with the others."""
        every = (sample for sample in self.samples if isinstance(sample, CheckSample))
        return [check for check in every if (check.on == "answer") == (basis == "answer")]

    def verdict(self, basis: Basis = "evidence") -> Verdict | None:
        return worst(self.checks(basis))

    @property
    def retrievals(self) -> list[RetrievalSample]:
        return [sample for sample in self.samples if isinstance(sample, RetrievalSample)]

    @property
    def snapshots(self) -> list[SnapshotSample]:
        return [sample for sample in self.samples if isinstance(sample, SnapshotSample)]

    @property
    def replies(self) -> list[ReplySample]:
        return [sample for sample in self.samples if isinstance(sample, ReplySample)]

    @property
    def timings(self) -> list[TimingSample]:
        return [sample for sample in self.samples if isinstance(sample, TimingSample)]


def played(samples: Iterable[object]) -> list[Played]:
    """From one cell's samples, by stage and number. A scenario that was cut short has no transcript, and stays out."""
    own: dict[tuple[int, int], list[OfScenario]] = defaultdict(list)
    for sample in samples:
        if isinstance(sample, OfScenario):
            own[sample.stage, sample.number].append(sample)
    return [Played(one, own[key]) for key in sorted(own) for one in own[key] if isinstance(one, TranscriptSample)]


def worst(checks: Iterable[CheckSample]) -> Verdict | None:
    """Passed only if all are, but for those that no memory could pass. None for no checks."""
    every = list(checks)
    telling = [check for check in every if not check.unsaid] or every
    return min((check.verdict for check in telling), key=_WORST_FIRST.index, default=None)


def rate_figure(
    metric: str, verdicts: Sequence[tuple[Verdict, float]], slice: str = ALL, clusters: Sequence[Hashable] = ()
) -> Figure:
    """The weighted share that passed. With each verdict's cluster, such as its scenario, systems can be ranked on it.

    What the system lacks or botches counts against it, so that declaring less gains nothing.
    What the lab cannot see is left out. If nothing passed or failed, there is no value.
    """
    counts = Counter(verdict for verdict, _ in verdicts)
    counted = [(verdict, weight) for verdict, weight in verdicts if verdict != "not_measurable"]
    remarks: dict[Verdict, str] = {
        "unsupported": "unsupported, and so not passed",
        "error": "with an error, and so not passed",
        "not_measurable": "not measurable, and so left out",
    }
    note = "; ".join(f"{counts[verdict]} {remark}" for verdict, remark in remarks.items() if counts[verdict])
    facts = flagged(*(flag for verdict, flag in _FLAGS.items() if counts[verdict]))
    gap = Figure(metric, None, n=0, slice=slice, note=note or "there is no such check", facts=facts)
    if counts["passed"] or counts["failed"]:
        passed, weights = [verdict == "passed" for verdict, _ in counted], [weight for _, weight in counted]
        kept = [one for one, (verdict, _) in zip(clusters, verdicts, strict=False) if verdict != "not_measurable"]
        scores = weighted_scores(passed, weights, kept) if kept else {}
        return replace(
            gap, value=sum(compress(weights, passed)) / sum(weights), n=len(counted), note=note, scores=scores
        )
    if counts["error"]:
        return replace(gap, outcome="error")
    return replace(gap, outcome="unsupported" if counts["unsupported"] else "not_measurable")


def scorecard(manifest: Manifest, rows: Sequence[Measurement], samples: Mapping[int, Sequence[Sample]]) -> str:
    """As JSON: for each cell and stage, its figures and each scenario's verdicts."""
    cards = [
        _card(cell, stage.stage, rows, plays)
        for cell, plays in ((cell, played(samples[cell.number])) for cell in manifest.cells)
        for stage in manifest.workload.stages
    ]
    whole = {
        "run": manifest.run,
        "suite": manifest.plan["suite"],
        "workload": manifest.workload.name,
        "seed": manifest.plan["seed"],
        "cards": cards,
    }
    return json.dumps(whole, indent=1) + "\n"


def _card(cell: CellRecord, stage: int, rows: Sequence[Measurement], plays: Sequence[Played]) -> dict[str, Any]:
    key = {"system": cell.system, "params": cell.params, "repeat": cell.repeat, "stage": stage}
    own = [row for row in rows if all(getattr(row, name) == value for name, value in key.items())]
    figures = [
        {name: getattr(row, name) for name in ("metric", "slice", "value", "n", "outcome", "note")} for row in own
    ]
    scenarios = [
        play.transcript.model_dump(include={"number", "scenario", "category", "severity", "imported"})
        | {"on_evidence": play.verdict(), "on_answers": play.verdict("answer")}
        for play in plays
        if play.transcript.stage == stage
    ]
    return {"cell": cell.number, **key, "verified": cell.verified, "figures": figures, "scenarios": scenarios}


def failure_report(manifest: Manifest, samples: Mapping[int, Sequence[Sample]]) -> str:
    """As Markdown. All text of a scenario or a system is quoted in code, where no renderer acts on it."""
    lines = ["# Checks that did not pass", "", *_code(f"run {manifest.run}")]
    for cell in manifest.cells:
        lines += [
            f"## Cell {cell.number}",
            "",
            *_code(f"{series_label(cell.system, cell.params)}, repeat {cell.repeat}"),
        ]
        lines += _code(cell.note) if cell.note else []
        plays = played(samples[cell.number])
        for play in plays:
            for basis in ("evidence", "answer"):
                if unpassed := [check for check in play.checks(basis) if check.verdict != "passed"]:
                    about = play.transcript
                    background = f", in a background of {about.stage:,}" if about.stage else ""
                    lines += [f"### Scenario {about.number}{background}, on {basis}: {play.verdict(basis)}", ""]
                    head = f"{about.scenario} ({about.category}, {about.severity}): {about.title}"
                    lines += _code(head, *(line for check in unpassed for line in _explained(play, check)))
        if plays and all(play.verdict(basis) in ("passed", None) for play in plays for basis in ("evidence", "answer")):
            lines += ["Every check passed.", ""]
    return "\n".join(lines)


def demanded(check: CheckSample) -> str:
    """What a check asks for, in words."""
    where = f"first {check.top} of the hits" if check.top else check.on
    where += f", within {check.within} tokens," if check.within else ""
    what = " or ".join(map(_quoted, check.terms)) + "".join(f" [{name}]" for name in check.fields)
    return f"the {where} {_DEMANDS[check.rule]} {what}"


def evidence(play: Played, check: CheckSample) -> tuple[list[str], list[str]]:
    """The questions of a check's step, and a few of the texts that came back, in the system's order.

    Those that the check is about are among them.
    """
    retrievals = [one for one in play.retrievals if one.step == check.step]
    texts = [one.text for snapshot in play.snapshots if snapshot.step == check.step for one in snapshot.memories]
    texts += [hit.text for retrieval in retrievals for hit in retrieval.hits[: check.top]]
    if check.on == "answer":
        texts = [reply.answer for reply in play.replies if reply.step == check.step]
    others = [not any(term.casefold() in text.casefold() for term in check.terms) for text in texts]
    shown = sorted(sorted(range(len(texts)), key=others.__getitem__)[:_SHOWN_RECORDS])
    return [retrieval.question for retrieval in retrievals], [texts[place] for place in shown]


def _explained(play: Played, check: CheckSample) -> Iterator[str]:
    yield f"step {check.step}: {demanded(check)}"
    yield f"  {check.verdict}: {check.note}"
    if check.verdict == "failed":
        questions, texts = evidence(play, check)
        yield from (f"  asked {_quoted(question)}" for question in questions)
        yield from (f"  got {_quoted(text)}" for text in texts)


def _quoted(text: str) -> str:
    return f'"{text[:_SHOWN_CHARACTERS]}"' + ("…" if len(text) > _SHOWN_CHARACTERS else "")


def _code(*lines: str) -> list[str]:
    """Indented, with each line break or control character in the text as an escape."""
    return [*("    " + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines), ""]
