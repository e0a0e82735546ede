"""Asks each rule in turn, and falls back on filling whatever shape the request demands."""

import json
import math
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memcurve_models.chat.backend import ChatFailed, ChatRequest, Sending, too_long, tool_call
from memcurve_models.chat.settings import SCRIPTED, ChatSettings
from memcurve_models.chat.wire import ChatDescription, ChatReply
from memcurve_models.embedder import identity_of
from memcurve_models.scripted.rules import RULES, Answer, Call, Prompt, Turn

_TOKEN = re.compile(r"\w+|[^\w\s]")
_ECHO_CHARACTERS = 300
_FORMATS = {
    "date-time": "2000-01-01T00:00:00Z",
    "date": "2000-01-01",
    "time": "00:00:00Z",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "email": "someone@example.com",
    "uri": "https://example.com/",
}
_DEEPEST = 8


def count_tokens(text: str) -> int:
    """One for each word and each mark."""
    return len(_TOKEN.findall(text))


class ScriptedModel:
    def __init__(self, settings: ChatSettings) -> None:
        self.description = ChatDescription(
            name=SCRIPTED,
            identity=identity_of(*(file.read_text() for file in sorted(Path(__file__).parent.rglob("*.py")))),
            backend="scripted",
            device="cpu",
            window=settings.window,
            tokenizer="words and marks",
        )

    def complete(self, request: ChatRequest, sending: Sending) -> ChatReply:
        started, prompt = time.perf_counter(), _prompt(request)
        shapes = [json.dumps(shape) for shape in (prompt.schema, prompt.tools) if shape]
        prompt_tokens, limit = sum(map(count_tokens, (prompt.text, *shapes))), request.reply_limit
        if (window := self.description.window) and prompt_tokens + (limit or 1) > window:
            raise too_long(prompt_tokens, limit or 1, window)
        sending()
        answer, text, calls, finish = self._answer(prompt), None, [], "stop"
        if isinstance(answer, str | Mapping):
            text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
            if limit and len(tokens := list(_TOKEN.finditer(text))) > limit:
                text, finish = text[: tokens[limit - 1].end()], "length"
        else:
            stem, finish = identity_of(prompt.text, len(prompt.turns))[:16], "tool_calls"
            made = [answer] if isinstance(answer, Call) else answer
            calls = [tool_call(f"call_{stem}_{place}", one.name, one.arguments) for place, one in enumerate(made)]
        return ChatReply(
            text=text,
            tool_calls=calls,
            finish_reason=finish,
            prompt_tokens=prompt_tokens,
            completion_tokens=count_tokens(text or " ".join(" ".join(call["function"].values()) for call in calls)),
            seconds=time.perf_counter() - started,
        )

    def close(self) -> None:
        """It holds nothing."""

    def _answer(self, prompt: Prompt) -> Answer:
        for rule in RULES:
            try:
                if (answer := rule(prompt)) is not None:
                    return answer
            except Exception as error:
                raise ChatFailed("outage", f"The scripted model's rule {rule.__name__} failed: {error!r}") from error
        return _fallback(prompt)


def _prompt(request: ChatRequest) -> Prompt:
    turns = [
        Turn(one.role.replace("developer", "system"), one.text, [call.function.name for call in one.tool_calls or []])
        for one in request.messages
    ]
    return Prompt(
        turns=turns,
        wants_json=request.wants_json,
        schema=request.reply_schema,
        tools={function.name: function.parameters or {} for function in request.callable},
        must_call=request.must_call,
    )


def _fallback(prompt: Prompt) -> Answer:
    """Echoes the end of the last user turn. A tool that is only offered is not called."""
    echo = " ".join((prompt.user or prompt.text).split())[-_ECHO_CHARACTERS:].strip()
    if prompt.must_call:
        name, schema = next(iter(prompt.tools.items()))
        return Call(name, fill(schema, echo))
    if prompt.wants_json:
        return json.dumps(fill(prompt.schema or {}, echo), ensure_ascii=False)
    return echo


def fill(schema: Mapping[str, Any], text: str) -> Any:
    """Strings are the text, lists have one item, choices are the first, and what may be left out or null is.

    A `pattern` is not looked at.
    """
    return _value(schema, schema, text, 0)


def _value(schema: Any, root: Mapping[str, Any], text: str, depth: int) -> Any:
    if not isinstance(schema, Mapping):
        return text
    if depth > 8 * _DEEPEST:
        return None
    if "$ref" in schema:
        return _value(_referred(schema["$ref"], root), root, text, depth + 1)
    if "const" in schema:
        return schema["const"]
    if schema.get("enum"):
        return schema["enum"][0]
    if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return None if {"type": "null"} in options else _value(options[0], root, text, depth + 1)
    return _of_type(schema, root, text, depth)


def _of_type(schema: Mapping[str, Any], root: Mapping[str, Any], text: str, depth: int) -> Any:
    kinds = schema.get("type") or ("object" if "properties" in schema or schema is root else "string")
    match kinds if isinstance(kinds, str) else "null" if "null" in kinds else kinds[0]:
        case "object":
            properties = schema.get("properties", {})
            # Where nothing is required, an empty object would fit and say nothing.
            wanted = schema.get("required") or (properties if depth < _DEEPEST else ())
            return {name: _value(properties.get(name), root, text, depth + 1) for name in wanted}
        case "array":
            if "prefixItems" in schema:
                return [_value(item, root, text, depth + 1) for item in schema["prefixItems"]]
            count = min(max(schema.get("minItems", 0), int(depth < _DEEPEST)), schema.get("maxItems", 1000))
            return [_value(schema.get("items"), root, text, depth + 1) for _ in range(count)]
        case "string":
            whole = _FORMATS.get(schema.get("format", "")) or text.ljust(schema.get("minLength", 0), ".")
            return whole[: schema.get("maxLength")]
        case "integer" | "number" as kind:
            return _number(schema, whole=kind == "integer")
        case "boolean":
            return False
    return None


def _number(schema: Mapping[str, Any], *, whole: bool) -> float:
    """The one nearest to 0."""
    low = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf))
    high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
    step = 1 if whole else min(1, (high - low) / 2)
    low += step if low == schema.get("exclusiveMinimum") else 0
    high -= step if high == schema.get("exclusiveMaximum") else 0
    nearest: float = min(max(0, low), high)
    return (math.ceil(nearest) if nearest > 0 else math.floor(nearest)) if whole else nearest


def _referred(reference: str, root: Mapping[str, Any]) -> Any:
    found: Any = root
    for step in reference.split("/")[1:]:
        found = found.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(found, Mapping) else None
    return found
