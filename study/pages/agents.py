"""The tables of the agents suite."""

from collections.abc import Sequence

from memcurve_analysis.formatting import format_count
from memcurve_analysis.tables import NOTHING, Table, TableCell
from study.pages.results import Measured, each_series, entry

_FITS = {
    "disk an agent": "disk_bytes_per_agent",
    "shared disk": "disk_shared_bytes",
    "RAM an agent": "ram_bytes_per_agent",
    "shared RAM": "ram_shared_bytes",
    "state an agent": "state_bytes_per_agent",
}
_AT_THE_END = {
    "query p50": "retrieve_ms_p50",
    "query p99": "retrieve_ms_p99",
    "first query to an idle agent": "idle_query_ms_p50",
    "write p50": "write_ms_p50",
    "short replies": "short_reply_share",
    "hits of other agents": "leaked_hits",
}


def agent_tables(parts: Sequence[Measured]) -> list[Table]:
    if not parts:
        return []
    recall = parts[0].recall
    return [
        _costs(parts),
        _by_count(
            parts,
            recall,
            "An agent has no more events than a query asks for, so returning them all would score in full. A figure "
            "that falls with the number of agents shows a search that loses an agent's own events among the others'.",
        ),
        _by_count(parts, "recall@1", "This one does depend on the ranking."),
        _at_the_end(parts),
    ]


def _costs(parts: Sequence[Measured]) -> Table:
    lead = "The slope and the intercept of a straight line through the two largest steps that are far apart."
    table = Table("agents-cost", "Shared and incremental cost", lead, ["events each", "agents", "repeats", *_FITS])
    for part, series in each_series(parts):
        if last := part.reached(series, "ram_idle_bytes"):
            sizes = (
                TableCell(format_count(last.stage or 0)),
                TableCell(format_count(last.agents)),
                TableCell(str(part.repeats)),
            )
            fits = (entry(table, part.figure(series, metric)) for metric in _FITS.values())
            table.add(series, *sizes, *fits)
        else:
            table.add(series, *[NOTHING] * len(table.columns))
    return table


def _by_count(parts: Sequence[Measured], metric: str, lead: str) -> Table:
    rows = [row for part, series in each_series(parts) for row in part.select(series, metric)]
    counts = sorted({row.agents for row in rows if row.value is not None})
    title = f"{metric} against the number of agents"
    table = Table(f"agents-{metric}", title, lead, list(map(format_count, counts)))
    for part, series in each_series(parts):
        table.add(series, *(entry(table, part.figure(series, metric, agents=n), interval=False) for n in counts))
    return table


def _at_the_end(parts: Sequence[Measured]) -> Table:
    lead = "At the most agents that each system reached."
    table = Table("agents-end", "Latency and isolation", lead, ["agents", *_AT_THE_END])
    for part, series in each_series(parts):
        if last := part.reached(series, "retrieve_ms_p50"):
            rows = (part.figure(series, metric, agents=last.agents) for metric in _AT_THE_END.values())
            table.add(
                series, TableCell(format_count(last.agents)), *(entry(table, row, interval=False) for row in rows)
            )
    return table
