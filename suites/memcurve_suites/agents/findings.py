"""Question 8: what one more agent costs, from the fits of the agents suite."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memcurve_analysis.findings.groups import NOT_RUN, Group, System, like_groups
from memcurve_analysis.findings.model import (
    Answer,
    Finding,
    Plot,
    command,
    findings_of,
    parts_of,
    unranked_mark,
    why_not,
)
from memcurve_analysis.findings.words import ONCE, TWICE, extremes, figure, marked, named, sentence, unranked
from memcurve_analysis.formatting import counted, format_bytes, format_count
from memcurve_analysis.measurements import ALL, REUSED, Measurement
from memcurve_analysis.results import CUT_SHORT, Reading, Results, Stage
from memcurve_analysis.tables import NOTHING, Table, TableCell
from memcurve_suites.agents.figures import NOT_LINEAR, WITHIN_NOISE

_SUITE, _QUESTION = "agents", "What does one more independent agent cost?"
_FREE_IF_SYNTHETIC = {"agents", "options.events_per_agent", "fingerprint of the", "questions at stage"}
"""The seed and the options fix the whole synthetic world, however much of it a run took."""
_COSTS = {"disk": "disk", "ram": "RAM", "state": "state", "vram": "VRAM"}
_MAIN = ("disk", "ram")


@dataclass(frozen=True, slots=True)
class _Population:
    """One system's agents, at one length of history."""

    system: System
    run: Results
    each: int
    rows: Sequence[Measurement]
    agents: int
    """The most that any repeat was measured with."""

    def reading(self, metric: str) -> Reading:
        """At the most agents for which it has a row."""
        series, stage = self.system.series, Stage(self.each, self.each)
        rows = [
            row
            for row in self.rows
            if row.metric == metric and row.agents <= self.agents and (row.repeat is None or self.run.repeats == 1)
        ]
        if not rows:
            return Reading(series=series, stage=stage, unit="bytes", gap=NOT_RUN)
        return self.run.reading_of(max(rows, key=lambda row: (row.agents, row.repeat is None)), series, stage)

    @property
    def label(self) -> str:
        return self.system.label

    @property
    def stopped(self) -> bool:
        return any(row.outcome in CUT_SHORT and row.agents > self.agents for row in self.rows)

    @property
    def repeats(self) -> int:
        return len({row.repeat for row in self.rows if row.repeat and row.agents == self.agents and row.value})


def answers(runs: Sequence[Results]) -> list[Answer]:
    own = [run for run in runs if run.suite == _SUITE]
    groups = like_groups(own, asked=True, timed=True, free=_free)
    if found := findings_of("agent", _finding, ((group, each) for group in groups for each in _lengths(group))):
        return [Answer(8, "agent", _QUESTION, found)]
    remedy = command(runs, f"--suite {_SUITE} --repeats 3")
    return [Answer(8, "agent", _QUESTION, why_not=why_not(own, _SUITE, _each("disk")), command=remedy)]


def _free(run: Results) -> set[str]:
    return {"options.agents", *(_FREE_IF_SYNTHETIC if run.manifest.workload.kind == "synthetic" else ())}


def _lengths(group: Group) -> list[int]:
    """Of the agents' histories: first the one that the most systems were given."""
    given = Counter(population.each for one in group.ranked for population in _populations(one))
    return sorted(given, key=lambda each: (-given[each], -each))


def _finding(name: str, source: tuple[Group, int]) -> Finding | None:
    """For agents of one length of history. None unless a ranked system has a fit."""
    group, each = source
    populations = [population for one in group.systems for population in _populations(one) if population.each == each]
    ranked = [population for population in populations if not population.system.unranked]
    if not (costs := list(filter(None, (_cost(cost, ranked) for cost in _MAIN)))):
        return None
    return Finding(
        f"{group.basis} Each agent has {format_count(each)} events.",
        [*costs, *filter(None, [_leaks(ranked)])],
        [*_caveats(ranked), *unranked([population.system for population in populations])],
        [plot for cost in _MAIN for plot in _plots(f"{name}_{cost}", cost, populations)],
        [_table(name, group, populations)],
    )


def _each(cost: str) -> str:
    return f"{cost}_bytes_per_agent"


def _populations(system: System) -> Iterator[_Population]:
    """From the run that reached the most agents."""
    best: dict[int, _Population] = {}
    for run in system.runs:
        key = (system.series.system, system.series.params, ALL)
        own = [row for row in run.measurements if (row.system, row.params, row.slice) == key]
        for each in {row.stage for row in own if row.stage is not None}:
            rows = [row for row in own if row.stage == each]
            own_repeats = [row for row in rows if row.repeat]
            cut = {(row.repeat, row.agents) for row in rows if row.outcome in CUT_SHORT and row.metric == run.recall}
            whole = (row.agents for row in own_repeats if row.value is not None and (row.repeat, row.agents) not in cut)
            population = _Population(system, run, each, rows, max(whole, default=0))
            if each not in best or population.agents > best[each].agents:
                best[each] = population
    return (best[each] for each in sorted(best))


def _cost(cost: str, populations: Sequence[_Population]) -> str:
    of = {population.system.series: population for population in populations}

    def said(slope: Reading) -> str:
        shared = of[slope.series].reading(f"{cost}_shared_bytes").value
        spans_zero = slope.interval and slope.interval[0] < 0 < slope.interval[1]
        nil = " (not told from zero)" if spans_zero or WITHIN_NOISE in slope.facts.flags else ""
        return figure(slope) + nil + ("" if shared is None else f" over a shared {format_bytes(shared)}")

    slopes = [slope for population in populations if (slope := population.reading(_each(cost))).value is not None]
    return sentence(f"the {_COSTS[cost]} for one more agent {extremes(slopes, said)}") if slopes else ""


def _leaks(populations: Sequence[_Population]) -> str:
    counts = {
        one.label: [row.value for row in one.rows if row.metric == "leaked_hits" and row.value is not None]
        for one in populations
    }
    if leaking := [label for label, hits in counts.items() if any(hits)]:
        return f"Hits that belong to another agent came back from {named(leaking, len(leaking))}."
    checked = [label for label, hits in counts.items() if hits]
    return f"No hit that belongs to another agent came back from {named(checked)}." if checked else ""


def _caveats(populations: Sequence[_Population]) -> Iterator[str]:
    total = len(populations)
    for most in sorted({one.agents for one in populations}, reverse=True):
        labels = [one.label for one in populations if one.agents == most]
        yield from marked(f"Measured to {counted(most, 'agent', 'agents')}, and no further", labels, total)
    yield from marked("Stopped before the next step", [one.label for one in populations if one.stopped], total)
    for cost in _MAIN:
        slopes = [one.reading(_each(cost)) for one in populations]
        without = [slope.series.label for slope in slopes if slope.value is None]
        yield from marked(f"No fit of {_COSTS[cost]}, which is not zero", without, total)
        bent = [slope.series.label for slope in slopes if slope.value is not None and NOT_LINEAR in slope.facts.flags]
        yield from marked(f"Not linear in {_COSTS[cost]}, so the slope holds only where it was fitted", bent, 0)
    reused = [one.label for one in populations if any(REUSED in row.facts.flags for row in one.rows)]
    yield from marked("With histories that several agents share", reused, total)
    for repeats, words in enumerate((ONCE, TWICE), 1):
        yield from marked(words, [one.label for one in populations if one.repeats == repeats], total)


def _plots(name: str, cost: str, populations: Sequence[_Population]) -> Iterator[Plot]:
    readings = [population.reading(_each(cost)) for population in populations]
    if drawn := [reading for reading in readings if reading.value is not None]:
        title = f"{_COSTS[cost][0].upper()}{_COSTS[cost][1:]} for one more agent"
        caption = f"The fitted slope, without the shared part, at {format_count(populations[0].each)} events each."
        whole = Plot(name, title, caption, readings, _each(cost), axis=drawn, log=True)
        yield from parts_of(whole, [population.system for population in populations])


def _table(name: str, group: Group, populations: Sequence[_Population]) -> Table:
    columns = {}
    for cost, name_of_cost in _COSTS.items():
        if cost in _MAIN or any(one.reading(_each(cost)).value is not None for one in populations):
            columns[_each(cost)] = f"{name_of_cost} for one more"
        if cost in _MAIN:
            columns[f"{cost}_shared_bytes"] = f"{name_of_cost} shared"
    columns |= {group.recall: f"Recall@{group.k}", "retrieve_ms_p50": "Query, p50"}
    lead = "Disk is without logs. Recall and time are at the last step that a system reached."
    titles = [title[0].upper() + title[1:] for title in columns.values()]
    table = Table(name, "The cost of an agent", lead, ["Agents", *titles])
    for population in populations:
        size = f"of {format_count(population.each)} events, {counted(population.repeats, 'repeat', 'repeats')}"
        readings = [population.reading(metric) for metric in columns]
        table.add(
            population.system.series,
            TableCell(f"{population.agents:,}{unranked_mark(table, population.system)}", size),
            *(NOTHING if one.gap == NOT_RUN else table.figure([one], n=True) for one in readings),
        )
    return table
