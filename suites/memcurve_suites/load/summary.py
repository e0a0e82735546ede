"""The table that closes a run of the load suite."""

from collections import defaultdict
from collections.abc import Mapping

from rich.table import Table

from memcurve.cli.figure_text import figure_text
from memcurve.running.run import RunResult
from memcurve.terminal import printable
from memcurve_analysis.formatting import series_label
from memcurve_analysis.measurements import ALL, Measurement, join_pairs
from memcurve_analysis.noise import NOISY

_Rows = Mapping[tuple[str, str], Measurement]
"""Of one cell at one stage, by slice and metric."""


def fill_load(table: Table, result: RunResult) -> str:
    """Gives the legend. Each repeat has its rows, since each searches other rates."""
    plan = result.manifest.plan
    own, recall = plan["options"]["load"], f"recall@{plan['k']}"
    headings = ("events", "mix", "highest\nrate", "failed\nat", "latency\np99", "best\nclosed", "recall\nat rest")
    for heading in (*headings, "under\nload", "findable\np50"):
        table.add_column(heading, justify="right", no_wrap=True)
    stages: dict[tuple[str, str, int, int], dict[tuple[str, str], Measurement]] = defaultdict(dict)
    for row in result.measurements:
        if row.repeat and row.stage:
            stages[row.system, row.params, row.repeat, row.stage][row.slice, row.metric] = row
    legend = [
        f"Rates are calls a second that met a p99 of {own['p99_ms']:g} ms; latency and {recall} are at that rate. "
        "best closed: the highest throughput over the numbers of clients. ≥: a lower bound. -: no figure."
    ]
    for (system, params, repeat, _), rows in sorted(stages.items()):
        label = printable(series_label(system, params)) + (f", repeat {repeat}" if plan["repeats"] > 1 else "")
        for mix in own["mixes"]:
            if highest := rows.get((join_pairs({"mix": mix}), "max_rate_per_s")):
                table.add_row(
                    label, f"{highest.events:,}", mix, *map(figure_text, _figures(rows, mix, highest, recall))
                )
                if highest.outcome == "not_measurable":
                    legend.append(f"{label}, {mix} at {highest.events:,} events: {printable(highest.note)}.")
        if (grown := rows.get((ALL, "events_written"))) and grown.value:
            legend.append(f"{label}: the loads wrote {grown.value:,.0f} events on top of {grown.events:,}.")
    if any(row.facts.noisy for row in result.measurements):
        legend.append(f"~: timed on a {NOISY}; run it again when the machine is quiet.")
    return "\n".join(legend)


def _figures(rows: _Rows, mix: str, highest: Measurement, recall: str) -> list[Measurement | None]:
    whole, at_rate = highest.slice, join_pairs({"mix": mix, "rate": int(highest.value or 0)})
    closed = [
        row
        for (name, metric), row in rows.items()
        if metric == "throughput_per_s" and name.startswith("concurrency=") and name.endswith(whole)
    ]
    # Where a number of clients gave no figure, the best of the others may not be the best.
    best = max(closed, key=lambda row: row.value or 0) if closed and None not in (r.value for r in closed) else None
    return [
        highest,
        rows.get((whole, "failed_rate_per_s")),
        rows.get((at_rate, "latency_ms_p99")),
        best,
        rows.get((at_rate, "recall_at_rest")) or (None if mix == "write" else rows.get((ALL, recall))),
        rows.get((at_rate, recall)),
        rows.get((whole, "findable_ms_p50")),
    ]
