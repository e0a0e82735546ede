"""Why a question has no answer, and the command that would give one."""

import re
from collections import defaultdict
from collections.abc import Sequence

from memcurve_analysis.catalogue import SCALING
from memcurve_analysis.findings.groups import Run
from memcurve_analysis.findings.model import Findings
from memcurve_analysis.findings.words import listed
from memcurve_analysis.results import CONTROLS
from memcurve_suites.agents.metrics import AGENTS

_FLAGS = {SCALING: "--stages 1k,10k,100k --repeats 3", AGENTS: "--suite agents --repeats 3"}
_MOST_SYSTEMS = 3
_LONGEST_REASON = 200


def command(runs: Sequence[Run], suite: str, at_least: int = 1) -> str:
    """With the runs' own systems, where a few plain names will do."""
    entries = [entry for run in runs for entry in run.manifest.plan.get("systems", [])]
    names = list(dict.fromkeys(entry["name"] for entry in entries if entry["name"] not in CONTROLS))
    plain = all(entry.get("use") == entry["name"] and not entry.get("params") for entry in entries)
    if not (plain and len(names) <= _MOST_SYSTEMS and all(re.fullmatch(r"[\w-]+", name) for name in names)):
        names = []
    names += ["NAME", "OTHER"][len(names) : at_least]
    return f"memcurve run {' '.join(f'--system {name}' for name in names)} {_FLAGS[suite]}"


def why_not(runs: Sequence[Run], suite: str, metric: str, otherwise: str) -> str:
    """`otherwise` is for where a ranked system has figures of the metric, and they are not enough."""
    if not (runs := [run for run in runs if run.suite == suite]):
        return f"It takes a run of the {suite} suite."
    if not any(run.measured_stages for run in runs):
        return "No system got far enough for a figure."
    ranked = {(run.manifest.run, one.system) for run in runs for one in run.series if not run.unranked(one)}
    if not ranked:
        return "Only controls and stand-ins were measured, and they are not ranked."
    rows = [
        row
        for run in runs
        for row in run.measurements
        if row.metric == metric.replace("@k", f"@{run.k}") and (run.manifest.run, row.system) in ranked
    ]
    if any(row.value is not None for row in rows):
        return otherwise
    reason = next((row.note.rstrip(".") for row in rows if row.note), "")
    return f"No system has a figure of {metric}{f': {reason[:_LONGEST_REASON]}' if reason else ''}."


def unanswered(findings: Findings) -> list[tuple[str, str]]:
    """A line for each reason, with its command."""
    alike: dict[tuple[str, str], list[int]] = defaultdict(list)
    for number, answer in enumerate([*findings.answers, findings.frontier], 1):
        if not answer.findings:
            alike[answer.why_not, answer.command].append(number)
    return [
        (f"Not answered: {_which(numbers, len(findings.answers))}. {reason}", remedy)
        for (reason, remedy), numbers in alike.items()
    ]


def _which(numbers: Sequence[int], questions: int) -> str:
    spans: list[list[int]] = []
    for number in (number for number in numbers if number <= questions):
        if spans and spans[-1][-1] == number - 1:
            spans[-1].append(number)
        else:
            spans.append([number])
    parts = [text for span in spans for text in ([f"{span[0]} to {span[-1]}"] if len(span) > 2 else map(str, span))]
    if parts:
        parts[0] = f"{'questions' if sum(map(len, spans)) > 1 else 'question'} {parts[0]}"
    return listed([*parts, *(["the frontier"] if numbers[-1] > questions else [])])
