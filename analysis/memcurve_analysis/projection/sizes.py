"""Disk and RAM against agents and events, and holding that to a measurement that it was not shown."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from math import inf, log
from typing import Literal

from memcurve_analysis.formatting import format_count
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_analysis.projection.curves import LEAST_MARGIN, Amount, Curve, across, spanning, total, unknown
from memcurve_analysis.projection.evidence import Evidence, RunRows, events_each, gather, kind_of, readings

Quantity = Literal["disk", "ram"]

_SERVING = "serving_ram_bytes"
METRICS: dict[Quantity, tuple[str, ...]] = {
    "disk": ("disk_without_logs_bytes",),
    "ram": ("ram_idle_bytes", "ram_query_peak_bytes", _SERVING),
}

Axis = Literal["events", "agents"]


class Surface:
    """A quantity against agents and events. The agents suite gives the first axis, and either suite the second."""

    def __init__(self, evidence: Evidence, quantity: Quantity) -> None:
        self._fills_up = quantity == "ram"
        scaling = _alike(evidence.of("events", *METRICS[quantity]))
        self.by_events = Curve(readings(scaling, events_each), fills_up=self._fills_up)
        self.scaling_agents = max((row.agents for row in scaling), default=0)
        steps: dict[float, list[Measurement]] = defaultdict(list)
        for row in _alike(evidence.of("agents", *METRICS[quantity])):
            steps[events_each(row)].append(row)
        self.by_agents = {
            events: Curve(readings(rows, lambda row: row.agents), fills_up=self._fills_up)
            for events, rows in sorted(steps.items())
        }
        unseen = (row for row in evidence.rows if row.outcome == "not_measurable" and row.slice == ALL)
        self._unseen = next((row for row in unseen if row.metric in METRICS[quantity]), None)

    @property
    def measured(self) -> bool:
        return bool(self.by_events.sizes or self.by_agents)

    @property
    def unmeasurable(self) -> bool:
        """Whether runs have tried and could not see it, so that another would not help."""
        return self._unseen is not None and not self.measured

    def at(self, agents: int, events: float) -> Amount:
        if not self.measured:
            return unknown(self._unseen.note if self._unseen else "no scaling or agents run measured it")
        if agents == self.scaling_agents and events not in self._crowds_with(agents):
            alone = self.by_events.at(events)
            if alone.high < inf or not self.by_agents:
                return alone
        if not self.by_agents:
            return unknown("no agents run tells the shared cost from each agent's own")
        crowds = {each: curve.at(agents) for each, curve in self.by_agents.items()}
        known = {each: amount for each, amount in crowds.items() if amount.high < inf}
        nearest = min(known or crowds, key=lambda each: abs(log(each / events)))
        if nearest == events or not known:
            return crowds[nearest]
        if min(known) < events and (grid := across(known, events, fills_up=self._fills_up)).high < inf:
            return grid
        if not self._fills_up and self.by_events.can_go_beyond:
            return self._with_other_events(crowds[nearest], agents, nearest, events)
        return self._bracketed(crowds[nearest], nearest, events)

    def _crowds_with(self, agents: int) -> list[float]:
        return [events for events, curve in self.by_agents.items() if agents in curve.sizes]

    def _with_other_events(self, crowd: Amount, agents: int, measured: float, events: float) -> Amount:
        """Each event more or less takes the disk that one took in the scaling run, at its cheapest to dearest step."""
        curve, last = self.by_events, self.by_events.sizes[-1]
        slopes = curve.slopes
        guess = slopes[-1]
        slopes += [guess * (1 - LEAST_MARGIN), guess * (1 + LEAST_MARGIN)]
        if events > 2 * last:
            far, level = curve.at(events), curve.at(last).guess
            guess, *ends = ((end - level) / (events - last) for end in (far.guess, far.low, far.high))
            slopes += [guess, *ends]
        # The two suites' events differ in their words. None can cost more than its share of a whole agent.
        slopes += [min(guess, slope / measured) for slope in self.by_agents[measured].slopes[-1:]]
        more = agents * (events - measured)
        ends = [slope * more for slope in slopes]
        whole = total([crowd, Amount(guess * more, min(ends), max(ends))])
        basis = f"{crowd.basis} at {format_count(int(measured))} events an agent, and the scaling run's slope"
        amount = replace(spanning(whole.guess, [whole.low, whole.high], basis), doubt=whole.doubt)
        return amount.doubted_if_wide(_other_length(measured))

    def _bracketed(self, crowd: Amount, measured: float, events: float) -> Amount:
        """An agent's own part may not depend on its events at all, or be in proportion to them."""
        shared = min(self.by_agents[measured].floor, crowd.low)
        scaled = [shared + (end - shared) * events / measured for end in (crowd.low, crowd.high)]
        amount = spanning(crowd.guess, [crowd.low, crowd.high, *scaled], "from no growth with events to proportion")
        return replace(amount, doubt=_other_length(measured))


def _alike(rows: list[Measurement]) -> list[Measurement]:
    """Where some readings have the file pages that serving needs, one without them would look like a fall."""
    whole = {(row.run, row.repeat, row.stage, row.agents) for row in rows if row.metric == _SERVING}
    return [row for row in rows if not whole or (row.run, row.repeat, row.stage, row.agents) in whole]


def _other_length(measured: float) -> str:
    return f"the agents run had {format_count(int(measured))} events an agent"


@dataclass(frozen=True, slots=True, kw_only=True)
class Backtest:
    """One system's disk or RAM at its largest size, as projected from the smaller ones and as measured."""

    system: str
    params: str
    axis: Axis
    quantity: Quantity
    agents: int
    events: int
    """Of each agent."""
    fitted_to: int
    """The largest size on that axis that the projection saw."""
    projected: float | None
    low: float | None
    high: float | None
    measured: float
    error: float | None
    """The projection's excess, as a share of the measurement."""
    held: bool | None
    """Whether the range held the measurement; None where there is no range."""
    basis: str
    """What the projection rests on, or why there is none."""


def check_projections(runs: Iterable[RunRows], reach: float = 1) -> list[Backtest]:
    """Hides each curve's largest size, and any other from which it is less than `reach` times as far."""
    return [check for evidence in gather(runs) for one in METRICS for check in _checks(evidence, one, reach)]


def _checks(evidence: Evidence, quantity: Quantity, reach: float) -> Iterator[Backtest]:
    whole = Surface(evidence, quantity)
    curves: list[tuple[Axis, float, Curve]] = [("events", whole.scaling_agents, whole.by_events)]
    curves += [("agents", events, curve) for events, curve in whole.by_agents.items()]
    for axis, other, curve in curves:
        kept = [size for size in curve.sizes[:-1] if size * reach <= curve.sizes[-1]]
        if not kept:
            continue
        hidden = curve.sizes[-1]
        agents, events = (other, hidden) if axis == "events" else (hidden, other)
        amount = Surface(evidence.keeping(_up_to(axis, kept[-1], events)), quantity).at(int(agents), events)
        measured, (low, high) = curve.at(hidden).guess, amount.bounds
        yield Backtest(
            system=evidence.system,
            params=evidence.params,
            axis=axis,
            quantity=quantity,
            agents=int(agents),
            events=round(events),
            fitted_to=round(kept[-1]),
            projected=amount.value,
            low=low,
            high=high,
            measured=measured,
            error=amount.value / measured - 1 if amount.value is not None and measured else None,
            held=None if low is None or high is None else low <= measured <= high,
            basis=amount.doubt or amount.basis,
        )


def _up_to(axis: Axis, size: float, events: float) -> Callable[[Measurement], bool]:
    """The rows of the one curve, as no other may give the hidden size away."""
    if axis == "events":
        return lambda row: kind_of(row.suite) == "events" and events_each(row) <= size
    return lambda row: kind_of(row.suite) == "agents" and events_each(row) == events and row.agents <= size
