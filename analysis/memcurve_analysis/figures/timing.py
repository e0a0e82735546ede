"""Throughput and latency."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from memcurve_analysis.figures import Figure, StageView, absent, percentiles, why_no_replies
from memcurve_analysis.formatting import counted
from memcurve_analysis.measurements import LOWER_BOUND
from memcurve_analysis.noise import noise_remarks
from memcurve_analysis.samples import Call, IngestSample, LoadSample, PingSample, QuerySample, WriteSample

_PHASES = {"ingest": ("ingest",), "settle": ("ingest", "write"), "consolidate": ("write",), "write": ("write",)}
"""Where a metric is timed, by the first word of its name. All others are timed in `query`."""


def figures(view: StageView) -> Iterator[Figure]:
    if not view.subject.timed:
        return
    loads = view.of(LoadSample)
    for figure in _timings(view):
        phases = _PHASES.get(figure.metric.partition("_")[0], ("query",))
        noise = [remark for load in loads if load.phase in phases for remark in noise_remarks(load)]
        yield figure if figure.value is None else figure.disturbed(noise)


def _timings(view: StageView) -> Iterator[Figure]:
    for ingest in view.of(IngestSample):
        yield from _ingestion(ingest)
        singles = [write for write in view.of(WriteSample) if write.mode == "single"]
        yield from _latencies("write", singles, absent("", "no single writes at this stage"))
    if (questions := view.questions()) is not None:
        headline = [query for query in questions if query.headline]
        yield from _queries(headline, [query for query in view.of(QuerySample) if query.purpose == "reworded"])
        yield _transport(view.of(PingSample))
        yield from (_first_query(query) for query in view.of(QuerySample) if query.purpose == "first")


def _queries(queries: Sequence[QuerySample], reworded: Sequence[QuerySample]) -> Iterator[Figure]:
    """Without those that were asked before: a system that keeps its replies would pass for a quick one."""
    fresh = [query for query in (*queries, *reworded) if not query.asked_before]
    if not fresh and any(query.outcome == "ok" for query in queries):
        none = absent("", "every question had been asked before")
    else:
        none = why_no_replies(fresh or queries)
    again = sum(query.asked_before for query in queries) if fresh else 0
    remark = f"left out: {counted(again, 'question', 'questions')} asked before" if again else ""
    remark += ", timed instead with their words in another order" if again and reworded else ""
    return (figure.noted(remark) for figure in (*_latencies("retrieve", fresh, none), _query_rate(fresh, none)))


def _ingestion(ingest: IngestSample) -> Iterator[Figure]:
    if ingest.batched_events:
        yield Figure("ingest_events_per_s", ingest.batched_events / ingest.batched_s, n=ingest.batched_events)
    else:
        yield absent("ingest_events_per_s", "the stage is so small that every event was stored singly")
    if ingest.settle_s is None:
        yield absent("settle_s", "no `settle` capability: acknowledged means searchable", "unsupported")
    else:
        note = f"polled up to {ingest.settle_poll_s:.3g} s apart" if ingest.settle_poll_s else ""
        yield Figure("settle_s", ingest.settle_s, note=note)
    if ingest.consolidate_s is None:
        yield absent("consolidate_s", "no `consolidate` capability", "unsupported")
    else:
        yield Figure("consolidate_s", ingest.consolidate_s)


def _latencies(stem: str, calls: Sequence[Call], if_empty: Figure) -> Iterator[Figure]:
    answered = [call for call in calls if call.outcome == "ok"]
    # Dropping the slowest calls would flatter a system, and counting quick failures would too.
    timed_out = [call for call in calls if call.outcome == "timeout"]
    failed = len(calls) - len(answered) - len(timed_out)
    notes = [f"{counted(len(timed_out), 'timeout counts', 'timeouts count')} {LOWER_BOUND}"] if timed_out else []
    notes += [f"{counted(failed, 'failed call is', 'failed calls are')} left out"] if failed else []
    seen = [call.ms for call in answered + timed_out] if answered else []
    yield from percentiles(f"{stem}_ms", seen, if_empty, "; ".join(notes), capped=bool(timed_out))

    inside = [call.system_ms for call in answered if call.system_ms is not None]
    silent = absent("", "the system sends no Server-Timing header", "unsupported") if answered else if_empty
    note = f"{counted(len(calls) - len(inside), 'call', 'calls')} gave no time" if len(inside) < len(calls) else ""
    yield from percentiles(f"{stem}_system_ms", inside, silent, note)


def _query_rate(queries: Sequence[QuerySample], if_none: Figure) -> Figure:
    answered = sum(query.outcome == "ok" for query in queries)
    if not answered:
        return replace(if_none, metric="queries_per_s")
    return Figure("queries_per_s", 1000 * answered / sum(query.ms for query in queries), n=len(queries))


def _transport(pings: Sequence[PingSample]) -> Figure:
    times = [ping.ms for ping in pings if ping.outcome == "ok"]
    if not times:
        return absent("transport_ms_p50", "no call to /v1/info was answered", "error")
    return Figure("transport_ms_p50", median(times), n=len(times))


def _first_query(query: QuerySample) -> Figure:
    if query.outcome != "ok":
        return absent("first_query_ms", query.note, query.outcome)
    return Figure("first_query_ms", query.ms)
