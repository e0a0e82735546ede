"""The text of a chat message, which may have several parts and call tools."""

import json

from memcurve_contract.wire import Source
from memcurve_workloads.files.records import Record, quoted

EMPTY_MESSAGES = "messages with no text, dropped"
REASONING = "passages of a model's reasoning, dropped"
_SOURCES: dict[str, Source] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}
_REASONING_TYPES = ("reasoning", "reasoning_text", "thinking", "redacted_thinking")
_CALL_TYPES = ("function_call", "tool_use", "tool_call")


def source_of(role: object, message: Record) -> Source:
    if isinstance(role, str) and (source := _SOURCES.get(role.strip().lower())):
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
