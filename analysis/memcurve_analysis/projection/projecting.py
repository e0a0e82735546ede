"""From runs and a demand to a projection for each system, with what its reader must know."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from math import ceil, inf, log
from operator import or_
from statistics import fmean

from memcurve_analysis.formatting import counted, format_bytes, format_count
from memcurve_analysis.manifest import SCRIPTED_MARK, Manifest
from memcurve_analysis.measurements import ALL, NO_FACTS, REUSED, Measurement, join_pairs
from memcurve_analysis.noise import NOISY
from memcurve_analysis.projection.curves import Amount, Curve, exactly, spanning, total, unknown
from memcurve_analysis.projection.evidence import (
    SECONDS_A_MONTH,
    Demand,
    Evidence,
    Kind,
    Prices,
    RunRows,
    Source,
    events_each,
    gather,
    kind_of,
    readings,
)
from memcurve_analysis.projection.fleet import Busy, machines_kept_busy, over_machines, size_fleet
from memcurve_analysis.projection.sizes import METRICS, Surface

_METERED = {
    "embedding": ("embedding_tokens", ("ingest", "write"), ("query",)),
    "chat_input": ("chat_prompt_tokens", ("ingest",), ("retrieve",)),
    "chat_output": ("chat_completion_tokens", ("ingest",), ("retrieve",)),
}
"""Each kind's metric, and its phases of storing and of asking."""

_FLAT_WITHIN = 1.5
_Step = dict[tuple[str, str], Measurement]

_FIRST_AGENTS, _FIRST_EVENTS = 1000, 100_000
"""How far a first run should go. One that could not tell is followed by one that goes ten times as far."""


@dataclass(frozen=True, slots=True)
class Tokens:
    """By kind: `embedding`, `chat_input`, `chat_output` and, for a month, `context`."""

    a_month: dict[str, Amount]
    to_fill: dict[str, Amount]
    """For storing the histories, once."""


def model_tokens(evidence: Evidence, demand: Demand) -> Tokens:
    steps = list(_finished_steps(evidence))
    writes, queries = demand.writes_per_s * SECONDS_A_MONTH, demand.queries_per_s * SECONDS_A_MONTH
    a_month, to_fill = {}, {}
    for kind, (metric, storing, asking) in _METERED.items():
        an_event = _rate(evidence, metric, storing, [(step, events) for step, events, _ in steps])
        a_query = _rate(evidence, metric, asking, [(step, asked) for step, _, asked in steps])
        a_month[kind] = total([an_event.times(writes), a_query.times(queries)])
        to_fill[kind] = an_event.times(demand.agents * demand.events)
    return Tokens(a_month | {"context": _context(evidence, demand.events).times(queries)}, to_fill)


def _finished_steps(evidence: Evidence) -> Iterator[tuple[_Step, int, int]]:
    """Each one's rows by metric and slice, the events that it added, and the queries that were metered."""
    starts: dict[tuple[object, ...], dict[tuple[int, int, int], _Step]] = defaultdict(lambda: defaultdict(dict))
    for row in evidence.rows:
        if kind_of(row.suite) in ("events", "agents") and row.repeat and row.stage:
            start = row.run, row.repeat, row.stage if kind_of(row.suite) == "agents" else None
            # A step that stored nothing has the events of the one before it.
            starts[start][row.events, row.stage, row.agents or 0][row.metric, row.slice] = row
    manifests = {source.manifest.run: source.manifest for source in evidence.sources}
    for steps in starts.values():
        before = 0
        for (events, *_), step in sorted(steps.items()):
            timed = step.get(("retrieve_ms_p50", "all"))
            # A stage that was cut short has only a part of its spending.
            if timed and timed.outcome in ("ok", "not_measurable"):
                yield step, events - before, _asked(manifests[timed.run], timed)
                before = events


def _asked(manifest: Manifest, timed: Measurement) -> int:
    """The agents suite warms up, and wakes its idle agents, outside the phase of asking."""
    if kind_of(timed.suite) != "events":
        return timed.n
    # The row's n leaves out the questions that are not in the headline.
    stages = manifest.workload.stages
    questions = next((one.questions + one.reworded for one in stages if one.stage == timed.stage), timed.n)
    return questions + int(manifest.plan.get("options", {}).get("warmups", 0))


def _rate(evidence: Evidence, metric: str, phases: tuple[str, ...], steps: list[tuple[_Step, int]]) -> Amount:
    """Over all steps, in a range from the cheapest step to the dearest."""
    spent = []
    for step, served in steps:
        rows = [step[key] for phase in phases if (key := (metric, join_pairs({"phase": phase}))) in step]
        if gap := next((row for row in rows if row.value is None), None):
            return unknown(gap.note)
        if served > 0:
            spent.append((sum(row.value or 0 for row in rows), served))
    if not spent:
        return unknown("no scaling or agents run finished a step")
    if not any(tokens for tokens, _ in spent):
        outside = any("external" in source.cell.launcher for source in evidence.sources)
        return unknown("an outside service's own models are not metered") if outside else exactly(0)
    mean = sum(tokens for tokens, _ in spent) / sum(served for _, served in spent)
    return spanning(mean, [tokens / served for tokens, served in spent])


def _context(evidence: Evidence, events: int) -> Amount:
    """The median reply's. Where it is flat, as k hits are, its scatter is no growth to carry on."""
    rows = evidence.of_sizes("context_tokens_p50")
    found = readings(rows, events_each)
    levels = [fmean(values.values()) for _, values in sorted(found.items())]
    curve = Curve(found)
    if curve.can_go_beyond and events > curve.sizes[-1] and max(levels) <= _FLAT_WITHIN * min(levels):
        return spanning(levels[-1], levels)
    return curve.at(events)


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
        if kind_of(row.suite) in ("events", "agents") and row.slice == ALL and row.stage and row.value is not None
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
    if kind_of(row.suite) == "agents":
        return row.agents >= demand.agents and events_each(row) >= demand.events
    return row.events >= demand.agents * demand.events


def cautions(evidence: Evidence) -> Iterator[str]:
    yield from evidence.flags
    without = {(row.run, row.repeat, row.events): row for row in _sizes(evidence) if row.metric in METRICS["disk"]}
    whole = evidence.of_sizes("disk_bytes")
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
    return evidence.of_sizes(*METRICS["disk"], *METRICS["ram"])


@dataclass(frozen=True, slots=True)
class Gap:
    """A run that would give what is missing."""

    kind: Kind
    agents: int
    events: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Projection:
    """One system's. Disk and RAM are sums over `machines.guess` machines."""

    system: str
    params: str
    sources: list[Source]
    disk: Amount
    ram: Amount
    machines: Amount
    binds: str
    machine_ram_bytes: int | None
    busy: Busy
    tokens: Tokens
    cost: Amount | None
    """For a month; None without prices."""
    unpriced: list[str]
    """The prices that the cost lacks."""
    recall: Nearest | None
    p99: Nearest | None
    reaches: list[Reach]
    stops: list[str]
    cautions: list[str]
    gaps: list[Gap]


def project(runs: Iterable[RunRows], demand: Demand, prices: Prices | None = None) -> list[Projection]:
    """Raises ProjectionError for runs that cannot be joined."""
    return [_of_system(evidence, demand, prices) for evidence in gather(runs)]


def _of_system(evidence: Evidence, demand: Demand, prices: Prices | None) -> Projection:
    disk, ram = Surface(evidence, "disk"), Surface(evidence, "ram")
    machine_ram, busy = demand.machine_ram_bytes or _ram_measured(evidence), machines_kept_busy(evidence, demand)
    fleet = size_fleet(demand, {"disk": (disk, demand.machine_disk_bytes), "RAM": (ram, machine_ram)}, busy)
    disk_sum, ram_sum = (over_machines(surface, demand, fleet.machines) for surface in (disk, ram))
    tokens, each = model_tokens(evidence, demand), ceil(demand.agents / fleet.machines.guess)
    bought = {"machine_month": fleet.machines, "disk_gb_month": disk_sum.times(1e-9)}
    bought |= {f"{kind}_million": amount.times(1e-6) for kind, amount in tokens.a_month.items()}
    priced = {name: price for name in bought if prices and (price := getattr(prices, name)) is not None}
    unsure = [one for one, amount in ((disk, disk_sum), (ram, ram_sum)) if amount.doubt and not one.unmeasurable]
    return Projection(
        system=evidence.system,
        params=evidence.params,
        sources=evidence.sources,
        disk=disk_sum,
        ram=ram_sum,
        machines=fleet.machines,
        binds=fleet.binds,
        machine_ram_bytes=machine_ram,
        busy=busy,
        tokens=tokens,
        cost=total(bought[name].times(price) for name, price in priced.items()) if priced else None,
        unpriced=[name for name, amount in bought.items() if priced and name not in priced and amount.high],
        recall=nearest(evidence, "recall@", each, demand.events),
        p99=nearest(evidence, "retrieve_ms_p99", each, demand.events),
        reaches=reaches(evidence, each, demand.events),
        stops=list(dict.fromkeys(stops(evidence, demand))),
        cautions=list(cautions(evidence)),
        gaps=list(_gaps(demand, each, unsure, busy, fleet.machines)),
    )


def _ram_measured(evidence: Evidence) -> int | None:
    """The least, where the runs' machines differ."""
    sizes = [source.machine.get(key) for source in evidence.sources for key in ("ram_bytes", "ram_limit")]
    return min((size for size in sizes if isinstance(size, int)), default=None)


def _gaps(demand: Demand, each: int, unsure: list[Surface], busy: Busy, machines: Amount) -> Iterator[Gap]:
    if unsure and demand.agents == 1:
        largest = int(max(unsure[0].by_events.sizes, default=0))
        yield Gap("events", 1, min(demand.events, max(_FIRST_EVENTS, 10 * largest)))
    elif unsure:
        curve = unsure[0].by_agents.get(demand.events)
        largest = int(curve.sizes[-1]) if curve else 0
        yield Gap("agents", min(each, max(_FIRST_AGENTS, 10 * largest)), demand.events)
    if busy.both.high == inf or (busy.both.doubt and machines.doubt):
        yield Gap("rates", 1, demand.events)
