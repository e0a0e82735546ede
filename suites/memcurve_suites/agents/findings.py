"""Question 8: what one more agent costs, from the fits of the agents suite."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memcurve_analysis.findings.groups import Group, System, like_groups
from memcurve_analysis.findings.model import Answer, Finding, FindingChart, command, findings_of, unranked_mark, why_not
from memcurve_analysis.findings.words import each, marked, unranked
from memcurve_analysis.formatting import format_count
from memcurve_analysis.measurements import REUSED
from memcurve_analysis.results import Reading, Results, Stage
from memcurve_analysis.standings import Measure
from memcurve_analysis.tables import Table, TableCell
from memcurve_suites.agents.figures import NOT_LINEAR
from memcurve_suites.agents.headline import DISK_EACH, LEAKS, RAM_EACH

_SUITE, _QUESTION = "agents", "What does one more independent agent cost?"
_FREE_IF_SYNTHETIC = {"agents", "options.events_per_agent", "fingerprint of the", "questions at stage"}
"""The seed and the options fix the whole synthetic world, however much of it a run took."""
_COLUMNS = {
    DISK_EACH.metric: "Disk for one more",
    "disk_shared_bytes": "Disk shared",
    RAM_EACH.metric: "RAM for one more",
    "ram_shared_bytes": "RAM shared",
}


class _Fit(NamedTuple):
    """One system's agents, at one length of history."""

    system: System
    run: Results
    stage: Stage
    agents: int

    def of(self, measure: Measure) -> Reading:
        return measure.reading(self.run, self.system.series, self.stage)


def answers(runs: Sequence[Results]) -> list[Answer]:
    own = [run for run in runs if run.suite == _SUITE]
    groups = like_groups(own, asked=True, timed=True, free=_free)
    if found := findings_of("agent", _finding, ((group, length) for group in groups for length in _lengths(group))):
        return [Answer(8, "agent", _QUESTION, found)]
    remedy = command(runs, f"--suite {_SUITE} --repeats 3")
    return [Answer(8, "agent", _QUESTION, why_not=why_not(own, _SUITE, DISK_EACH.metric), command=remedy)]


def _free(run: Results) -> set[str]:
    return {"options.agents", *(_FREE_IF_SYNTHETIC if run.manifest.workload.kind == "synthetic" else ())}


def _lengths(group: Group) -> list[int]:
    """Of the agents' histories: first the one that the most systems were given."""
    given = Counter(length for one in group.ranked for length in {stage.per_agent for stage in one.stages})
    return sorted(given, key=lambda length: (-given[length], -length))


def _fit(system: System, length: int) -> _Fit | None:
    """From the run that fitted the most agents."""
    whole = Stage(length, length)
    fits = (
        _Fit(system, run, whole, row.agents)
        for run in system.runs
        for row in run.rows(DISK_EACH.metric, system.series, whole)
        if row.value is not None
    )
    return max(fits, key=lambda fit: fit.agents, default=None)


def _finding(name: str, source: tuple[Group, int]) -> Finding | None:
    """For agents of one length of history. None unless a ranked system has a fit."""
    group, length = source
    fits = [fit for one in group.systems if (fit := _fit(one, length))]
    ranked = [fit for fit in fits if not fit.system.unranked]
    disk, ram = ([one for fit in ranked if (one := fit.of(cost)).value is not None] for cost in (DISK_EACH, RAM_EACH))
    if not disk:
        return None
    on_disk = each(disk, lambda one: f"{one.text} of disk")
    sentences = [f"One more agent with {format_count(length)} events takes {on_disk}."]
    sentences += [f"It takes {each(ram, lambda one: f'{one.text} of RAM')}."] if ram else []
    names = {fit.system.name: fit for fit in ranked}
    flags = {name: {*fit.of(DISK_EACH).facts.flags, *fit.of(RAM_EACH).facts.flags} for name, fit in names.items()}
    notes = [
        *marked("Gave agents other agents' events", (name for name, fit in names.items() if fit.of(LEAKS).value)),
        *marked("No figure of RAM beyond noise", (name for name, fit in names.items() if not fit.of(RAM_EACH).value)),
        *marked("Not linear, so it holds only as far as measured", (one for one in flags if NOT_LINEAR in flags[one])),
        *marked("With histories that several agents share", (one for one in flags if REUSED in flags[one])),
        *unranked(fit.system for fit in fits),
    ]
    table = Table(name, "The cost of an agent", "Disk is without logs.", ["Fitted up to", *_COLUMNS.values()])
    for fit in fits:
        cells = [table.figure(fit.run.readings(metric, fit.system.series, fit.stage)) for metric in _COLUMNS]
        table.add(fit.system.series, TableCell(f"{fit.agents:,} agents{unranked_mark(table, fit.system)}"), *cells)
    readings = [fit.of(DISK_EACH) for fit in fits]
    chart = FindingChart(name, "Disk for one more agent", DISK_EACH.meaning, DISK_EACH.metric, readings)
    return Finding(group.basis, sentences, notes, chart, [table])
