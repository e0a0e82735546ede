"""What each system gives for its cost: what the lab saw in its hits, and what it only declares."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from memcurve_analysis.results import Results, Series
from memcurve_analysis.samples import QuerySample, Sample
from memcurve_analysis.tables import Table, TableCell
from memcurve_results.privacy import text_was_left_out

_DECLARED = {"forget": "Deletion", "filter": "Time filters", "count": "Counts", "durable": "Durability"}
_LEAD = (
    "Observed in this run's hits: exact text, where a hit that names a gold event holds that event's text unchanged; "
    "and provenance, where a hit names the events that it came from. The last four are only what the system declares: "
    "this table does not test them. Costs are at the last stage that the system reached."
)


def offers_table(results: Results, queries: Iterable[tuple[int, Sample]]) -> Table:
    columns = ["Retained per agent", "RAM when idle", "Exact text (observed)", "Provenance (observed)"]
    columns += [f"{title} (declared)" for title in _DECLARED.values()]
    table = Table("offers", "What each system gives for its cost", _LEAD, ["At", *columns])
    seen = _observe(results, queries)
    for series in results.series:
        if series.played or (stage := results.reached(series)) is None:
            continue
        counts, capabilities = seen[series], results.capabilities(series)
        exact = _observed(counts["exact"], counts["comparable"], "no hit named a gold event")
        table.add(
            series,
            TableCell(stage.label),
            *(
                table.figure(results.readings(cost, series, stage))
                for cost in ("retained_bytes_per_agent", "ram_idle_bytes")
            ),
            TableCell("cannot tell", "text was left out", "quiet") if text_was_left_out(results.manifest) else exact,
            _observed(counts["traced"], counts["hits"], "no hits"),
            *(
                TableCell("declared") if name in capabilities else TableCell("not declared", tone="quiet")
                for name in _DECLARED
            ),
        )
    return table


def _observe(results: Results, queries: Iterable[tuple[int, Sample]]) -> dict[Series, Counter[str]]:
    series_of = {cell.number: results.series_of(cell) for cell in results.manifest.cells}
    seen: dict[Series, Counter[str]] = defaultdict(Counter)
    for number, query in queries:
        if not isinstance(query, QuerySample) or query.purpose != "measured":
            continue
        counts = seen[series_of[number]]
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
