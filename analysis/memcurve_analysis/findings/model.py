"""What an answer is made of, and why a question may have none. All text is plain, and each format escapes it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import TypeVar

from memcurve_analysis.findings.groups import System, why_unranked
from memcurve_analysis.findings.words import unranked
from memcurve_analysis.measurements import ALL
from memcurve_analysis.results import CONTROLS, Reading, Results, Series, Stage
from memcurve_analysis.tables import Table, TableCell, span

MOST_IN_A_CHART = 10
_ONE_SIZE = "It takes figures at two sizes or more, each of more than k events."
_MOST_SYSTEMS = 3
_LONGEST_REASON = 200
_Source = TypeVar("_Source")


@dataclass(frozen=True, slots=True)
class Plot:
    """A chart that has yet to be drawn."""

    name: str
    """In file names. No two plots of the same findings share one."""
    title: str
    caption: str
    readings: list[Reading]
    metric: str = ""
    axis: list[Reading] = field(default_factory=list)
    """Those that set the value axis, where it shares one with others."""
    log: bool = False
    """Whether that axis may be logarithmic."""
    ticks: tuple[int, ...] = ()
    """Those of that axis, where they are fixed."""
    against: list[Reading] = field(default_factory=list)
    """For a chart of one figure against another: the horizontal figure of each reading."""
    axes: tuple[str, str] = ("", "")
    """The titles of such a chart's horizontal and vertical axes."""
    front: list[Reading] = field(default_factory=list)
    """Those of its readings that no other beats."""
    background: list[tuple[Reading, Reading]] = field(default_factory=list)
    """Further points of such a chart, drawn small and without names: each vertical figure with its horizontal one."""
    in_report: tuple[str, str] | None = None
    """The run and the name of a chart in that run's own report that shows the same."""


@dataclass(frozen=True, slots=True)
class Finding:
    """What one set of like runs shows."""

    basis: str
    """The workload, k and sizes that it holds for."""
    sentences: list[str]
    caveats: list[str]
    """Who stopped where, single runs, stand-ins and what could not be measured. To be shown with the sentences."""
    plots: list[Plot]
    tables: list[Table]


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
    """`find` takes the name of its plots and tables, and what it is to look at."""
    findings: list[Finding] = []
    for source in sources:
        # A letter, since the panels of one plot are numbered.
        if finding := find(f"{name}_{_letters(len(findings))}" if findings else name, source):
            findings.append(finding)
    return findings


def _letters(number: int) -> str:
    return (_letters(number // 26) if number >= 26 else "") + chr(ord("a") + number % 26)


def _panels(systems: Sequence[System]) -> list[list[System]]:
    """Few enough in each to be told apart, by name, so that kin stay together. The controls are in all."""
    controls = [one for one in systems if one.series.control]
    others = [one for one in systems if not one.series.control]
    count = max(ceil(len(others) / MOST_IN_A_CHART), 1)
    cuts = [round(place * len(others) / count) for place in range(count + 1)]
    return [[*others[cuts[place] : cuts[place + 1]], *controls] for place in range(count)]


def parts_of(whole: Plot, systems: Sequence[System]) -> Iterator[Plot]:
    """A plot of many systems as several on one axis. Those without a figure are in none."""
    drawn = {reading.series for reading in whole.readings if reading.value is not None}
    groups = _panels([one for one in systems if one.series in drawn]) if drawn else []
    for number, panel in enumerate(groups, 1):
        kept = [at for at, reading in enumerate(whole.readings) if reading.series in {one.series for one in panel}]
        part = replace(
            whole,
            caption=" ".join([whole.caption, *unranked([one for one in panel if not one.series.control])]),
            readings=[whole.readings[at] for at in kept],
            against=[whole.against[at] for at in kept] if whole.against else [],
        )
        if len(groups) > 1:
            part = replace(part, name=f"{whole.name}_{number}", title=f"{whole.title} ({number} of {len(groups)})")
        yield part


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
    ranked = {(run.manifest.run, one.system) for run in runs for one in run.series if not why_unranked(run, one)}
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
