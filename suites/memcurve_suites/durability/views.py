"""The report of a durability run: counts of what went wrong, and no curves."""

from dataclasses import replace

from memcurve_analysis.results import Results, Series, Stage
from memcurve_analysis.tables import Section, Table, TableCell
from memcurve_analysis.views import Views

DURABILITY = "durability"

_TRIALS = {
    "crashes": (
        "Crash trials",
        "The system was killed with SIGKILL during writes, and started again on the same data. This tests process "
        "death, not power loss: what a killed process has handed to the kernel still reaches the disk, so a system "
        "that never syncs can pass. No loss in these kills does not show that there is none in others.",
        {
            "declares_durable": "Declares durable",
            "events_lost": "Acknowledged events lost",
            "kills_with_loss": "Kills with a loss",
            "events_unverified": "Events not verified",
            "events_duplicated": "Duplicated",
            "records_torn": "Torn records",
            "stores_unreadable": "Kills that left it unreadable",
            "recovery_s_p50": "Recovery, p50",
            "recovery_s_max": "Recovery, longest",
        },
    ),
    "writers": (
        "Concurrent writers",
        "Several clients wrote at once through the contract. Every acknowledged event should be there afterwards.",
        {
            "concurrent_events_lost": "Acknowledged events lost",
            "concurrent_records_damaged": "Duplicated or torn",
            "concurrent_writes_failed": "Requests not acknowledged",
        },
    ),
    "updates": (
        "Lost updates",
        "Separate processes each read, changed and wrote one counter. This is a figure of the storage family, not of "
        "the system. Losses are to be expected of the naive way; compare families by the safe one.",
        {"lost_updates_naive": "Lost, naive way", "lost_updates_safe": "Lost, with a lock or transaction"},
    ),
    "anomaly": (
        "The update anomaly",
        "A fact that was stated many times was corrected through the hits of one query.",
        {"stale_share": "Restatements that still assert the old value"},
    ),
}
_FAULTS = {
    "events_lost", "kills_with_loss", "events_duplicated", "records_torn", "stores_unreadable",
    "concurrent_events_lost", "concurrent_records_damaged", "lost_updates_safe",
}  # fmt: skip
"""Counts that ought to be zero."""


def durability_sections(results: Results) -> list[Section]:
    """One for each trial of which any system has a row."""
    sections = []
    for name, (title, lead, metrics) in _TRIALS.items():
        table = Table(name, title, lead, list(metrics.values()))
        for stage in results.stages:
            if any(results.rows(metric, series, stage) for metric in metrics for series in results.series):
                for series in results.series:
                    table.add(series, *(_entry(results, table, metric, series, stage) for metric in metrics))
        sections += [Section(name, title, [table])] if table.rows else []
    return sections


def _entry(results: Results, table: Table, metric: str, series: Series, stage: Stage) -> TableCell:
    readings, unit = results.readings(metric, series, stage), results.metrics[metric].unit
    if unit == "flag" and readings[0].value is not None:
        return TableCell("yes" if readings[0].value else "no", value=readings[0].value)
    if unit in ("s", "share") or readings[0].value is None:
        return table.figure(readings, n=True)
    # Across repeats, n counts the repeats. A mean would also blur whether anything was lost at all.
    rows = [row for row in results.repeat_rows(metric, series, stage) if row.value is not None]
    count, checked = sum(row.value or 0 for row in rows), sum(row.n for row in rows)
    marks = table.mark(*(f"Note: {row.note}" for row in rows if row.note))
    repeats = f", in {len(rows)} of {results.repeats} repeats together" if results.repeats > 1 else ""
    entry = TableCell(f"{count:,.0f}{marks}", f"of {checked:,} {unit}{repeats}", value=count)
    return replace(entry, tone="alarm") if count and metric in _FAULTS else entry


VIEWS = Views()
