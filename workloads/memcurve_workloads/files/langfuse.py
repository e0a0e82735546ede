"""Langfuse's traces and observations, as its pages download them, its API lists them, or its exports write them."""

from collections.abc import Iterator, Mapping

from memcurve_workloads.files import chats
from memcurve_workloads.files.records import Record
from memcurve_workloads.files.traces import Span, first_of, mapping, objects, trace_format


def _plain(fields: Mapping[str, object]) -> dict[str, object]:
    """Some exports write traceId, and some trace_id."""
    return {key.lower().replace("_", ""): value for key, value in fields.items()}


def _spans(written: Mapping[str, object], record: Record) -> Iterator[Span]:
    fields = _plain(written)
    said = fields.get("input"), fields.get("output"), fields.get("userid"), fields.get("sessionid")
    if "starttime" in fields:
        is_root = "parentobservationid" in fields and not fields["parentobservationid"]
        is_model = str(fields.get("type")).upper() == "GENERATION"
        trace, times = first_of(fields, "traceid", "id"), (fields["starttime"], fields.get("endtime"))
        yield Span(trace, "model" if is_model else "root" if is_root else "other", *times, *said)
    elif "timestamp" in fields:
        yield Span(fields.get("id"), "root", fields["timestamp"], None, *said)
    elif not fields.keys() & {"trace", "data", "traces", "observations"}:
        raise record.error('this is neither a trace, with a "timestamp", nor an observation. Remove it.')
    trace = mapping(fields.get("trace"))
    if trace:
        # A download may list the observations twice, and only those beside the trace have their inputs.
        yield from _spans(trace | {"observations": None} if fields.get("observations") else trace, record)
    # A list of traces has only the ids of their observations.
    for key in "data", "traces", "observations":
        if chats.first_in(fields, key):
            for inner in objects(fields, key, record):
                yield from _spans(inner, record)


def _recognises(first: Mapping[str, object]) -> bool:
    fields = _plain(chats.first_in(first, "data") or chats.first_in(first, "traces") or first)
    keys = fields.keys()
    return "text" not in keys and (
        {"trace", "observations"} <= keys
        or "observations" in mapping(fields.get("trace"))
        or {"traceid", "starttime", "type"} <= keys
        or bool({"id", "timestamp", "input"} <= keys and keys & {"projectid", "htmlpath", "bookmarked", "observations"})
    )


FORMAT = trace_format("langfuse", _recognises, lambda record: _spans(record.fields, record))
