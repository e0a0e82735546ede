"""Projections and their checks in words, for a terminal or a page."""

from collections.abc import Callable, Iterator

from memcurve_analysis.formatting import format_bytes, format_count, format_value, series_label
from memcurve_analysis.projection.curves import Amount
from memcurve_analysis.projection.projecting import Nearest, Projection, size_of
from memcurve_analysis.projection.sizes import Backtest

EMPTY = "-"
CHECK_HEADINGS = ("system", "of", "from", "to", "projected", "range", "measured", "error", "held", "basis")
TERMS = (
    "A range spans the laws that the measured sizes allow, and the spread of repeats. One repeat has no such spread, "
    "and only three or more give a 95% interval. No range covers a change of law beyond the data, another machine "
    "or other text.",
    "Disk leaves out logs and spare room. RAM is the system's own at rest or under queries, without the page cache, "
    "the operating system or the models. Every machine pays the shared cost, and none is a replica.",
)

_NAMES = {"disk": "disk", "ram": "RAM"}


def count_text(value: float) -> str:
    """Three digits, with k, M, G or T."""
    for suffix in ("", "k", "M", "G"):
        if value < 999.5:
            return f"{value:.3g}{suffix}"
        value /= 1000
    return f"{format_value(value, '')}T"


def amount_text(amount: Amount, spell: Callable[[float], str]) -> tuple[str, str]:
    """The figure, and its range."""
    return EMPTY if amount.value is None else spell(amount.value), _range(*amount.bounds, spell)


def nearest_text(found: Nearest | None, unit: str) -> tuple[str, str]:
    """The figure, and where it was measured."""
    if found is None:
        return EMPTY, ""
    name = f"@{found.metric.partition('@')[2]} " if "@" in found.metric else ""
    return name + format_value(found.value, unit), f"at {format_count(found.agents)} x {format_count(found.events)}"


def remarks_on(one: Projection) -> Iterator[str]:
    """All that its row cannot hold."""
    yield from one.stops
    if beyond := [reach for reach in one.reaches if reach.times > 1]:
        parts = (f"{r.axis} {count_text(r.times)} times the largest ({format_count(r.measured)})" for r in beyond)
        yield f"On one machine it reaches beyond the data: {', '.join(parts)}."
    elif one.reaches:
        yield "On one machine it stays within the data."
    amounts = {"Disk": one.disk, "RAM": one.ram, "Writes": one.busy.writes, "Queries": one.busy.queries}
    for name, amount in amounts.items():
        if amount.doubt or amount.basis:
            yield f"{name}: cannot tell, as {amount.doubt}." if amount.doubt else f"{name}: {amount.basis}."
    if one.machines.doubt:
        counted = f" Disk and RAM are for {one.machines.guess:,.0f}." if one.disk.value or one.ram.value else ""
        yield f"Machines: cannot tell, as {one.machines.doubt}.{counted}"
    for kind, amount in one.tokens.a_month.items():
        if amount.doubt:
            yield f"Tokens of {kind.replace('_', ' ')}: cannot tell, as {amount.doubt}."
    once = {kind.replace("_", " "): amount.value for kind, amount in one.tokens.to_fill.items() if amount.value}
    if once:
        listed = ", ".join(f"{count_text(value)} {kind}" for kind, value in once.items())
        yield f"Storing the histories takes {listed} tokens, once."
    if one.unpriced:
        yield f"The cost leaves out what has no price: {', '.join(one.unpriced)}."
    yield from one.cautions


def check_cells(check: Backtest) -> list[str]:
    """Under `CHECK_HEADINGS`."""
    by_events = check.axis == "events"
    return [
        series_label(check.system, check.params),
        _NAMES[check.quantity],
        f"{format_count(check.fitted_to)} {check.axis}",
        f"{format_count(check.events)} events" if by_events else size_of(check.agents, check.events),
        EMPTY if check.projected is None else format_bytes(check.projected),
        _range(check.low, check.high, format_bytes) or EMPTY,
        format_bytes(check.measured),
        EMPTY if check.error is None else f"{check.error:+z.1%}",
        {True: "yes", False: "no", None: EMPTY}[check.held],
        check.basis,
    ]


def _range(low: float | None, high: float | None, spell: Callable[[float], str]) -> str:
    return "" if low is None else f"at least {spell(low)}" if high is None else f"{spell(low)} to {spell(high)}"
