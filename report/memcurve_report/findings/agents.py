"""Question 8: what one more agent costs, from the fits of the agents suite."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memcurve_analysis.formatting import counted, format_bytes, format_count
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_analysis.results import Reading, Stage
from memcurve_analysis.tables import NOTHING, Table, TableCell
from memcurve_report.findings.caveats import ONCE, TWICE, marked, unranked
from memcurve_report.findings.cohorts import Cohort
from memcurve_report.findings.entrants import CUT_SHORT, NOT_RUN, Entrant, Run
from memcurve_report.findings.exhibits import parts_of, unranked_mark
from memcurve_report.findings.model import Finding, Plot
from memcurve_report.findings.words import extremes, figure, named, sentence
from memcurve_report.scales import fit_scale
from memcurve_suites.agents.fit import NOT_LINEAR, WITHIN_NOISE
from memcurve_suites.agents.rows import REUSED

DISK_PER_AGENT = "disk_bytes_per_agent"
_COSTS = {"disk": "disk", "ram": "RAM", "state": "state", "vram": "VRAM"}
_MAIN = ("disk", "ram")


@dataclass(frozen=True, slots=True)
class _Crowd:
    """One system's agents, at one length of history."""

    entrant: Entrant
    run: Run
    each: int
    rows: Sequence[Measurement]
    agents: int
    """The most that any repeat was measured with."""

    def reading(self, metric: str) -> Reading:
        """At the most agents for which it has a row."""
        series, stage = self.entrant.series, Stage(self.each, self.each)
        rows = [
            row
            for row in self.rows
            if row.metric == metric and row.agents <= self.agents and (row.repeat is None or self.run.repeats == 1)
        ]
        if not rows:
            return Reading(series=series, stage=stage, unit="bytes", gap=NOT_RUN)
        return self.run.reading_of(max(rows, key=lambda row: (row.agents, row.repeat is None)), series, stage)

    @property
    def repeats(self) -> int:
        return len({row.repeat for row in self.rows if row.repeat and row.agents == self.agents and row.value})


def lengths(cohort: Cohort) -> list[int]:
    """Of the agents' histories: first the one that the most systems were given."""
    given = Counter(crowd.each for one in cohort.ranked for crowd in _crowds(one))
    return sorted(given, key=lambda each: (-given[each], -each))


def agent_finding(each: int, name: str, cohort: Cohort) -> Finding | None:
    """For agents of `each` events. None unless a ranked system has a fit."""
    crowds = [crowd for one in cohort.entrants for crowd in _crowds(one) if crowd.each == each]
    ranked = [crowd for crowd in crowds if not crowd.entrant.unranked]
    if not (costs := list(filter(None, (_cost(cost, ranked) for cost in _MAIN)))):
        return None
    return Finding(
        f"{cohort.basis} Each agent has {format_count(each)} events.",
        [*costs, *filter(None, [_leaks(ranked)])],
        [*_caveats(ranked), *unranked([crowd.entrant for crowd in crowds])],
        [plot for cost in _MAIN for plot in _plots(f"{name}_{cost}", cost, crowds)],
        [_table(name, cohort, crowds)],
    )


def _each(cost: str) -> str:
    return f"{cost}_bytes_per_agent"


def _crowds(entrant: Entrant) -> Iterator[_Crowd]:
    """From the run that reached the most agents."""
    best: dict[int, _Crowd] = {}
    for run in entrant.runs:
        key = (entrant.series.system, entrant.series.params, ALL)
        own = [row for row in run.measurements if (row.system, row.params, row.slice) == key]
        for each in {row.stage for row in own if row.stage is not None}:
            rows = [row for row in own if row.stage == each]
            own_repeats = [row for row in rows if row.repeat]
            cut = {(row.repeat, row.agents) for row in rows if row.outcome in CUT_SHORT and row.metric == run.recall}
            whole = (row.agents for row in own_repeats if row.value is not None and (row.repeat, row.agents) not in cut)
            crowd = _Crowd(entrant, run, each, rows, max(whole, default=0))
            if each not in best or crowd.agents > best[each].agents:
                best[each] = crowd
    return (best[each] for each in sorted(best))


def _cost(cost: str, crowds: Sequence[_Crowd]) -> str:
    of = {crowd.entrant.series: crowd for crowd in crowds}

    def said(slope: Reading) -> str:
        shared = of[slope.series].reading(f"{cost}_shared_bytes").value
        spans_zero = slope.interval and slope.interval[0] < 0 < slope.interval[1]
        nil = " (not told from zero)" if spans_zero or _noted(slope, WITHIN_NOISE) else ""
        return figure(slope) + nil + ("" if shared is None else f" over a shared {format_bytes(shared)}")

    slopes = [slope for crowd in crowds if (slope := crowd.reading(_each(cost))).value is not None]
    return sentence(f"the {_COSTS[cost]} for one more agent {extremes(slopes, said)}") if slopes else ""


def _noted(reading: Reading, words: str) -> bool:
    return any(words in remark for remark in reading.remarks)


def _leaks(crowds: Sequence[_Crowd]) -> str:
    counts = {
        crowd.entrant.label: [row.value for row in crowd.rows if row.metric == "leaked_hits" and row.value is not None]
        for crowd in crowds
    }
    if leaking := [label for label, hits in counts.items() if any(hits)]:
        return f"Hits that belong to another agent came back from {named(leaking, len(leaking))}."
    checked = [label for label, hits in counts.items() if hits]
    return f"No hit that belongs to another agent came back from {named(checked)}." if checked else ""


def _caveats(crowds: Sequence[_Crowd]) -> Iterator[str]:
    for most in sorted({crowd.agents for crowd in crowds}, reverse=True):
        labels = [crowd.entrant.label for crowd in crowds if crowd.agents == most]
        yield from marked(f"Measured to {counted(most, 'agent', 'agents')}, and no further", labels, len(crowds))
    stopped = [
        crowd.entrant.label
        for crowd in crowds
        if any(row.outcome in CUT_SHORT and row.agents > crowd.agents for row in crowd.rows)
    ]
    yield from marked("Stopped before the next step", stopped, len(crowds))
    for cost in _MAIN:
        without = [crowd.entrant.label for crowd in crowds if crowd.reading(_each(cost)).value is None]
        yield from marked(f"No fit of {_COSTS[cost]}, which is not zero", without, len(crowds))
        slopes = (crowd.reading(_each(cost)) for crowd in crowds)
        bent = [slope.series.label for slope in slopes if slope.value is not None and _noted(slope, NOT_LINEAR)]
        yield from marked(f"Not linear in {_COSTS[cost]}, so the slope holds only where it was fitted", bent, 0)
    reused = [crowd.entrant.label for crowd in crowds if any(REUSED in row.facts.flags for row in crowd.rows)]
    yield from marked("With histories that several agents share", reused, len(crowds))
    for repeats, words in enumerate((ONCE, TWICE), 1):
        yield from marked(words, [crowd.entrant.label for crowd in crowds if crowd.repeats == repeats], len(crowds))


def _plots(name: str, cost: str, crowds: Sequence[_Crowd]) -> Iterator[Plot]:
    readings = [crowd.reading(_each(cost)) for crowd in crowds]
    if drawn := [reading for reading in readings if reading.value is not None]:
        title = f"{_COSTS[cost][0].upper()}{_COSTS[cost][1:]} for one more agent"
        scale = fit_scale(drawn, allow_log=True)
        caption = f"The fitted slope, without the shared part, at {format_count(crowds[0].each)} events each."
        whole = Plot(name, title, caption + " The axis is logarithmic." * scale.log, readings, _each(cost), scale)
        yield from parts_of(whole, [crowd.entrant for crowd in crowds])


def _table(name: str, cohort: Cohort, crowds: Sequence[_Crowd]) -> Table:
    costs = [c for c in _COSTS if c in _MAIN or any(crowd.reading(_each(c)).value is not None for crowd in crowds)]
    columns = {
        metric: title
        for cost in costs
        for metric, title in (
            (_each(cost), f"{_COSTS[cost]} for one more"),
            (f"{cost}_shared_bytes", f"{_COSTS[cost]} shared"),
        )
        if cost in _MAIN or metric == _each(cost)
    } | {cohort.recall: f"Recall@{cohort.k}", "retrieve_ms_p50": "Query, p50"}
    lead = "Disk is without logs. Recall and time are at the last step that a system reached."
    titles = [title[0].upper() + title[1:] for title in columns.values()]
    table = Table(name, "The cost of an agent", lead, ["Agents", *titles])
    for crowd in crowds:
        size = f"of {format_count(crowd.each)} events, {counted(crowd.repeats, 'repeat', 'repeats')}"
        readings = [crowd.reading(metric) for metric in columns]
        table.add(
            crowd.entrant.series,
            TableCell(f"{crowd.agents:,}{unranked_mark(table, crowd.entrant)}", size),
            *(NOTHING if one.gap == NOT_RUN else table.figure([one], n=True) for one in readings),
        )
    return table
