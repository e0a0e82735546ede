"""A bundle's scorecard and failure report, which say what its samples say in a form that is quicker to read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memcurve_analysis.formatting import series_label
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.samples import Sample
from memcurve_suites.common.scenarios.results import Played, played
from memcurve_suites.common.scenarios.samples import CheckSample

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
    """The questions of a check's step, and a few of the texts that came back: first those that the check is about."""
    retrievals = [one for one in play.retrievals if one.step == check.step]
    texts = [one.text for snapshot in play.snapshots if snapshot.step == check.step for one in snapshot.memories]
    texts += [hit.text for retrieval in retrievals for hit in retrieval.hits[: check.top]]
    if check.on == "answer":
        texts = [reply.answer for reply in play.replies if reply.step == check.step]
    texts.sort(key=lambda text: not any(term.casefold() in text.casefold() for term in check.terms))
    return [retrieval.question for retrieval in retrievals], texts[:_SHOWN_RECORDS]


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
