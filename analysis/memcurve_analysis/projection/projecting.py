"""From runs and a demand to a projection for each system."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import ceil, inf

from memcurve_analysis.projection.amounts import Amount, total
from memcurve_analysis.projection.demand import Demand, Prices
from memcurve_analysis.projection.evidence import AGENTS, LOAD, SCALING, Evidence, Run, Source, gather
from memcurve_analysis.projection.fleet import over_machines, size_fleet
from memcurve_analysis.projection.rates import Busy, machines_kept_busy
from memcurve_analysis.projection.remarks import Nearest, Reach, cautions, nearest, reaches, stops
from memcurve_analysis.projection.sizes import Surface
from memcurve_analysis.projection.tokens import Tokens, model_tokens

_FIRST_AGENTS, _FIRST_EVENTS = 1000, 100_000
"""How far a first run should go. One that could not tell is followed by one that goes ten times as far."""


@dataclass(frozen=True, slots=True)
class Gap:
    """A run that would give what is missing."""

    suite: str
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


def project(runs: Iterable[Run], demand: Demand, prices: Prices | None = None) -> list[Projection]:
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
        yield Gap(SCALING, 1, min(demand.events, max(_FIRST_EVENTS, 10 * largest)))
    elif unsure:
        curve = unsure[0].by_agents.get(demand.events)
        largest = int(curve.sizes[-1]) if curve else 0
        yield Gap(AGENTS, min(each, max(_FIRST_AGENTS, 10 * largest)), demand.events)
    if busy.both.high == inf or (busy.both.doubt and machines.doubt):
        yield Gap(LOAD, 1, demand.events)
