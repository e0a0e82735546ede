"""What the formats of traces share. Each call of a model repeats the conversation so far; each message is kept once."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Literal, NamedTuple

from memcurve_workloads.files import chats
from memcurve_workloads.files.chats import digest
from memcurve_workloads.files.columns import as_label
from memcurve_workloads.files.formats import ChatFormat
from memcurve_workloads.files.payloads import Message, decoded, messages_in
from memcurve_workloads.files.records import RESTORE, Record
from memcurve_workloads.files.store import ReaderState, Store

_OTHER_STEPS = "steps of a trace that are no call of a model, dropped"


class Span(NamedTuple):
    trace: object
    kind: Literal["model", "root", "other"]
    """A root's own input and output are read where no call of a model in its trace has any."""
    start: object
    end: object
    input: object
    output: object
    user: object
    session: object


class _Call(NamedTuple):
    place: str
    trace: str
    kind: str
    start: str
    end: str
    input: Sequence[Message]
    output: Sequence[Message]


def trace_format(
    name: str, recognises: Callable[[Mapping[str, object]], bool], spans: Callable[[Record], Iterable[Span]]
) -> ChatFormat:
    return ChatFormat(name, recognises, lambda records, _, store: _rows(records, spans, store))


def objects(fields: Mapping[str, object], key: str, record: Record) -> list[dict[str, object]]:
    listed = fields.get(key) or []
    if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
        raise record.error(f'"{key}" is not a list of objects. {RESTORE}')
    return listed


def mapping(value: object) -> dict[str, object]:
    return fields if isinstance(fields := decoded(value), dict) else {}


def first_of(fields: Mapping[str, object], *keys: str) -> object:
    return next((fields[key] for key in keys if fields.get(key) not in (None, "")), None)


def _rows(records: Iterator[Record], spans: Callable[[Record], Iterable[Span]], store: Store) -> Iterator[Record]:
    first, state = next(records), store.reader_state()
    file, is_empty = first.file, True
    for body in store.sorted(keyed for one in chain([first], records) for keyed in _calls(one, spans, state)):
        *about, asked, replied = json.loads(body)
        call = _Call._make([*about, [Message(*one) for one in asked], [Message(*one) for one in replied]])
        if call.kind == "root":
            if state.get(read := digest("read", call.trace)):
                file.repairs[_OTHER_STEPS] += 1
                continue
            state.put(read, True)
        for row in _new_messages(call, Record(file, call.place, {}), state):
            is_empty = False
            yield row
    if is_empty:
        raise file.error(
            "these traces hold no message of a user or a model. Export them with their inputs and outputs. With "
            "OpenTelemetry, record them with OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT set."
        )


def _calls(
    record: Record, spans: Callable[[Record], Iterable[Span]], state: ReaderState
) -> Iterator[tuple[float, str]]:
    """By their start. Notes each trace's user and session, which any of its spans may name."""
    for number, span in enumerate(spans(record)):
        trace = as_label(span.trace, record, "trace's id") or f"{record.place} {number}"
        for column, value in ("user", span.user), ("session", span.session):
            if label := as_label(value, record, column):
                state.put(digest(column, trace), label)
        if span.kind == "other":
            record.file.repairs[_OTHER_STEPS] += 1
            continue
        try:
            asked = messages_in(span.input, "user", is_model=span.kind == "model")
            replied = messages_in(span.output, "assistant", is_model=span.kind == "model")
        except RecursionError:
            raise record.error(f"an input or an output is nested too deep. {RESTORE}") from None
        if not any(message.text for message in (*asked, *replied) if message.source != "system"):
            record.file.repairs["calls and traces with no whole message recorded, dropped"] += 1
            continue
        if span.kind == "model":
            state.put(digest("read", trace), True)
        start, end = (chats.time_of(as_label(time, record, "time"), record) for time in (span.start, span.end))
        call = _Call(record.place, trace, span.kind, start, end or start, asked, replied)
        yield record.time(start).timestamp() if start else 0, json.dumps(call)


def _new_messages(call: _Call, record: Record, state: ReaderState) -> Iterator[Record]:
    repairs = record.file.repairs
    agent = state.get(digest("user", call.trace)) or "user"
    turns = [message[:2] for message in call.input if message.text and message.source != "system"]
    replies = [message[:2] for message in call.output if message.text and message.source != "system"]
    session = _session(call.trace, agent, turns, state)
    conversation = digest(agent, session, turns)

    def is_first(*key: object) -> bool:
        seen = state.get(digest(*key))
        state.put(digest(*key), True)
        return not seen

    # Layers of instrumentation may each record the same call.
    if not is_first("call", call.trace, conversation, len(call.input), replies):
        repairs[chats.REPEATED] += len(turns) + len(replies)
        return
    new = [not state.get(digest(agent, session, turn)) for turn in turns]
    if turns and call.input[-1][:2] == turns[-1] and turns[-1][0] == "user":
        # A user may say the same again. It is a repeat only at the same point of the conversation.
        new[-1] = is_first("asked", conversation, call.trace if len(turns) == 1 else None)
    asked = [text for source, text in turns if source == "user"]
    fresh = [reply for reply in replies if is_first("reply", call.trace, asked, reply)]
    repairs[chats.REPEATED] += new.count(False) + len(replies) - len(fresh)
    replied = max((at for at, message in enumerate(call.input) if message.source == "assistant"), default=-1)
    for at, message in enumerate([*call.input, *call.output]):
        if is_first("system", agent, session, message.text) if message.source == "system" else at > replied:
            repairs.update(message.dropped)
    said = [(turn, call.start) for turn, is_new in zip(turns, new, strict=True) if is_new]
    for (source, text), time in said + [(reply, call.end) for reply in fresh]:
        state.put(digest(agent, session, (source, text)), True)
        yield chats.row(record, text, source, session, time, agent=agent)
    if turns and replies:
        state.put(digest("exchange", agent, turns[-1], replies[-1]), session)


def _session(trace: str, agent: str, turns: Sequence[tuple[object, ...]], state: ReaderState) -> str:
    """The one that the trace names, or else the one in which its last exchange took place, or else its own."""
    if not (session := state.get(key := digest("session", trace))):
        exchanges = (digest("exchange", agent, turns[at - 1], turns[at]) for at in range(len(turns) - 1, 0, -1))
        state.put(key, session := next(filter(None, map(state.get, exchanges)), trace))
    return str(session)
