"""The table that closes a run of the agents suite."""

from collections.abc import Iterator, Mapping

from rich.table import Table

from memcurve.cli.figure_text import figure_text, legend_of_marks
from memcurve.cli.losses_summary import GONE_HEADING, text_or_dash
from memcurve.running.run import RunResult
from memcurve.terminal import printable
from memcurve_analysis.figures.losses import GONE
from memcurve_analysis.formatting import format_bytes, series_label
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_suites.agents.fit import NOT_LINEAR, WITHIN_NOISE
from memcurve_suites.agents.metrics import COSTS, FITTED

_COST_NAMES = ("disk", "RAM", "state", "VRAM")


def fill_agents(table: Table, result: RunResult) -> str:
    """Gives the legend, with the fits."""
    plan = result.manifest.plan
    cutoff, repeat = min(plan["k"], 10), None if plan["repeats"] > 1 else 1
    columns = {
        "disk_bytes": "disk",
        "ram_idle_bytes": "RAM\nidle",
        "retrieve_ms_p50": "query\np50",
        "idle_query_ms_p50": "idle\nquery",
        f"recall@{cutoff}": f"recall\n@{cutoff}",
        GONE: GONE_HEADING,
        "short_reply_share": "short\nreplies",
        "leaked_hits": "leaked\nhits",
    }
    rows = {
        (row.system, row.params, row.stage, None if row.metric in FITTED else row.agents, row.metric): row
        for row in result.measurements
        if row.slice == ALL and row.repeat == repeat
    }
    for heading in ("events\neach", "agents", *columns.values(), "n"):
        table.add_column(heading, justify="right", no_wrap=True)
    lines, shown = list[str](), list[Measurement]()
    for system, params in dict.fromkeys((cell.system, cell.params) for cell in result.manifest.cells):
        label = printable(series_label(system, params))
        for stage in plan["options"]["events_per_agent"]:
            for agents in plan["options"]["agents"]:
                # A run whose process was killed has no rows for the stages that it did not finish.
                if recall := rows.get((system, params, stage, agents, f"recall@{cutoff}")):
                    found = [rows.get((system, params, stage, agents, metric)) for metric in columns]
                    shown += filter(None, found)
                    table.add_row(label, f"{stage:,}", f"{agents:,}", *map(text_or_dash, found), f"{recall.n or ''}")
            fits = {metric: row for metric in FITTED if (row := rows.get((system, params, stage, None, metric)))}
            if costs := list(_costs(fits)):
                shown += fits.values()
                lines += [f"{label}, {stage:,} events each:", *costs]
    return "\n".join([*lines, _legend(shown, plan["repeats"])])


def _costs(fits: Mapping[str, Measurement]) -> Iterator[str]:
    for name, cost in zip(_COST_NAMES, COSTS, strict=True):
        if (slope := fits.get(cost.per_agent)) is None or slope.value is None:
            continue
        shared = fits[cost.shared]
        bounds = [format_bytes(bound) for bound in (slope.low, slope.high) if bound is not None]
        parts = [f"{figure_text(slope)} an agent" + (f" ({' to '.join(bounds)})" if bounds else "")]
        parts += [f"{figure_text(shared)} shared"] * (shared.value is not None)
        parts += [f"fitted up to {slope.agents:,} agents"]
        parts += [doubt for doubt in (NOT_LINEAR, WITHIN_NOISE) if doubt in slope.facts.flags]
        yield f"  {name}: {', '.join(parts)}"


def _legend(rows: list[Measurement], repeats: int) -> str:
    parts = ["A single run, so intervals are not estimable." if repeats == 1 else f"Means of {repeats} repeats."]
    parts.append("n: questions behind recall. -: not measurable; measurements.csv says why.")
    return " ".join(parts + legend_of_marks(rows))
