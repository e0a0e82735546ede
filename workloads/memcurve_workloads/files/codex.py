"""Codex's logs, as under ~/.codex/sessions: what the user typed and what Codex replied."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby

from pydantic import BaseModel

from memcurve_workloads.files import chats
from memcurve_workloads.files.columns import Columns
from memcurve_workloads.files.formats import ChatFormat
from memcurve_workloads.files.records import Record, quoted
from memcurve_workloads.files.store import ReaderState, Store

_SHOWN = {"user_message": "user", "agent_message": "assistant"}
# The application writes these in the user's name: <environment_context>, <skill> and so on.
_ADDED = re.compile(r"\s*(# AGENTS\.md instructions.*|<(skill|[a-z]+_\w+)\b.*</\2>|</?image\b[^>]*>)\s*", re.DOTALL)


class _Part(BaseModel):
    text: str | None = None


class _Item(BaseModel):
    type: str = ""
    id: str | None = None
    forked_from_id: str | None = None
    source: object = None
    role: str = ""
    content: object = None
    message: object = None
    num_turns: int = 0


class _Line(BaseModel):
    timestamp: chats.Time = None
    type: str
    payload: _Item


class _Message(BaseModel):
    content: list[_Part]


def rows(records: Iterator[Record], _: Columns, store: Store) -> Iterator[Record]:
    """A message is logged as it was shown and again as it was sent to the model. Some versions log only the second."""
    state = store.reader_state()
    logs = groupby(records, lambda record: record.member)
    for row in chats.in_time_order((row for _, log in logs for row in _messages(log, state)), store):
        session, source = row.fields["session"], row.fields["source"]
        if not row.fields["shown"] and state.get(chats.digest("shown", session, source)):
            row.file.repairs["messages logged twice, read once"] += 1
        elif state.get(chats.digest("undone", session, row.fields["turn"])):
            row.file.repairs[chats.ABANDONED] += 1
        else:
            yield row


def _messages(log: Iterator[Record], state: ReaderState) -> Iterator[Record]:
    meta, session, began = _Item(), "", None
    turn, turns, is_copying = 0, list[int](), False
    for record in log:
        repairs, line = record.file.repairs, _line(record)
        item = line.payload
        if line.type == "session_meta":
            # A fork begins with a copy of its parent's log.
            if not (is_copying and state.get(chats.digest("session", item.id))):
                meta, session, began = item, item.id or record.place, line.timestamp
                is_copying = bool(meta.forked_from_id)
                state.put(chats.digest("session", session), True)
            continue
        if item.type == "thread_rolled_back":
            for _ in range(min(item.num_turns, len(turns))):
                state.put(chats.digest("undone", session, turns.pop()), True)
        shown = line.type == "event_msg" and item.type in _SHOWN
        source = _SHOWN[item.type] if shown else item.role
        if not (text := _text(line, record, shown=shown)):
            continue
        if isinstance(meta.source, dict) and "subagent" in meta.source:
            repairs[chats.SUBAGENTS] += 1
            continue
        state.put(chats.digest(session, text), True)
        if is_copying := is_copying and bool(state.get(chats.digest(meta.forked_from_id, text))):
            repairs["entries copied into a resumed session, dropped"] += 1
            continue
        if shown:
            state.put(chats.digest("shown", session, source), True)
        if source == "user" and (shown or not state.get(chats.digest("shown", session, source))):
            turns.append(turn := turn + 1)
        yield chats.row(record, text, source, session, line.timestamp or began, shown=shown, turn=turn)
        began = None


def _line(record: Record) -> _Line:
    fields = record.fields
    if "payload" not in fields:
        # Early versions logged bare items, under a first line with the session's id and time.
        kind = "response_item" if "type" in fields else "session_meta" if "id" in fields else "state"
        fields = {"type": kind, "timestamp": fields.get("timestamp"), "payload": fields}
    return Record(record.file, record.place, fields).validate(_Line)


def _text(line: _Line, record: Record, *, shown: bool) -> str:
    item, repairs = line.payload, record.file.repairs
    if line.type == "response_item" and item.type == "message":
        parts = [part.text for part in Record(record.file, record.place, dict(item)).validate(_Message).content]
        repairs[chats.FILES] += parts.count(None)
    elif shown:
        parts = [chats.text_of(item.message, record)]
    else:
        repairs[_kind(line)] += 1
        return ""
    written = [part for part in parts if part and part.strip()]
    is_reply = item.role == "assistant" or item.type == "agent_message"
    said = [part for part in written if is_reply or ((shown or item.role == "user") and not _ADDED.fullmatch(part))]
    repairs[chats.INSTRUCTIONS] += said != written
    repairs[chats.EMPTY_MESSAGES] += not written
    return "\n".join(said)


def _kind(line: _Line) -> str:
    kind = line.payload.type or line.type
    if line.type == "response_item":
        for end, dropped in ("reasoning", chats.REASONING), ("_call", chats.TOOL_CALLS), ("output", chats.TOOL_RESULTS):
            if kind.endswith(end):
                return dropped
    return f"entries of the type {quoted(kind)}, dropped"


def _recognises(first: Mapping[str, object]) -> bool:
    is_early = {"id", "timestamp", "instructions"} <= first.keys() <= {"id", "timestamp", "instructions", "git"}
    return is_early or ("payload" in first and first.get("type") in ("session_meta", "response_item", "event_msg"))


FORMAT = ChatFormat("codex", _recognises, rows)
