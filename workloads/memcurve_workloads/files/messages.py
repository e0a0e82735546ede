"""OpenAI-style message lists as rows of events: each user is an agent, and each conversation a session."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress
from typing import NamedTuple

from memcurve_workloads.files.columns import Columns
from memcurve_workloads.files.message_text import EMPTY_MESSAGES, REASONING, call_text, source_of, text_of
from memcurve_workloads.files.own_rows import as_label
from memcurve_workloads.files.records import Record
from memcurve_workloads.files.request_logs import Requests
from memcurve_workloads.files.store import Notes

KEYS = {
    "agent": ("user_id", "userid", "user", "agent_id", "agent"),
    "session": ("conversation_id", "conversationid", "session_id", "sessionid", "thread_id", "chat_id", "session"),
    "time": ("time", "timestamp", "created_at", "createdat", "create_time", "created"),
}
"""What logs call each column, the likeliest first."""
# The Responses API lists these among its messages, with no role.
_ROLES_BY_TYPE = {"function_call": "assistant", "reasoning": "assistant", "function_call_output": "tool"}
# Where logs of requests keep a prompt or a reply.
_OUTSIDE_KEYS = ("system", "response", "choices", "completion")
_REASONING_KEYS = ("reasoning_content", "reasoning", "reasoning_details", "thinking")
# Where the chat template opens the block, the reply has only its end, on a line of its own.
_THINKING = re.compile(r"\s*<(think|thinking)>.*?(</\1>\s*|\Z)|(?!.*<think>).*?^</think>$\s*", re.DOTALL | re.MULTILINE)


class _Message(NamedTuple):
    record: Record
    source: str
    text: str


def rows(records: Iterable[Record], columns: Columns, notes: Notes) -> Iterator[Record]:
    log = _Log(columns, notes)
    item = None
    for number, record in enumerate(records, 1):
        item = Record(record.file, record.place, _lowered(record.fields))
        yield from log.conversation(item, number) if "messages" in item.fields else log.lone_message(item)
    if item and (unseen := columns.renamed.keys() - log.used_keys.keys()):
        raise columns.absent(min(unseen), item)


class _Log:
    def __init__(self, columns: Columns, notes: Notes) -> None:
        self._keys = KEYS | {column: (name.lower(),) for column, name in columns.renamed.items()}
        self.used_keys: dict[str, str] = {}
        self._requests = Requests(notes)

    def lone_message(self, item: Record) -> Iterator[Record]:
        labels = {column: self._label(item, column) for column in KEYS}
        for message in _with_text([item]):
            yield _row(message, **labels)

    def conversation(self, item: Record, number: int) -> Iterator[Record]:
        owner, named_session, start = (self._label(item, column) for column in KEYS)
        for key in filter(item.fields.get, _OUTSIDE_KEYS):
            item.file.repairs[f'values of "{key}" beside "messages", ignored'] += 1
        messages = _with_text(_messages_in(item))
        if not messages:
            item.file.repairs["conversations with no text, dropped"] += 1
            return
        speakers = [owner or self._label(message.record, "agent") for message in messages]
        agent = next(filter(None, speakers), "")
        said = [(message.source, message.text) for message in messages]
        session, new = self._requests.add(agent, named_session, f"conversation {number}", said)
        item.file.repairs["messages repeated from an earlier request, dropped"] += new.count(False)
        for message, speaker in compress(zip(messages, speakers, strict=True), new):
            # A reply belongs to whoever spoke last.
            agent = speaker or agent
            time = self._label(message.record, "time") or start
            yield _row(message, agent, self._label(message.record, "session") or session, time)
            start = ""

    def _label(self, record: Record, column: str) -> str:
        given = record.fields.get("metadata")
        metadata = _lowered(given) if isinstance(given, dict) else {}
        for key in self._keys[column]:
            value = record.fields.get(key)
            if value is None:
                value = metadata.get(key)
            if isinstance(value, dict):
                value = value.get("id", value)
            if value is not None and (label := as_label(value, record, key)):
                self.used_keys[column] = key
                if column == "agent":
                    # Once "user_id" names users, an "agent" that names the assistant must not make a history.
                    self._keys[column] = (key,)
                return label
        return ""


def _lowered(fields: Mapping[str, object]) -> dict[str, object]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _messages_in(conversation: Record) -> Iterator[Record]:
    listed = conversation.fields["messages"]
    if not isinstance(listed, list):
        raise conversation.error('"messages" is not a list. Write it as [{"role": "user", "content": "…"}, …].')
    for number, fields in enumerate(listed, 1):
        place = f"{conversation.place}, message {number}"
        if not isinstance(fields, dict):
            raise conversation.file.error('this is not an object. Write it as {"role": "user", "content": "…"}.', place)
        yield Record(conversation.file, place, _lowered(fields))


def _with_text(records: Iterable[Record]) -> list[_Message]:
    messages = []
    for record in records:
        fields = record.fields
        source = source_of(fields.get("role") or _ROLES_BY_TYPE.get(str(fields.get("type"))), record)
        text = _text(record)
        if source == "assistant":
            text = _without_reasoning(text, record)
        if text.strip():
            messages.append(_Message(record, source, text))
        else:
            record.file.repairs[EMPTY_MESSAGES] += 1
    return messages


def _text(message: Record) -> str:
    fields = message.fields
    if fields.get("type") in ("function_call", "reasoning"):
        return text_of(fields, message)
    if any(map(fields.get, _REASONING_KEYS)):
        message.file.repairs[REASONING] += 1
    content = [fields[key] for key in ("content", "parts", "text", "output", "refusal") if fields.get(key) is not None]
    calls = fields.get("tool_calls") or fields.get("function_call") or []
    written = [call_text(call, message) for call in (calls if isinstance(calls, list) else [calls])]
    return text_of(content[:1] + written, message)


def _without_reasoning(text: str, message: Record) -> str:
    if message.fields.get("channel") == "analysis":
        spoken = ""
    else:
        spoken = text[thinking.end() :] if (thinking := _THINKING.match(text)) else text
    message.file.repairs[REASONING] += spoken != text
    return spoken


def _row(message: _Message, agent: str, session: str, time: str) -> Record:
    fields = {"text": message.text, "source": message.source, "agent": agent, "session": session, "time": time}
    return Record(message.record.file, message.record.place, fields)
