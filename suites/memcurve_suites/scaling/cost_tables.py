"""What each system gives for its cost, where its bytes are, and what embedding took."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from memcurve_analysis.formatting import format_bytes
from memcurve_analysis.gates import RETAINED
from memcurve_analysis.measurements import split_pairs
from memcurve_analysis.results import Results, Series, Stage
from memcurve_analysis.samples import QuerySample
from memcurve_analysis.tables import NOTHING, Table, TableCell

_DECLARED = {"forget": "Deletion", "filter": "Time filters", "count": "Counts", "durable": "Durability"}
_NOT_DECLARED = TableCell("not declared", tone="quiet")
_LEAD = (
    "Observed in this run's hits: exact text, where a hit that names a gold event holds that event's text unchanged; "
    "and provenance, where a hit names the events that it came from. The last four are only what the system declares: "
    "this table does not test them. Costs are at the last stage that the system reached."
)


ROLES = ("graph", "provenance", "payload", "vectors", "indexes", "logs", "other")
_SERVICE = {
    "disk_bytes": "Disk",
    "ram_baseline_bytes": "RAM at baseline",
    "ram_ingest_peak_bytes": "RAM at ingest peak",
    "ram_idle_bytes": "RAM when idle",
    "ram_query_peak_bytes": "RAM at query peak",
    "serving_ram_bytes": "RAM for serving",
}
_SERVING = {"serving_ram_bytes": "RAM for serving", "ram_query_peak_bytes": "Its own", "serving_file_bytes": "Files"}
_STORE = {"store_bytes": "Bytes", "store_records": "Records", "bus_backlog": "Backlog"}
_VECTORS = ("vectors", "vectors.f32")
"""The names of an index component that is the raw embeddings."""
_LAST = "At the last stage that each system reached."
_EMBEDDING = {
    "embedding_cut_share": "Share of events cut",
    "embedding_s": "Model time for batches",
    "embedding_calls": "Calls",
    "embedding_tokens": "Tokens",
    "embedding_cache_misses": "Cache misses",
    "shared_ram_bytes": "Gateway RAM (shared)",
}
_RERANKING = {"rerank_s": "Reranker's time", "rerank_pairs": "Pairs reranked", "rerank_tokens": "Tokens reranked"}


def offers_table(results: Results) -> Table:
    shown = results.measurable({RETAINED: "Retained per agent", "ram_idle_bytes": "RAM when idle"})
    columns = [*shown.values(), "Exact text (observed)", "Provenance (observed)"]
    columns += [f"{title} (declared)" for title in _DECLARED.values()]
    table = Table("offers", "What each system gives for its cost", _LEAD, ["At", *columns])
    seen = _observe(results)
    for series in results.series:
        if series.played or (stage := results.reached(series)) is None:
            continue
        counts, capabilities = seen[series], results.capabilities(series)
        exact = _observed(counts["exact"], counts["comparable"], "no hit named a gold event")
        if results.manifest.text_left_out:
            exact = TableCell("cannot tell", "text was left out", "quiet")
        costs = (table.figure(results.readings(cost, series, stage)) for cost in shown)
        traced = _observed(counts["traced"], counts["hits"], "no hits")
        declared = (TableCell("declared") if name in capabilities else _NOT_DECLARED for name in _DECLARED)
        table.add(series, TableCell(stage.label), *costs, exact, traced, *declared)
    return table


def _observe(results: Results) -> dict[Series, Counter[str]]:

    seen: dict[Series, Counter[str]] = defaultdict(Counter)
    for number, query in results.samples("query"):
        if not isinstance(query, QuerySample) or query.purpose != "measured":
            continue
        counts = seen[results.series_by_cell[number]]
        # A sample holds the text of a fact's first event alone.
        texts = {fact.event_ids[0]: fact.text for fact in query.gold if fact.event_ids and fact.text}
        for hit in query.hits:
            counts.update(hits=1, traced=int(bool(hit.event_ids) and not hit.traced))
            if known := [texts[event_id] for event_id in hit.event_ids if event_id in texts]:
                counts.update(comparable=1, exact=int(all(text in hit.text for text in known)))
    return seen


def _observed(count: int, total: int, if_none: str) -> TableCell:
    if not total:
        return TableCell("cannot tell", if_none, "quiet")
    detail = f"{count:,} of {total:,} hits"
    if count == total:
        return TableCell("yes", detail, "yes", 1.0)
    return TableCell("in part", detail, value=count / total) if count else TableCell("no", detail, "no", 0.0)


def split_tables(results: Results) -> Iterator[Table]:
    yield _serving(results)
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


def _serving(results: Results) -> Table:
    lead = (
        f"{_LAST} A system needs its own peak while it answers, and the pages of its files that n questions use. "
        "More questions may use more. A shared model is needed once, for all systems."
    )
    table = Table("serving", "The RAM that serving needs", lead, ["At", *_SERVING.values(), "Shared model"])
    for series, stage in results.last_stages():
        if results.rows("serving_ram_bytes", series, stage) and not results.untimed:
            whole, own, files = (results.readings(metric, series, stage) for metric in _SERVING)
            sizes = table.figure(whole, remarks=False), table.figure(own), table.figure(files, n=True)
            model = results.shared_model(series, stage)
            table.add(series, TableCell(stage.label), *sizes, TableCell(model) if model else NOTHING)
    return table


def _per_memory(results: Results) -> Table:
    lead = (
        f"{_LAST} Text, vectors and index are what the system reports, over the events stored: its payload, its "
        "component named vectors, and its other indexes, which may hold copies of the vectors. Retained is the lab's "
        "own total: disk above the baseline without logs, plus what is held only in RAM. It leaves out what an empty "
        "system takes, so the parts need not add up to it. Disk over text carries better than bytes to longer events."
    )
    columns = ["At", "Text", "Vectors", "Index", "Retained", "Disk over text"]
    table = Table("per_memory", "Bytes for each memory", lead, columns)

    def each(size: float | None, events: int, absent: TableCell = NOTHING) -> TableCell:
        return absent if size is None else TableCell(format_bytes(size / events), value=size / events)

    for series, stage in results.last_stages():
        text, indexes = (results.value(metric, series, stage) for metric in ("payload_bytes", "index_bytes"))
        multiple = results.value("disk_over_text", series, stage)
        if not stage.events or (text is None and indexes is None and not multiple):
            continue
        named = [
            size
            for name in results.slices("index_bytes", stage)
            if split_pairs(name).get("component", "").rpartition("/")[2] in _VECTORS
            and (size := results.value("index_bytes", series, stage, name)) is not None
        ]
        embeds = any(row.value for row in results.rows("embedding_calls", series, stage))
        unknown = TableCell("unknown", tone="quiet")
        no_text, no_index = (
            NOTHING if all(row.outcome == "unsupported" for row in results.rows(metric, series, stage)) else unknown
            for metric in ("payload_bytes", "index_bytes")
        )
        no_vectors = TableCell("not told apart", tone="quiet") if embeds else NOTHING
        table.add(
            series,
            TableCell(stage.label),
            each(text, stage.events, no_text),
            each(sum(named) if named else None, stage.events, no_vectors),
            each(None if indexes is None else indexes - sum(named), stage.events, no_index),
            each(results.value("retained_bytes_per_agent", series, stage), results.history(stage), unknown),
            table.figure(results.readings("disk_over_text", series, stage)) if multiple is not None else NOTHING,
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
    metrics = results.measurable(metrics)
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


def embedding_table(results: Results) -> Table:
    """Only the systems that called the gateway have rows."""
    lead = (
        "An event over the token limit is cut, and only its start is embedded. The model's time for batches is not in "
        "the ingest rate, except for cache misses. The gateway's RAM is in no system's own figure. Costs are for each "
        "stage alone; the share cut is of all events so far."
    )
    columns = _EMBEDDING
    if results.manifest.reranker:
        lead += "" if results.untimed else " The reranker's time is also in the queries'."
        columns = columns | _RERANKING
    columns = results.measurable(columns)
    rows = [
        (replace(series, aside=f", at {stage.label}"), [results.readings(name, series, stage) for name in columns])
        for series in results.series
        for stage in results.stages
        if any(results.rows(metric, series, stage) for metric in _EMBEDDING)
    ]
    title = "Embedding and reranking cost" if results.manifest.reranker else "Embedding cost"
    return Table("embedding", title, lead, list(columns.values())).add_figures(rows)
