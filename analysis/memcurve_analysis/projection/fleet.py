"""How many machines the calls keep busy, and spreading the agents over them. Each pays the shared cost again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import ceil, inf
from statistics import fmean

from memcurve_analysis.formatting import counted, format_count, format_value
from memcurve_analysis.intervals import repeats_interval
from memcurve_analysis.measurements import Measurement, join_pairs
from memcurve_analysis.projection.curves import WIDEST, Amount, exactly, total, unknown
from memcurve_analysis.projection.evidence import PASSED_RATE, Demand, Evidence, Source
from memcurve_analysis.projection.sizes import Surface
from memcurve_analysis.scoring import RateSettings
from memcurve_analysis.suites import find_suite

_FAILED_RATE = "failed_rate_per_s"

_ENDS = ("guess", "low", "high")
_ROUNDING = 1e-9


@dataclass(frozen=True, slots=True)
class Busy:
    """In machines, and parts of one."""

    writes: Amount
    queries: Amount
    both: Amount


def machines_kept_busy(evidence: Evidence, demand: Demand) -> Busy:
    """Writes and queries share a machine, so their parts add, and by more where a mixed load showed them to clash."""
    write, read = (_seconds_a_call(evidence, mix, demand.events) for mix in ("write", "read"))
    writes, queries = write.times(demand.writes_per_s), read.times(demand.queries_per_s)
    both = total([writes, queries])
    if demand.writes_per_s and demand.queries_per_s and both.high < inf:
        clash = _clash(evidence, demand.events, write, read)
        both = replace(both, guess=both.guess * clash, high=both.high * clash)
    return Busy(writes, queries, both)


def _seconds_a_call(evidence: Evidence, mix: str, events: int) -> Amount:
    """At the smallest history that is no smaller than the one asked for, or else at the largest."""
    name = join_pairs({"mix": mix})
    tried = [row for row in evidence.rows if (row.metric, row.slice) == (PASSED_RATE, name) and row.repeat]
    if not tried:
        return unknown(f"no load run measured its {mix}s")
    stages = sorted({row.stage or 0 for row in tried})
    stage = next((one for one in stages if one >= events), stages[-1])
    rows = [row for row in tried if row.stage == stage]
    # Leaving out a repeat that collapsed would flatter the rest.
    if gap := next((row for row in rows if not row.value), None):
        return unknown(f"its {mix} load at {format_count(stage)} events gave no rate ({gap.note})")
    passed = [row.value or 0 for row in rows]
    failed = [row.value or 0 for row in evidence.of("rates", _FAILED_RATE, slice=name) if row.stage == stage]
    ends = [*passed, *failed, *(repeats_interval(passed) or ())]
    slowest, fastest = min(ends), inf if any(row.facts.lower_bound for row in rows) else max(ends)
    # A call's time may not depend on the history at all, or be in proportion to it.
    longer = events / stage
    amount = Amount(
        guess=1 / fmean(passed),
        low=min(longer, 1) / fastest,
        high=max(longer, 1) / slowest if slowest > 0 else inf,
        basis=_basis(evidence, mix, rows, fmean(passed)),
    )
    far = f"its {mix} load ran at {format_count(stage)} events an agent"
    return replace(amount, doubt=far) if longer > WIDEST else amount


def _basis(evidence: Evidence, mix: str, rows: list[Measurement], rate: float) -> str:
    row = rows[0]
    settings = next(_settings(one) for one in evidence.sources if one.manifest.run == row.run)
    bound = "at least " if any(one.facts.lower_bound for one in rows) else ""
    where = f"{counted(row.agents, 'agent', 'agents')} of {format_count(row.stage or 0)} events"
    target = f" within a p99 of {settings.p99_ms:g} ms" if settings else ""
    return f"{bound}{format_value(rate, '')} {mix}s a second{target}, with {where}"


def _settings(source: Source) -> RateSettings | None:
    return find_suite(source.suite).scoring.rate_settings(source.manifest.plan)


def _clash(evidence: Evidence, events: int, write: Amount, read: Amount) -> float:
    """By how much the mixed load took longer than its writes and its reads alone would have."""
    mixed = _seconds_a_call(evidence, "mixed", events)
    shares = {settings.write_share for one in evidence.sources if (settings := _settings(one))}
    if mixed.high == inf or len(shares) != 1 or not mixed.low:
        return 1
    share = shares.pop()
    alone = total([write.times(share), read.times(1 - share)])
    return float(max(mixed.guess / alone.guess, 1))


@dataclass(frozen=True, slots=True)
class Fleet:
    """How many machines, and which of disk, RAM, writes and queries asks for the most."""

    machines: Amount
    binds: str
    """Empty where one machine carries it all, or the count is unknown."""


def size_fleet(demand: Demand, limits: Mapping[str, tuple[Surface, int | None]], busy: Busy) -> Fleet:
    """`limits` has each quantity by its name, with how much of it one machine has."""
    counts = {name: _to_hold(demand, name, *limit) for name, limit in limits.items()}
    calls = "writes" if busy.writes.guess > busy.queries.guess else "queries"
    both = busy.both
    counts[calls] = replace(both, guess=_whole(both.guess), low=_whole(both.low), high=_whole(both.high))
    if counts[calls].guess > demand.agents:
        counts[calls] = Amount(demand.agents, demand.agents, inf, doubt="one agent's calls are too many for a machine")
    guess, low, high = (max(1, *(getattr(count, end) for count in counts.values())) for end in _ENDS)
    # A doubt matters only where it could move the count.
    doubt = next((count.doubt for count in counts.values() if count.doubt and count.high > low), "")
    if not doubt and high > WIDEST * low and high > guess:
        doubt = f"what it needs for {max(counts, key=lambda name: counts[name].high)} is too unsure"
    binds = max(counts, key=lambda name: counts[name].guess) if guess > 1 and not doubt else ""
    return Fleet(Amount(guess, low, high, doubt=doubt), binds)


def over_machines(surface: Surface, demand: Demand, machines: Amount) -> Amount:
    """The sum over all machines. Its range takes in the fewest machines and the most."""
    counts = [int(min(count, demand.agents)) for count in (machines.guess, machines.low, machines.high) if count < inf]
    sums = [_spread(surface, demand, count) for count in counts]
    guess = sums[0]
    known = [one for one in sums if one.high < inf] if guess.high < inf else sums
    return replace(guess, low=min(one.low for one in known), high=max(one.high for one in known))


def _spread(surface: Surface, demand: Demand, machines: int) -> Amount:
    each, left_over = divmod(demand.agents, machines)
    shares = [(agents, count) for agents, count in ((each + 1, left_over), (each, machines - left_over)) if count]
    amounts = [surface.at(agents, demand.events).times(count) for agents, count in shares]
    return replace(total(amounts), basis=amounts[0].basis)


def _to_hold(demand: Demand, name: str, surface: Surface, capacity: int | None) -> Amount:
    if capacity is None:
        return exactly(1)
    whole = surface.at(demand.agents, demand.events)
    if whole.high <= capacity:
        return exactly(1)
    # Without steps of agents, only one machine for each agent could be counted, at one agent's cost.
    if not surface.by_agents:
        if whole.high == inf:
            return unknown(whole.doubt)
        return unknown(f"its {name} may not fit on one machine, and no agents run tells how it divides")
    guess, low, high = (_most_agents(demand, surface, end, capacity) for end in _ENDS)
    if not guess:
        return unknown(f"one agent's {name} does not fit on a machine")
    counts = [ceil(demand.agents / most) if most else inf for most in (guess, low, high)]
    doubt = surface.at(guess, demand.events).doubt
    return Amount(
        counts[0], min(counts), max(counts), doubt=doubt or ("" if high else f"one agent's {name} may not fit")
    )


def _most_agents(demand: Demand, surface: Surface, end: str, capacity: int) -> int:
    fits, too_many = 0, demand.agents + 1
    while too_many - fits > 1:
        agents = (fits + too_many) // 2
        if getattr(surface.at(agents, demand.events), end) <= capacity:
            fits = agents
        else:
            too_many = agents
    return fits


def _whole(machines: float) -> float:
    return ceil(machines - _ROUNDING) if machines < inf else inf
