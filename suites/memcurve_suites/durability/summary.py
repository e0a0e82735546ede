"""The table that closes a run of the durability suite."""

from rich.table import Table

from memcurve.running.run import RunResult
from memcurve.terminal import printable
from memcurve_analysis.formatting import format_value, series_label
from memcurve_analysis.measurements import Measurement

_COLUMNS = {
    "declares_durable": "says\ndurable",
    "events_lost": "events\nlost",
    "events_duplicated": "dupli-\ncated",
    "records_torn": "torn",
    "stores_unreadable": "unreadable\nof kills",
    "recovery_s_p50": "recovery\np50",
    "concurrent_events_lost": "lost by\nwriters",
    "lost_updates_naive": "updates\nlost, naive",
    "lost_updates_safe": "updates\nlost, safe",
    "stale_share": "stale\nshare",
}
_WITH_TOTAL = ("events_lost", "stores_unreadable", "concurrent_events_lost", "lost_updates_naive", "lost_updates_safe")
_SHOWN_IF_ANY = {
    "events_unverified": "acknowledged events could be neither found nor shown to be lost",
    "concurrent_records_damaged": "events of concurrent writers were duplicated or torn",
    "concurrent_writes_failed": "requests of concurrent writers failed",
}


def fill_durability(table: Table, result: RunResult) -> str:
    """Gives the legend. Each repeat has a row, since a mean would blur a loss."""
    rows = {(row.system, row.params, row.repeat, row.metric): row for row in result.measurements}
    for heading in _COLUMNS.values():
        table.add_column(heading, justify="right")
    legend = ["A/B: A of B. -: unsupported or not measurable; the report says why."]
    for cell in sorted(result.manifest.cells, key=lambda cell: (cell.system, cell.params, cell.repeat)):
        key, repeat = (cell.system, cell.params, cell.repeat), f", repeat {cell.repeat}"
        if (*key, "events_lost") not in rows:
            continue
        label = printable(series_label(cell.system, cell.params)) + (
            repeat if result.manifest.plan["repeats"] > 1 else ""
        )
        table.add_row(label, *(_text(rows[*key, metric]) for metric in _COLUMNS))
        for metric, what in _SHOWN_IF_ANY.items():
            if (row := rows[*key, metric]).value:
                legend.append(f"{label}: {row.value:,.0f} of {row.n:,} {what}.")
    return "\n".join(legend)


def _text(row: Measurement) -> str:
    if row.value is None:
        return "-" if row.outcome in ("unsupported", "not_measurable") else row.outcome
    if row.unit == "flag":
        return "yes" if row.value else "no"
    return format_value(row.value, row.unit) + (f"/{row.n:,}" if row.metric in _WITH_TOTAL else "")
