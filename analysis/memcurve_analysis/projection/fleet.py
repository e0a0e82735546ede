"""Spreading the agents over machines, each of which pays the shared cost again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import ceil, inf

from memcurve_analysis.projection.amounts import WIDEST, Amount, exactly, total, unknown
from memcurve_analysis.projection.demand import Demand
from memcurve_analysis.projection.rates import Busy
from memcurve_analysis.projection.sizes import Surface

_ENDS = ("guess", "low", "high")
_ROUNDING = 1e-9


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
