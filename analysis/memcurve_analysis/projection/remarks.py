"""What stands beside a projection: the nearest measurements, how far it reaches, and what its reader must know."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from math import log
from operator import or_

from memcurve_analysis.facts import NO_FACTS
from memcurve_analysis.formatting import counted, format_bytes, format_count
from memcurve_analysis.manifest import SCRIPTED_MARK
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_analysis.noise import NOISY
from memcurve_analysis.projection.demand import Demand
from memcurve_analysis.projection.evidence import AGENTS, SCALING, Evidence, events_each
from memcurve_analysis.projection.sizes import METRICS
from memcurve_suites.agents.rows import REUSED


@dataclass(frozen=True, slots=True)
class Nearest:
    """A figure as it was measured, and where."""

    metric: str
    value: float
    low: float | None
    high: float | None
    agents: int
    events: int
    run: str
    note: str


@dataclass(frozen=True, slots=True)
class Reach:
    """One machine's size on one axis, against the largest that was measured."""

    axis: str
    asked: int
    measured: int
    times: float


def nearest(evidence: Evidence, stem: str, agents: int, events: int) -> Nearest | None:
    """By ratios on both axes. `recall@` stands for recall at each run's own k."""
    cutoffs = {source.manifest.run: source.manifest.plan["k"] for source in evidence.sources}
    rows = [
        row
        for row in evidence.rows
        if row.suite in (SCALING, AGENTS) and row.slice == ALL and row.stage and row.value is not None
        if row.metric in (stem, f"{stem}{cutoffs.get(row.run)}")
    ]

    def distance(row: Measurement) -> tuple[float, int]:
        # The row across repeats comes first.
        return abs(log(row.agents / agents)) + abs(log(events_each(row) / events)), row.repeat or 0

    if (row := min(rows, key=distance, default=None)) is None:
        return None
    return Nearest(
        row.metric, row.value or 0, row.low, row.high, row.agents, round(events_each(row)), row.run, row.note
    )


def reaches(evidence: Evidence, agents: int, events: int) -> list[Reach]:
    if not (rows := _sizes(evidence)):
        return []
    axes = (
        ("agents", agents, max(row.agents for row in rows)),
        ("events an agent", events, round(max(map(events_each, rows)))),
        ("events in all", agents * events, max(row.events for row in rows)),
    )
    return [Reach(axis, asked, measured, asked / measured) for axis, asked, measured in axes]


def stops(evidence: Evidence, demand: Demand) -> Iterator[str]:
    """Each cell that ended early, below the size that is asked for."""
    for source in evidence.sources:
        cell, run = source.cell, source.manifest.run
        if cell.state == "done":
            continue
        rows = [row for row in _sizes(evidence) if (row.run, row.repeat) == (run, cell.repeat)]
        if any(_covers(row, demand) for row in rows):
            continue
        last = max(rows, key=lambda row: (row.stage or 0, row.events), default=None)
        where = f" after {size_of(last.agents, round(events_each(last)))}" if last else ""
        yield f"It did not reach this size: its {source.suite} run {run} ended{where} ({cell.note or cell.state})."


def _covers(row: Measurement, demand: Demand) -> bool:
    """A few long histories say nothing of whether it holds many agents, nor many short ones of long histories."""
    if row.suite == AGENTS:
        return row.agents >= demand.agents and events_each(row) >= demand.events
    return row.events >= demand.agents * demand.events


def cautions(evidence: Evidence) -> Iterator[str]:
    yield from evidence.flags
    without = {(row.run, row.repeat, row.events): row for row in _sizes(evidence) if row.metric in METRICS["disk"]}
    whole = [row for suite in (SCALING, AGENTS) for row in evidence.of(suite, "disk_bytes")]
    if last := max(whole, key=lambda row: row.events, default=None):
        own = without.get((last.run, last.repeat, last.events))
        logs = (last.value or 0) - (own.value or 0) if own else 0
        if logs > 0.01 * (last.value or 0):
            yield f"Logs, which are not projected, took {format_bytes(logs)} at {format_count(last.events)} events."
    if any(row.source == "reported" for row in _sizes(evidence)):
        yield "Its disk is what the system reported, and not what the lab saw."
    used = (row for row in evidence.rows if row.metric.startswith(("chat_", "max_rate", "disk_without", "ram_idle")))
    facts = reduce(or_, (row.facts for row in used), NO_FACTS)
    doubts = {REUSED: REUSED in facts.flags, NOISY: facts.noisy, SCRIPTED_MARK: facts.scripted}
    if telling := [doubt for doubt, holds in doubts.items() if holds]:
        yield f"Its figures carry these notes: {'; '.join(telling)}."


def size_of(agents: int, events: int) -> str:
    return f"{counted(agents, 'agent', 'agents')} of {format_count(events)} events"


def _sizes(evidence: Evidence) -> list[Measurement]:
    return [row for suite in (SCALING, AGENTS) for row in evidence.of(suite, *METRICS["disk"], *METRICS["ram"])]
