"""Holding the projection to a measurement that it was not shown."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from memcurve_analysis.measurements import Measurement
from memcurve_analysis.projection.curves import Curve
from memcurve_analysis.projection.evidence import AGENTS, SCALING, Evidence, Run, events_each, gather
from memcurve_analysis.projection.sizes import METRICS, Quantity, Surface

Axis = Literal["events", "agents"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Check:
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


def check_projections(runs: Iterable[Run], reach: float = 1) -> list[Check]:
    """Hides each curve's largest size, and any other from which it is less than `reach` times as far."""
    return [check for evidence in gather(runs) for one in METRICS for check in _checks(evidence, one, reach)]


def _checks(evidence: Evidence, quantity: Quantity, reach: float) -> Iterator[Check]:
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
        yield Check(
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
        return lambda row: row.suite == SCALING and events_each(row) <= size
    return lambda row: row.suite == AGENTS and events_each(row) == events and row.agents <= size
