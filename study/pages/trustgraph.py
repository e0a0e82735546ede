"""Our TrustGraph figures beside the public ones."""

from dataclasses import replace

from memcurve_analysis.formatting import format_count, format_value
from memcurve_analysis.results import Reading, Results, Series
from memcurve_analysis.tables import NOTHING, Table, TableCell
from memcurve_report.markup import escape
from study.layout import Strict
from study.pages.results import Parts, cell, each_series, figure, histories

_SYSTEM = "trustgraph"
_COLUMNS = ["events", "repeats", "disk growth", "without logs", "peak RAM", "query", "events a second"]


class Point(Strict):
    """One history size."""

    events: int
    runs: int
    disk_growth_bytes: int
    ram_peak_bytes: int
    lookup_ms: float
    events_per_s: float


class Public(Strict):
    """The content of public.yaml."""

    source: str
    file: str
    version: str
    containers: int
    points: list[Point]


def _ours(parts: Parts) -> tuple[Results, Series] | None:
    return next((pair for pair in each_series(histories(parts)) if pair[1].system == _SYSTEM), None)


def our_stack(parts: Parts) -> str:
    """As Markdown; empty until it is measured."""
    measured = _ours(parts)
    cells = [cell for cell in measured[0].manifest.cells if cell.system == _SYSTEM] if measured else []
    return escape(", ".join(cells[0].backends.values())) if cells else ""


def beside_public(public: Public, parts: Parts) -> Table:
    lead = "A query is the mean of their look-ups, and the median of our searches. Our peak RAM is that of ingestion."
    table = Table("trustgraph", "Side by side", lead, _COLUMNS)
    measured = _ours(parts)
    for point in public.points:
        events = TableCell(format_count(point.events))
        table.add(
            Series("public", ""),
            events,
            TableCell(str(point.runs)),
            TableCell(format_value(point.disk_growth_bytes, "bytes")),
            NOTHING,
            TableCell(format_value(point.ram_peak_bytes, "bytes")),
            TableCell(format_value(point.lookup_ms, "ms")),
            TableCell(format_value(point.events_per_s, "")),
        )
        if measured:
            cells = (cell(table, reading) for reading in _our_figures(*measured, point.events))
            table.add(Series("ours", ""), events, TableCell(str(measured[0].repeats)), *cells)
    return table


def _our_figures(part: Results, series: Series, stage: int) -> list[Reading | None]:
    disk, baseline = (figure(part, series, metric, stage=stage) for metric in ("disk_bytes", "disk_baseline_bytes"))
    if disk and disk.value is not None:
        known = baseline.value if baseline else None
        disk = None if known is None else replace(disk, value=disk.value - known, interval=None)
    metrics = ("retained_bytes_per_agent", "ram_ingest_peak_bytes", "retrieve_ms_p50", "ingest_events_per_s")
    return [disk, *(figure(part, series, metric, stage=stage) for metric in metrics)]
