"""Projections and their checks in words, for a terminal or a page."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from memcurve_analysis.formatting import format_bytes, format_count, format_value
from memcurve_analysis.projection.curves import Amount, total
from memcurve_analysis.projection.evidence import Demand
from memcurve_analysis.projection.projecting import Nearest, Projection, size_of
from memcurve_analysis.projection.sizes import Backtest
from memcurve_analysis.results import Series
from memcurve_analysis.tables import Table, TableCell

EMPTY = "-"
BACKTEST_COLUMNS = ("of", "from", "to", "projected", "range", "measured", "error", "held", "basis")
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


def projection_table(found: Sequence[Projection], demand: Demand) -> Table:
    rows = [_projection_cells(one, demand) for one in found]
    table = Table("projections", "Projections", "", list(rows[0]))
    for one, row in zip(found, rows, strict=True):
        series = Series(one.system, one.params, modes_off=tuple(one.sources[0].cell.modes_off))
        table.add(replace(series, aside="\n(stopped short)" * bool(one.stops)), *row.values())
    return table


def backtest_table(checks: Iterable[Backtest]) -> Table:
    table = Table("backtests", "Projections against measurements", "", list(BACKTEST_COLUMNS), prose=True)
    for check in checks:
        by_events = check.axis == "events"
        texts = (
            _NAMES[check.quantity],
            f"{format_count(check.fitted_to)} {check.axis}",
            f"{format_count(check.events)} events" if by_events else size_of(check.agents, check.events),
            EMPTY if check.projected is None else format_bytes(check.projected),
            _range(check.low, check.high, format_bytes) or EMPTY,
            format_bytes(check.measured),
            EMPTY if check.error is None else f"{check.error:+z.1%}",
            {True: "yes", False: "no", None: EMPTY}[check.held],
            check.basis,
        )
        table.add(Series(check.system, check.params), *map(TableCell, texts))
    return table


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


def _projection_cells(one: Projection, demand: Demand) -> dict[str, TableCell]:
    cells = {
        "disk": _amount_cell(one.disk, format_bytes),
        "RAM": _amount_cell(one.ram, format_bytes),
        "machines": _amount_cell(one.machines, "{:,.0f}".format, one.binds and f" ({one.binds})"),
    }
    if demand.writes_per_s or demand.queries_per_s:
        tokens = one.tokens.a_month
        cells["embedding tokens/month"] = _amount_cell(tokens["embedding"], count_text)
        cells["chat tokens/month"] = _amount_cell(total([tokens["chat_input"], tokens["chat_output"]]), count_text)
        cells["context tokens/month"] = _amount_cell(tokens["context"], count_text)
    if one.cost:
        cells["cost/month"] = _amount_cell(one.cost, lambda value: format_value(value, ""))
    cells["recall, measured at agents x events"] = _nearest_cell(one.recall, "share")
    cells["p99, measured at agents x events"] = _nearest_cell(one.p99, "ms")
    return cells


def _amount_cell(amount: Amount, spell: Callable[[float], str], after: str = "") -> TableCell:
    text = EMPTY if amount.value is None else spell(amount.value)
    return TableCell(text + after, _range(*amount.bounds, spell), value=amount.value)


def _nearest_cell(found: Nearest | None, unit: str) -> TableCell:
    if found is None:
        return TableCell(EMPTY)
    name = f"@{found.metric.partition('@')[2]} " if "@" in found.metric else ""
    where = f"at {format_count(found.agents)} x {format_count(found.events)}"
    return TableCell(name + format_value(found.value, unit), where, value=found.value)


def _range(low: float | None, high: float | None, spell: Callable[[float], str]) -> str:
    return "" if low is None else f"at least {spell(low)}" if high is None else f"{spell(low)} to {spell(high)}"
