"""Spans and log records in OpenTelemetry's GenAI conventions, as OTLP, Tempo, Jaeger or the console write JSON."""

import re
from collections.abc import Iterator, Mapping, Sequence

from memcurve_workloads.files import chats
from memcurve_workloads.files.payloads import decoded
from memcurve_workloads.files.records import Record
from memcurve_workloads.files.traces import Span, first_of, mapping, objects, trace_format

_Fields = Mapping[str, object]
_NUMBERED = re.compile(r"gen_ai\.(prompt|completion)\.(\d{1,9})\.(role|content|tool_calls)\b.*")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_USER = re.compile(r"(.*\.)?(end)?user[._]id")
_SESSION = re.compile(r"(.*\.)?session[._]id")
_MODEL_OPERATIONS = (None, "chat", "text_completion", "generate_content")


def _spans(record: Record) -> Iterator[Span]:
    def under(fields: _Fields, *keys: str) -> list[dict[str, object]]:
        return [item for key in keys for item in objects(fields, key, record)]

    fields = mapping(record.fields.get("trace")) or record.fields
    if not _recognises({key.lower(): value for key, value in fields.items()}) and fields.keys() - {"resourceMetrics"}:
        raise record.error("this holds no spans or log records. Remove it.")
    for resource in under(fields, "resourceSpans", "batches"):
        for span in (
            span
            for scope in under(resource, "scopeSpans", "instrumentationLibrarySpans")
            for span in under(scope, "spans")
        ):
            yield _span(span, under(span, "events"))
    for trace in [*under(fields, "data"), fields]:
        yield from (_span(span, under(span, "logs")) for span in under(trace, "spans"))
    if "context" in fields:
        yield _span({**fields, **mapping(fields["context"])}, under(fields, "events"))
    calls: dict[str, list[_Fields]] = {}
    for resource in under(fields, "resourceLogs"):
        for entry in (entry for scope in under(resource, "scopeLogs") for entry in under(scope, "logRecords")):
            calls.setdefault(str(entry.get("spanId")), []).append(entry)
    for entries in calls.values():
        yield from _logged(entries)


def _logged(entries: Sequence[_Fields]) -> Iterator[Span]:
    """Each message may be a log record of its own. A call's last one holds the reply."""
    call: list[_Fields] = []
    for at, entry in enumerate(entries, 1):
        call.append(entry)
        if at == len(entries) or not _MESSAGE_EVENT.fullmatch(_name(entry)):
            start, end = (_time(one) for one in (call[0], entry))
            yield _span({**entry, "start_time": start, "end_time": end}, call)
            call = []


def _time(entry: _Fields) -> object:
    return next(
        (entry[key] for key in ("timeUnixNano", "observedTimeUnixNano") if entry.get(key) not in (None, 0, "0")), None
    )


def _span(span: _Fields, events: Sequence[_Fields]) -> Span:
    attributes = _attributes(span)
    sides: dict[str, list[object]] = {"prompt": [], "completion": []}
    for event in events:
        fields = _attributes(event) | mapping(_value(event.get("body")))
        if role := _MESSAGE_EVENT.fullmatch(_name(event)):
            sides["prompt"].append(fields | {"role": role[1]})
        elif _name(event) == "gen_ai.choice":
            message = decoded(fields.get("message"))
            reply = message if isinstance(message, dict) else {"content": message}
            sides["completion"] += [] if fields.get("index") not in (None, 0, "0") else [reply | {"role": "assistant"}]
        else:
            attributes = fields | attributes
    numbered: dict[tuple[str, int], dict[str, object]] = {}
    for key, value in attributes.items():
        if found := _NUMBERED.fullmatch(key):
            numbered.setdefault((found[1], int(found[2])), {})[found[3]] = value
    for (side, _), fields in sorted(numbered.items()):
        sides[side].append({"role": "user" if side == "prompt" else "assistant"} | fields)

    asked = first_of(attributes, "gen_ai.input.messages", "gen_ai.prompt") or sides["prompt"]
    replied = first_of(attributes, "gen_ai.output.messages", "gen_ai.completion") or sides["completion"]
    if asked and (instructions := attributes.get("gen_ai.system_instructions")):
        asked = [{"role": "system", "content": decoded(instructions)}, decoded(asked)]
    operation = attributes.get("gen_ai.operation.name")
    is_model = bool(asked or replied) and operation in _MODEL_OPERATIONS
    start = first_of(span, "startTimeUnixNano", "startTime", "start_time")
    # Jaeger counts microseconds.
    end = start + duration if isinstance(start, int) and isinstance(duration := span.get("duration"), int) else None
    return Span(
        first_of(span, "traceId", "traceID", "trace_id"),
        "model" if is_model else "root" if operation == "invoke_agent" else "other",
        start,
        first_of(span, "endTimeUnixNano", "end_time") or end,
        asked,
        replied,
        first_of(attributes, "user.id", *filter(_USER.fullmatch, attributes)),
        first_of(attributes, "gen_ai.conversation.id", *filter(_SESSION.fullmatch, attributes)),
    )


def _name(event: _Fields) -> str:
    return str(first_of(event, "eventName", "name") or first_of(_attributes(event), "event.name", "event"))


def _attributes(holder: _Fields) -> dict[str, object]:
    listed = first_of(holder, "attributes", "tags", "fields", "values")
    if not isinstance(listed, list):
        return mapping(listed)
    return {str(pair.get("key")): _value(pair.get("value")) for pair in map(mapping, listed)}


def _value(value: object) -> object:
    """OTLP wraps each value in the name of its type."""
    if not isinstance(value, dict):
        return value
    if "kvlistValue" in value:
        return _attributes(mapping(value["kvlistValue"]))
    if "arrayValue" in value:
        items = mapping(value["arrayValue"]).get("values")
        return [_value(item) for item in items] if isinstance(items, list) else []
    return next(iter(value.values()), None)


def _recognises(first: _Fields) -> bool:
    return bool(
        first.keys() & {"resourcespans", "resourcelogs"}
        or "resourceSpans" in mapping(first.get("trace"))
        or "resource" in chats.first_in(first, "batches")
        or "operationName" in chats.first_in(chats.first_in(first, "data") or first, "spans")
        or ("attributes" in first and "trace_id" in mapping(first.get("context")))
    )


FORMAT = trace_format("opentelemetry", _recognises, _spans)
