"""What the formats of chats share: a message's text, and an export's conversations as rows of events."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

from memcurve_contract.wire import Source
from memcurve_workloads.files.formats import ChatFormat
from memcurve_workloads.files.records import RESTORE, Record, quoted
from memcurve_workloads.files.store import Store
from memcurve_workloads.files.times import rfc3339

EMPTY_MESSAGES = "messages with no text, dropped"
REASONING = "passages of a model's reasoning, dropped"
SOURCES: dict[str, Source] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "gpt": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}
SPEAKERS: dict[str, Source] = {
    **SOURCES,
    **dict.fromkeys(("customer", "client", "visitor", "guest", "caller", "end-user", "end_user", "prompter"), "user"),
    **dict.fromkeys(("agent", "bot", "chatbot", "llm", "chatgpt", "claude", "support", "operator"), "assistant"),
    "web": "web",
}
"""With the words that people use in their own logs."""
_REASONING_TYPES = ("reasoning", "reasoning_text", "thinking", "redacted_thinking")
_CALL_TYPES = ("function_call", "tool_use", "tool_call")
Time = str | int | Decimal | None
ABANDONED = "messages on abandoned branches, dropped"
REPEATED = "messages repeated from an earlier request, dropped"
TOOL_CALLS = "tool calls, dropped"
TOOL_RESULTS = "tool results, dropped"
INSTRUCTIONS = "system prompts and other text that the application added, dropped"
FILES = "images and other files, dropped"
NOTICES = "notices of the application, dropped"
SUBAGENTS = "messages of subagents, dropped"
# Where the chat template opens the block, the reply has only its end, on a line of its own.
_THINKING = re.compile(r"\s*<(think|thinking)>.*?(</\1>\s*|\Z)|(?!.*<think>).*?^</think>$\s*", re.DOTALL | re.MULTILINE)


def source_of(role: object, message: Record) -> Source:
    if isinstance(role, str) and (source := SPEAKERS.get(role.strip().lower())):
        return source
    found = "has no role" if role is None else f"has the unknown role {quoted(role)}"
    raise message.error(f"the message {found}. Give it one of user, assistant, system, developer, tool.")


def text_of(content: object, message: Record) -> str:
    """One line or more for each part that has words."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(text for part in content if (text := text_of(part, message)).strip())
    if not isinstance(content, dict):
        return _as_json(content)
    kind = content.get("type") or content.get("content_type")
    if kind is None and "text" not in content:
        # Such as a tool's result that was logged unencoded.
        return _as_json(content)
    if kind in _REASONING_TYPES or content.get("thought") is True:
        message.file.repairs[REASONING] += 1
        return ""
    if kind in _CALL_TYPES:
        return call_text(content, message)
    for key in ("text", "refusal", "content", "value"):
        if key in content:
            return text_of(content[key], message)
    message.file.repairs["parts that are not text (images, sound, files), dropped"] += 1
    return ""


def call_text(call: object, message: Record) -> str:
    """As in weather({"city": "Faro"})."""
    if isinstance(call, dict):
        call = call.get("function") or call.get("custom") or call
    if not isinstance(call, dict) or not isinstance(call.get("name"), str):
        raise message.error('a tool call has no name. Write it as {"function": {"name": …, "arguments": …}}.')
    arguments = next((call[key] for key in ("arguments", "input", "args") if call.get(key) is not None), "")
    message.file.repairs["tool calls written as name(arguments)"] += 1
    return f"{call['name']}({arguments if isinstance(arguments, str) else _as_json(arguments)})"


def _as_json(value: object) -> str:
    # The parser gives fractions as Decimal.
    return json.dumps(value, ensure_ascii=False, default=float)


def after_thinking(reply: str) -> str:
    return reply[thinking.end() :] if (thinking := _THINKING.match(reply)) else reply


def digest(*parts: object) -> bytes:
    """A key for a reader's state."""
    return blake2b(repr(parts).encode(), digest_size=16).digest()


def row(record: Record, text: str, source: str, session: str, time: Time, **more: object) -> Record:
    """A message of one person's export, which is one history."""
    fields = {"text": text, "source": source, "agent": "user", "session": session, "time": time_of(time, record)}
    return Record(record.file, record.place, fields | more)


def in_time_order(rows: Iterable[Record], store: Store, *, within_sessions: bool = False) -> Iterator[Record]:
    """Sessions interleave as they did. Each keeps the order of its file, unless `within_sessions`."""
    rows = iter(rows)
    if not (first := next(rows, None)):
        return

    def keyed() -> Iterator[tuple[float, str]]:
        session, latest = None, 0.0
        for one in chain([first], rows):
            if time := one.fields["time"]:
                moment = one.time(str(time)).timestamp()
                latest = moment if within_sessions or one.fields["session"] != session else max(latest, moment)
                session = one.fields["session"]
            yield latest, json.dumps([one.place, one.fields])

    for body in store.sorted(keyed()):
        yield Record(first.file, *json.loads(body))


class Conversation(NamedTuple):
    messages: list[dict[str, str]]
    """The text, source and time of each."""
    created: str
    agent: str = "user"


def has_key(*keys: str) -> Callable[[Mapping[str, object]], bool]:
    """A text column makes it a user's events, whatever else it has."""
    return lambda first: "text" not in first and any(key in first for key in keys)


def first_in(fields: Mapping[str, object], key: str) -> Mapping[str, object]:
    """The object that opens the list under this key, or an empty one."""
    listed = fields.get(key)
    return listed[0] if isinstance(listed, list) and listed and isinstance(listed[0], dict) else {}


def export_format(name: str, key: str, read: Callable[[Record], Conversation]) -> ChatFormat:
    """That of an application's export, in which each item is a conversation and has this key."""
    return ChatFormat(name, has_key(key), lambda records, _, store: _rows(records, read, store))


def _rows(records: Iterator[Record], read: Callable[[Record], Conversation], store: Store) -> Iterator[Record]:
    """Conversations are sessions, in the order they began."""
    first = next(records)
    for number, body in enumerate(store.sorted(_by_start(chain([first], records), read)), 1):
        place, agent, messages = json.loads(body)
        for fields in messages:
            yield Record(first.file, place, fields | {"agent": agent, "session": number})


def _by_start(records: Iterable[Record], read: Callable[[Record], Conversation]) -> Iterator[tuple[float, str]]:
    start = 0.0
    for record in records:
        messages, created, agent = read(record)
        if not messages:
            record.file.repairs["conversations with no text, dropped"] += 1
            continue
        began = created or next((message["time"] for message in messages if message["time"]), "")
        if began:
            start = record.time(began).timestamp()
            messages[0]["time"] = messages[0]["time"] or began
        else:
            record.file.repairs["conversations with no time, put after the one before"] += 1
        yield start, json.dumps([record.place, agent, messages])


def branch(parents: Mapping[str, str | None], leaf: str | None, record: Record) -> list[str]:
    """From the first message to the leaf. Editing a prompt or asking again leaves earlier ones on another branch."""
    path: dict[str, None] = {}
    while leaf is not None and leaf in parents:
        if leaf in path:
            raise record.error(f"node {quoted(leaf)} is its own ancestor. {RESTORE}")
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))


def newest_leaf(parents: Mapping[str, str | None], times: Mapping[str, Time], record: Record) -> str:
    def written(key: str) -> float:
        return record.time(str(times[key])).timestamp() if times.get(key) else 0

    inner = set(parents.values())
    return max([key for key in reversed(list(parents)) if key not in inner] or parents, key=written)


def time_of(written: Time, record: Record) -> str:
    return rfc3339(record.time(str(written))) if written else ""
