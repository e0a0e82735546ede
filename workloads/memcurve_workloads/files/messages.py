"""OpenAI-style message lists as rows of events: each user is an agent, and each conversation a session."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, compress
from typing import NamedTuple

from memcurve_workloads.files.chats import (
    EMPTY_MESSAGES,
    REASONING,
    REPEATED,
    after_thinking,
    call_text,
    digest,
    has_key,
    source_of,
    text_of,
)
from memcurve_workloads.files.columns import Columns, as_label
from memcurve_workloads.files.formats import ChatFormat
from memcurve_workloads.files.records import Record
from memcurve_workloads.files.store import ReaderState, Store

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
Said = tuple[str, str]
"""A message's source and text."""
_LONGEST_WINDOW = 200
_MOST_ALIKE = 20


class _Message(NamedTuple):
    record: Record
    source: str
    text: str


def rows(records: Iterable[Record], columns: Columns, store: Store) -> Iterator[Record]:
    log = _Log(columns, store.reader_state())
    item = None
    for number, record in enumerate(records, 1):
        item = Record(record.file, record.place, _lowered(record.fields))
        yield from log.conversation(item, number) if "messages" in item.fields else log.lone_message(item)
    if item and (unseen := columns.renamed.keys() - log.used_keys.keys()):
        raise columns.absent(min(unseen), item)


class _Log:
    def __init__(self, columns: Columns, state: ReaderState) -> None:
        self._keys = KEYS | {column: (name.lower(),) for column, name in columns.renamed.items()}
        self.used_keys: dict[str, str] = {}
        self._requests = _Requests(state)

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
        item.file.repairs[REPEATED] += new.count(False)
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
    spoken = "" if message.fields.get("channel") == "analysis" else after_thinking(text)
    message.file.repairs[REASONING] += spoken != text
    return spoken


def _row(message: _Message, agent: str, session: str, time: str) -> Record:
    fields = {"text": message.text, "source": message.source, "agent": agent, "session": session, "time": time}
    return Record(message.record.file, message.record.place, fields)


class _Requests:
    """A log of requests repeats the conversation so far in each. This tells the repeats from what is new."""

    def __init__(self, state: ReaderState) -> None:
        self._state = state

    def add(self, agent: str, named: str, fresh: str, messages: Sequence[Said]) -> tuple[str, list[bool]]:
        """Returns the session, and whether each message is new. `named` is the log's own name for the session."""
        # An application may write its system prompt afresh for each request, so that is no part of the match.
        turns = [message for message in messages if message[0] != "system"]
        marks = [digest(turn).hex() for turn in turns]
        latest, *openings = accumulate(marks, digest, initial=digest(agent, named))
        first_asked = next((at for at, (source, _) in enumerate(turns) if source == "user"), len(turns))

        session, repeated = self._whole_earlier_request(openings, first_asked, is_named=bool(named))
        if before := self._state.get(latest):
            overlap = _overlap(before["marks"], marks, least=max(first_asked + 1, 1 if named else 2))
            if overlap > repeated:
                session, repeated = before["session"], overlap
        session = session or named or fresh
        self._state.put(latest, {"session": session, "marks": marks[-_LONGEST_WINDOW:]})
        if openings:
            alike = self._state.get(openings[-1]) or {"sessions": []}
            sessions = [*alike["sessions"], session][-_MOST_ALIKE:]
            self._state.put(openings[-1], {"sessions": sessions, "continues": repeated > 0})

        new, turn = [], 0
        for message in messages:
            if message[0] == "system":
                key = digest(agent, session, message)
                new.append(not (repeated and self._state.get(key)))
                self._state.put(key, True)
            else:
                new.append(turn >= repeated)
                turn += 1
        return session, new

    def _whole_earlier_request(self, openings: Sequence[bytes], first_asked: int, *, is_named: bool) -> tuple[str, int]:
        """The session and the length of the longest that this one begins with."""
        for length in range(len(openings), first_asked, -1):
            earlier = self._state.get(openings[length - 1])
            # Two short chats may be alike. Only a request that itself went on from another is being sent again.
            if earlier and earlier["sessions"] and (length < len(openings) or earlier["continues"]):
                if not is_named and not earlier["continues"]:
                    # Many chats open with the same greeting, so one that ends there is continued only once.
                    self._state.put(openings[length - 1], earlier | {"sessions": earlier["sessions"][:-1]})
                return earlier["sessions"][-1], length
        return "", 0


def _overlap(before: Sequence[str], marks: Sequence[str], least: int) -> int:
    """An application that sends only the last few messages begins each request with the end of the one before."""
    lengths = range(min(len(before), len(marks) - 1), least - 1, -1)
    return next((length for length in lengths if before[-length:] == marks[:length]), 0)


FORMAT = ChatFormat("messages", has_key("messages", "role"), rows, columns=KEYS, is_general=True)
