"""Printing what `memcurve estimate` found."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rich.console import Console

from memcurve.choosing.gap_plans import gap_plans
from memcurve.errors import InputError
from memcurve.terminal import plain_console
from memcurve_analysis.formatting import format_bytes, format_value, printable, series_label
from memcurve_analysis.projection.curves import Amount
from memcurve_analysis.projection.evidence import Demand, Prices
from memcurve_analysis.projection.projecting import Projection, size_of
from memcurve_analysis.projection.sizes import Backtest
from memcurve_analysis.projection.wording import TERMS, backtest_table, projection_table, remarks_on
from memcurve_report.terminal import print_table

_WIDTH_IN_A_LOG = 240
_NARROWEST = 120
"""In less, numbers would be broken over lines."""


def print_projections(found: Sequence[Projection], demand: Demand, prices: Prices | None, *, as_json: bool) -> None:
    plans, without_plan = gap_plans(found)
    if as_json:
        asked = {"demand": asdict(demand), "prices": prices and asdict(prices)}
        whole = {"projection": True, **asked, "systems": list(map(_as_json, found)), "terms": TERMS, "plans": plans}
        print(json.dumps(whole | {"without_plan": without_plan}, indent=2, allow_nan=False))
        return
    console = _console()
    console.print(f"PROJECTION, not a measurement: {_asked(demand)}.", style="bold")
    print_table(projection_table(found, demand), console, details_below=True)
    for one in found:
        console.print(printable(series_label(one.system, one.params)), style="bold")
        for remark in remarks_on(one):
            console.print(f"  {printable(remark)}", style="yellow" if remark in one.stops else None)
    console.print("", _machine(found, demand), *TERMS, sep="\n")
    for reason in without_plan:
        console.print(printable(reason), style="yellow")
    for plan in plans:
        console.print("\n# This plan would measure what is missing. Run it, and give its bundle as well.")
        console.print(printable(plan), end="", soft_wrap=True)


def print_checks(checks: Sequence[Backtest], *, as_json: bool) -> None:
    if not checks:
        raise InputError("--check: no system has disk or RAM at two sizes. Give a scaling or agents run with four.")
    if as_json:
        print(json.dumps({"checks": list(map(asdict, checks))}, indent=2, allow_nan=False))
        return
    console = _console()
    console.print("Each largest size, projected from the smaller ones alone and held to its measurement.", style="bold")
    print_table(backtest_table(checks), console)
    console.print(*TERMS, sep="\n")


def _console() -> Console:
    console = plain_console()
    console.width = max(console.width, _NARROWEST) if console.is_terminal else _WIDTH_IN_A_LOG
    return console


def _asked(demand: Demand) -> str:
    rates = ((demand.writes_per_s, "writes"), (demand.queries_per_s, "queries"))
    calls = [f"{format_value(rate, '')} {name} a second" for rate, name in rates if rate]
    return ", ".join([size_of(demand.agents, demand.events), *calls])


def _machine(found: Sequence[Projection], demand: Demand) -> str:
    ram = " or ".join(dict.fromkeys(format_bytes(one.machine_ram_bytes) for one in found if one.machine_ram_bytes))
    disk = f"{format_bytes(size)} of disk" if (size := demand.machine_disk_bytes) else "the disk that it needs"
    calls = "" if demand.writes_per_s or demand.queries_per_s else " No calls are counted: give --writes and --queries."
    return f"A machine has the processor that was measured, {ram or 'any amount'} of RAM, and {disk}.{calls}"


def _as_json(one: Projection) -> dict[str, Any]:
    def figure(amount: Amount) -> dict[str, Any]:
        low, high = amount.bounds
        return {"value": amount.value, "low": low, "high": high, "note": amount.doubt or amount.basis}

    return {
        "system": one.system,
        "params": one.params,
        "runs": list(dict.fromkeys(source.manifest.run for source in one.sources)),
        "disk_bytes": figure(one.disk),
        "ram_bytes": figure(one.ram),
        "machines": figure(one.machines),
        "summed_over_machines": one.machines.guess,
        "binds": one.binds or None,
        "machine_ram_bytes": one.machine_ram_bytes,
        "machines_busy": {"writes": figure(one.busy.writes), "queries": figure(one.busy.queries)},
        "tokens_a_month": {kind: figure(amount) for kind, amount in one.tokens.a_month.items()},
        "tokens_to_fill": {kind: figure(amount) for kind, amount in one.tokens.to_fill.items()},
        "cost_a_month": one.cost and figure(one.cost),
        "unpriced": one.unpriced,
        "nearest_recall": one.recall and asdict(one.recall),
        "nearest_p99": one.p99 and asdict(one.p99),
        "reach": list(map(asdict, one.reaches)),
        "stopped": one.stops,
        "cautions": one.cautions,
    }
