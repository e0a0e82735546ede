"""What an answer is made of, and why a question may have none. All text is plain, and each format escapes it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from memcurve_analysis.findings.groups import System, why_unranked
from memcurve_analysis.measurements import ALL
from memcurve_analysis.results import CONTROLS, Reading, Results, Series, Stage
from memcurve_analysis.tables import Table, TableCell, span

_ONE_SIZE = "It takes figures at two sizes or more, each of more than k events."
_MOST_SYSTEMS = 3
_LONGEST_REASON = 200
_Source = TypeVar("_Source")


@dataclass(frozen=True, slots=True)
class FindingChart:
    """It holds its figures, since they may be of several runs."""

    name: str
    """In file names. No two of the same findings share one."""
    title: str
    caption: str
    metric: str
    readings: list[Reading]
    against: list[Reading] = field(default_factory=list)
    """The horizontal figure of each reading, where that is a cost and no size. The chart then has a frontier."""
    axes: tuple[str, str] = ("", "")
    """The titles of such a chart's horizontal and vertical axes."""


@dataclass(frozen=True, slots=True)
class Finding:
    """What one set of like runs shows."""

    basis: str
    """The workload, k and sizes that it holds for."""
    sentences: list[str]
    """One or two."""
    caveats: list[str]
    """Who stopped where, single runs, stand-ins and what could not be measured. To be shown with the sentences."""
    chart: FindingChart
    tables: list[Table] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Answer:
    """A question, with its findings or else the reason why there are none."""

    number: int | None
    """None for one that follows the nine."""
    name: str
    """In file names and links."""
    question: str
    findings: list[Finding] = field(default_factory=list)
    """Several only where the runs are unlike, with the one that has the most systems first."""
    why_not: str = ""
    command: str = ""
    """One that would answer it."""


@dataclass(frozen=True, slots=True)
class AbilityScore:
    """What a suite shows of a system in one figure, which stands beside that system's costs."""

    place: int
    """Among the columns."""
    title: str
    unit: str
    cell: Callable[[Results, Series, Stage], TableCell | None]
    said: Callable[[Sequence[float]], str] | None = None
    """The ranked systems' figures in words, where their range will not do."""


def figure_cell(metric: str, run: Results, series: Series, stage: Stage, slice: str = ALL) -> TableCell | None:
    """For an ability that is one metric."""
    if not (rows := run.rows(metric, series, stage, slice)):
        return None
    if run.value(metric, series, stage, slice) is None:
        return TableCell("no figure", rows[0].note or rows[0].outcome, "quiet")
    (reading,) = run.readings(metric, series, stage, slice)
    details = (span(reading), f"n = {reading.n:,}", "single run" * (run.repeats == 1))
    return TableCell(reading.text, ", ".join(filter(None, details)), value=reading.value)


def findings_of(name: str, find: Callable[[str, _Source], Finding | None], sources: Iterable[_Source]) -> list[Finding]:
    """`find` takes the name of its chart and tables, and what it is to look at."""
    findings: list[Finding] = []
    for source in sources:
        if finding := find(f"{name}_{_letters(len(findings))}" if findings else name, source):
            findings.append(finding)
    return findings


def _letters(number: int) -> str:
    return (_letters(number // 26) if number >= 26 else "") + chr(ord("a") + number % 26)


def unranked_mark(table: Table, system: System) -> str:
    return table.mark(f"Not ranked: {system.unranked}") if system.unranked else ""


def command(runs: Sequence[Results], flags: str, at_least: int = 1) -> str:
    """With the runs' own systems, where a few plain names will do."""
    entries = [entry for run in runs for entry in run.manifest.plan.get("systems", [])]
    names = list(dict.fromkeys(entry["name"] for entry in entries if entry["name"] not in CONTROLS))
    plain = all(entry.get("use") == entry["name"] and not entry.get("params") for entry in entries)
    if not (plain and len(names) <= _MOST_SYSTEMS and all(re.fullmatch(r"[\w-]+", name) for name in names)):
        names = []
    names += ["NAME", "OTHER"][len(names) : at_least]
    return f"memcurve run {' '.join(f'--system {name}' for name in names)} {flags}"


def why_not(runs: Sequence[Results], suite: str, metric: str, otherwise: str = _ONE_SIZE) -> str:
    """`runs` are the suite's. `otherwise` is for where a ranked system has figures, and they are not enough."""
    if not runs:
        return f"It takes a run of the {suite} suite."
    if not any(run.measured_stages for run in runs):
        return "No system got far enough for a figure."
    ranked = {
        (run.manifest.run, one.system) for run in runs for one in run.series if not why_unranked(run, one, costs=True)
    }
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
