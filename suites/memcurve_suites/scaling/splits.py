"""Where the bytes are: by role, by service, and as the servers count them."""

from collections.abc import Iterator, Mapping

from memcurve_analysis.charts import ROLES
from memcurve_analysis.formatting import format_bytes
from memcurve_analysis.measurements import split_pairs
from memcurve_analysis.results import Results, Series, Stage
from memcurve_analysis.tables import NOTHING, Table, TableCell

_SERVICE = {
    "disk_bytes": "Disk",
    "ram_baseline_bytes": "RAM at baseline",
    "ram_ingest_peak_bytes": "RAM at ingest peak",
    "ram_idle_bytes": "RAM when idle",
    "ram_query_peak_bytes": "RAM at query peak",
}
_STORE = {"store_bytes": "Bytes", "store_records": "Records", "bus_backlog": "Backlog"}
_VECTORS = ("vectors", "vectors.f32")
"""The names of an index component that is the raw embeddings."""
_LAST = "At the last stage that each system reached."


def split_tables(results: Results) -> Iterator[Table]:
    yield _per_memory(results)
    yield _roles(results)
    lead = f"{_LAST} The services' peaks need not coincide, so they may add up to more than the system's."
    yield _components(results, Table("services", "Disk and RAM by service", lead, ["At", "Service"]), _SERVICE, least=2)
    lead = (
        f"{_LAST} A server counts its own tables, collections or topics, which need not equal its files on disk. "
        "A backlog is the messages that a bus has yet to deliver after the system has settled."
    )
    counts = Table("stores", "As the servers count it", lead, ["At", "Store"], folded=True)
    yield _components(results, counts, _STORE, least=1)


def _per_memory(results: Results) -> Table:
    lead = (
        f"{_LAST} Text, vectors and index are what the system reports, over the events stored: its payload, its "
        "component named vectors, and its other indexes, which may hold copies of the vectors. Retained is the lab's "
        "own total: disk above the baseline without logs, plus what is held only in RAM. It leaves out what an empty "
        "system takes, so the parts need not add up to it."
    )
    table = Table("per_memory", "Bytes for each memory", lead, ["At", "Text", "Vectors", "Index", "Retained"])

    def each(size: float | None, events: int, absent: TableCell = NOTHING) -> TableCell:
        return absent if size is None else TableCell(format_bytes(size / events), value=size / events)

    for series, stage in results.last_stages():
        text, indexes = (results.value(metric, series, stage) for metric in ("payload_bytes", "index_bytes"))
        if not stage.events or (text is None and indexes is None):
            continue
        named = [
            size
            for name in results.slices("index_bytes", stage)
            if split_pairs(name).get("component", "").rpartition("/")[2] in _VECTORS
            and (size := results.value("index_bytes", series, stage, name)) is not None
        ]
        embeds = any(row.value for row in results.rows("embedding_calls", series, stage))
        unknown = TableCell("unknown", tone="quiet")
        lacks = {
            metric: NOTHING
            if all(row.outcome == "unsupported" for row in results.rows(metric, series, stage))
            else unknown
            for metric in ("payload_bytes", "index_bytes")
        }
        table.add(
            series,
            TableCell(stage.label),
            each(text, stage.events, lacks["payload_bytes"]),
            each(
                sum(named) if named else None,
                stage.events,
                TableCell("not told apart", tone="quiet") if embeds else NOTHING,
            ),
            each(None if indexes is None else indexes - sum(named), stage.events, lacks["index_bytes"]),
            each(results.value("retained_bytes_per_agent", series, stage), results.history(stage), unknown),
        )
    return table


def _roles(results: Results) -> Table:
    lead = (
        f"{_LAST} Files are sorted by the layout of each back end. A dash is a role that has no files of its own: any "
        "bytes of it lie in another column. Other is all that no layout names."
    )
    table = Table("roles", "Disk by role", lead, ["At", "Total", *(role.capitalize() for role in ROLES)])
    for series, stage in results.last_stages():
        parts = [_part(results, table, "disk_bytes", series, stage, f"role={role}") for role in ROLES]
        if any(part is not NOTHING for part in parts):
            table.add(
                series, TableCell(stage.label), table.figure(results.readings("disk_bytes", series, stage)), *parts
            )
    return table


def _components(results: Results, table: Table, metrics: Mapping[str, str], *, least: int) -> Table:
    """`least` is how many components a system needs for its rows to say anything new."""
    table.columns += metrics.values()
    for series, stage in results.last_stages():
        names = dict.fromkeys(
            name
            for metric in metrics
            for name in results.slices(metric, stage)
            if set(split_pairs(name)) == {"component"} and results.rows(metric, series, stage, name)
        )
        for name in sorted(names) if len(names) >= least else ():
            parts = (_part(results, table, metric, series, stage, name) for metric in metrics)
            table.add(series, TableCell(stage.label), TableCell(split_pairs(name)["component"]), *parts)
    return table


def _part(results: Results, table: Table, metric: str, series: Series, stage: Stage, name: str) -> TableCell:
    if not results.rows(metric, series, stage, name):
        return NOTHING
    return table.figure(results.readings(metric, series, stage, name))
