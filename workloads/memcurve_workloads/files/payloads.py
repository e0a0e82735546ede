"""The messages in what a trace recorded of a model's input or output, in the shape of any usual SDK."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from memcurve_workloads.files import chats
from memcurve_workloads.files.records import SURROGATE

_SYSTEM_KEYS = ("system", "system_instruction", "instructions")
# Where requests and replies keep their messages, the likeliest first.
_SDK_KEYS = ("messages", "contents", "generations", "choices", "candidates", "message", "output", "input", "prompts")
_INNER_KEYS = (
    *_SDK_KEYS,
    *("prompt", "question", "query", "answer", "response", "completion", "result", "args", "content", "text"),
)
_ALTERNATIVES = ("generations", "choices", "candidates")
_CLASS = re.compile(r"message(chunk)?$")
_FLATTENED = re.compile(r"(?:\A|\n)(system|developer|user|human|assistant|ai|tool): ", re.IGNORECASE)
# A message that was logged as Python prints it.
_PRINTED = re.compile(r"""role='(\w+)' content=(None|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+") """)
_OF_MESSAGES = re.compile(r'\s*[\[{].{0,200}?"(role|messages|parts|choices|lc)"\s*:', re.DOTALL)
_KINDS = (
    (re.compile("reasoning|thinking|thought$"), chats.REASONING),
    (re.compile("(tool|function|call).*(result|response|output)"), chats.TOOL_RESULTS),
    (re.compile("tool.?(use|call|name)|function|_call$"), chats.TOOL_CALLS),
)
_CUT_SHORT = "inputs and outputs whose JSON was cut short, dropped"
_UNKNOWN = "inputs in no shape that holds messages, dropped"


class Message(NamedTuple):
    source: str
    text: str
    """Of a user or an assistant. A system prompt has it too, to be told from others."""
    dropped: list[str]


def decoded(value: object) -> object:
    """Traces often hold JSON as a string."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "[", '"'):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def messages_in(payload: object, source: str, *, is_model: bool) -> list[Message]:
    """`source` is that of whatever names no role."""
    value = decoded(payload)
    is_reply = is_model and source == "assistant" and isinstance(payload, str)
    if is_reply and isinstance(value, dict) and not value.keys() & {*_SDK_KEYS, "role", "content", "text", "lc"}:
        # The model replied in JSON, which later calls repeat as it was written.
        value = payload
    return list(_messages(value, source))


def _messages(value: object, source: str) -> Iterator[Message]:
    if isinstance(value, str) and _OF_MESSAGES.match(value) and decoded(value) is value:
        # Tracers limit the length of a value. Taken for text, it would store the system prompt.
        yield Message("tool", "", [_CUT_SHORT])
    elif isinstance(value, str) and (printed := _PRINTED.match(value)):
        with suppress(ValueError, SyntaxError):
            yield _message(printed[1], {"content": ast.literal_eval(printed[2])})
    elif isinstance(value, str):
        _, *turns = _FLATTENED.split(value) if source == "user" and _FLATTENED.match(value) else ["", source, value]
        for role, text in zip(turns[::2], turns[1::2], strict=True):
            yield _message(role, {"content": None if text.strip() == "None" else text})
    elif isinstance(value, list):
        if len(value) == 2 and isinstance(value[0], str) and value[0] in chats.SOURCES:
            yield _message(value[0], {"content": value[1]})
        else:
            yield from (message for item in value for message in _messages(item, source))
    elif isinstance(value, dict):
        yield from _in_object(value, source)


def _in_object(fields: Mapping[str, object], source: str) -> Iterator[Message]:
    kind, path = str(fields.get("type") or ""), fields.get("id")
    if "lc" in fields and isinstance(path, list) and path:
        kind = str(path[-1])
    role = fields.get("role") or (named if (named := _CLASS.sub("", kind.lower())) in chats.SOURCES else None)
    if role:
        # LangChain wraps a message's fields.
        inner = fields.get("kwargs") or fields.get("data")
        yield _message(str(role), inner if isinstance(inner, dict) else fields)
    elif dropped := _dropped(kind or ("tool_call" if "toolName" in fields else "")):
        yield Message("tool", "", [dropped])
    elif key := next((key for key in _INNER_KEYS if fields.get(key)), None):
        if source == "user":
            yield from (_message("system", {"content": fields[key]}) for key in _SYSTEM_KEYS if fields.get(key))
        value = fields[key]
        found = list(_messages(value[0] if key in _ALTERNATIVES and isinstance(value, list) else value, source))
        # A graph's output is its whole state, of which the last message is the reply.
        yield from found[-1:] if source == "assistant" and key == "messages" else found
    elif source == "assistant" and fields and not fields.keys() & set(_INNER_KEYS):
        # A structured reply.
        yield _message(source, {"content": json.dumps(fields, ensure_ascii=False, default=str)})
    elif fields and source == "user":
        yield Message("tool", "", [_UNKNOWN])


def _message(role: str, fields: Mapping[str, object]) -> Message:
    # LangChain may name a tool's message after the tool.
    source = chats.SOURCES.get(role.lower(), "tool")
    if source == "tool":
        return Message(source, "", [chats.TOOL_RESULTS])
    dropped: list[str] = []
    content = fields.get("content") or fields.get("parts") or fields.get("text")
    if isinstance(parts := decoded(content), list) and parts and all(map(_is_part, parts)):
        content = parts
    text = "\n".join(_words(content, dropped))
    text = SURROGATE.sub("\ufffd", text).strip()
    if source == "system":
        return Message(source, text, [chats.INSTRUCTIONS])
    extra = fields.get("additional_kwargs")
    calls = fields.get("tool_calls") or (extra.get("tool_calls") if isinstance(extra, dict) else None)
    if calls and chats.TOOL_CALLS not in dropped:
        dropped += [chats.TOOL_CALLS] * (len(calls) if isinstance(calls, list) else 1)
    spoken = chats.after_thinking(text) if source == "assistant" else text
    dropped += [chats.REASONING] * (spoken != text or bool(fields.get("reasoning_content")))
    return Message(source, spoken, dropped or [chats.EMPTY_MESSAGES] * (not spoken))


def _words(content: object, dropped: list[str]) -> Iterator[str]:
    if isinstance(content, list):
        yield from (words for part in content for words in _words(part, dropped))
    elif isinstance(content, dict):
        if kind := _dropped_part(content):
            dropped.append(kind)
        elif "text" in content or content.get("type") == "text":
            yield from _words(content.get("text") or _as_text(content.get("content")), dropped)
        else:
            dropped.append(chats.FILES)
    elif content is not None and str(content).strip():
        yield str(content)


def _as_text(value: object) -> object:
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict) else value


def _is_part(part: object) -> bool:
    """An attribute of a span cannot nest, so its list of parts is written as JSON."""
    return isinstance(part, dict) and bool(
        (len(part) == 1 or "type" in part) and (_dropped_part(part) or "text" in part)
    )


def _dropped_part(part: Mapping[str, object]) -> str | None:
    # Gemini and Bedrock name a part's type by its key.
    kinds = [part["type"]] if "type" in part else [key for key, value in part.items() if value]
    return next(filter(None, (_dropped(str(kind)) for kind in kinds)), None)


def _dropped(kind: str) -> str | None:
    return next((dropped for pattern, dropped in _KINDS if pattern.search(kind.lower())), None)
