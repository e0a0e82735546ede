"""A model behind Anthropic's Messages API."""

import json
import re
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, NonNegativeInt, ValidationError

from memcurve_models.chat.backend import ChatFailed, ChatRequest, Message, Sending, tool_call
from memcurve_models.chat.remote.server import RefusedError, RemoteModel, Server
from memcurve_models.chat.settings import ChatSettings
from memcurve_models.chat.wire import ChatReply

_VERSION = "2023-06-01"
_REPLY_LIMIT = 4096
_FINISH = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "tool_use": "tool_calls",
    "refusal": "content_filter",
}
_TOOLS_ASKED_FOR = "an instruction for a forced tool_choice"
_FENCED = re.compile(r"\s*```(?:json)?\s*(.*?)\s*```\s*", re.DOTALL)
_KEPT = ("type", "$ref", "enum", "const", "title", "description", "required")
_CHOICES = {"anyOf": "anyOf", "oneOf": "anyOf", "allOf": "allOf"}


class _Usage(BaseModel):
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cache_creation_input_tokens: NonNegativeInt | None = None
    cache_read_input_tokens: NonNegativeInt | None = None


class _Block(BaseModel):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage
    model: str | None = None


class AnthropicModel(RemoteModel):
    def __init__(self, settings: ChatSettings, url: str, key: str | None) -> None:
        headers = {"anthropic-version": _VERSION} | ({"x-api-key": key} if key else {})
        super().__init__(settings, Server(url, key, headers))

    def _stated_window(self) -> object:
        model = self._server.look_up(f"/models/{quote(self._settings.name, safe='')}")
        return model.get("max_input_tokens") if isinstance(model, dict) else None

    def _ask(self, request: ChatRequest, sending: Sending) -> ChatReply:
        forcing = request.must_call and _TOOLS_ASKED_FOR not in self.description.adapted
        body = {"model": self._settings.name, **messages_request(request if forcing else _unforced(request))}
        planned = self._as_planned(body)
        if "output_config" in body and isinstance(planned.get("output_config"), dict):
            planned["output_config"] = body["output_config"] | planned["output_config"]
        try:
            answer = self._server.post("/messages", planned, sending)
        except RefusedError as error:
            if not (forcing and "tool_choice" in error.body):
                raise
            self._adapt(_TOOLS_ASKED_FOR)
            return self._ask(request, sending)
        try:
            message = _Message.model_validate_json(answer.content)
        except ValidationError:
            raise self._unreadable("Anthropic") from None
        text, usage = "".join(block.text for block in message.content if block.type == "text"), message.usage
        if request.wants_json and (fenced := _FENCED.fullmatch(text)):
            text = fenced[1]
        calls = [tool_call(block.id, block.name, block.input) for block in message.content if block.type == "tool_use"]
        cached = usage.cache_read_input_tokens or 0
        reply = ChatReply(
            text=text if text or not calls else None,
            tool_calls=calls,
            finish_reason=_FINISH.get(message.stop_reason or "", "stop"),
            thought=any(block.type in ("thinking", "redacted_thinking") for block in message.content),
            served_as=message.model,
            # Its input_tokens leaves out what was read from its cache, or written to it.
            prompt_tokens=usage.input_tokens + cached + (usage.cache_creation_input_tokens or 0),
            completion_tokens=usage.output_tokens,
            server_cached_tokens=cached,
            seconds=answer.seconds,
            concurrency=answer.concurrency,
        )
        if message.stop_reason == "schema_enforcement_failed":
            raise ChatFailed("refused", "The model's reply did not fit the schema, and its server withdrew it", reply)
        return reply


def _unforced(request: ChatRequest) -> ChatRequest:
    """Current models refuse a forced choice of tool, and follow an instruction."""
    if not request.must_call:
        return request
    names = " or ".join(function.name for function in request.callable)
    rule = Message(role="system", content=f"You must reply by calling the tool {names}, and with nothing else.")
    return request.model_copy(update={"tool_choice": "auto", "messages": [*request.messages, rule]})


def messages_request(request: ChatRequest) -> dict[str, Any]:
    """No temperature is sent, as the current API has none."""
    if not all(message.only_text for message in request.messages):
        raise ChatFailed("refused", "The gateway passes only text to Anthropic's API; leave out images and files")
    system = [message.text for message in request.messages if message.role in ("system", "developer")]
    body: dict[str, Any] = {"max_tokens": request.reply_limit or _REPLY_LIMIT, "messages": _turns(request.messages)}
    if not body["messages"]:
        body["messages"], system = [{"role": "user", "content": "\n\n".join(system)}], []
    if request.reply_schema and (closed := closed_schema(request.reply_schema)):
        body["output_config"] = {"format": {"type": "json_schema", "schema": closed}}
    elif request.wants_json:
        fitting = f" that fits this schema: {json.dumps(request.reply_schema)}" if request.reply_schema else "."
        system.append(f"Reply with nothing but one JSON object{fitting}")
    if any(system):
        body["system"] = "\n\n".join(filter(None, system))
    if stops := [stop for stop in request.stops if stop.strip()]:
        body["stop_sequences"] = stops
    return body | _tools(request)


def _tools(request: ChatRequest) -> dict[str, Any]:
    if not request.tools:
        return {}
    tools = [
        {"name": function.name, "input_schema": {"type": "object", **(function.parameters or {})}}
        | ({"description": function.description} if function.description else {})
        for function in (tool.function for tool in request.tools)
    ]
    choice: dict[str, Any] = {"type": "none" if request.tool_choice == "none" else "auto"}
    if request.must_call:
        choice = (
            {"type": "any"} if request.tool_choice == "required" else {"type": "tool", "name": request.callable[0].name}
        )
    if request.callable and (request.model_extra or {}).get("parallel_tool_calls") is False:
        choice["disable_parallel_tool_use"] = True
    return {"tools": tools, "tool_choice": choice}


def _turns(messages: list[Message]) -> list[dict[str, Any]]:
    """A tool's result is the user's turn, and neighbours of one role are joined. Empty text is not allowed."""
    turns: list[dict[str, Any]] = []
    for message in messages:
        blocks: list[dict[str, Any]] = [{"type": "text", "text": message.text}] if message.text.strip() else []
        if message.role == "tool":
            blocks = [{"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.text}]
        for call in message.tool_calls or []:
            blocks.append(
                {"type": "tool_use", "id": call.id, "name": call.function.name, "input": call.function.parsed}
            )
        if message.role in ("system", "developer") or not blocks:
            continue
        role = "assistant" if message.role == "assistant" else "user"
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        else:
            turns.append({"role": role, "content": blocks})
    return turns


class _OpenEndedError(Exception):
    pass


def closed_schema(schema: dict[str, Any]) -> dict[str, Any] | None:
    """None if some value may have any type, or any keys: closing such a schema would forbid what it asks for."""
    try:
        return _closed(schema)
    except _OpenEndedError:
        return None


def _closed(schema: Any) -> dict[str, Any]:
    if not isinstance(schema, dict) or not schema.keys() & {"type", "$ref", "enum", "const", *_CHOICES}:
        raise _OpenEndedError
    closed, asked = {}, {}
    for key, value in schema.items():
        if key in _KEPT:
            closed[key] = value
        elif key in _CHOICES:
            closed[_CHOICES[key]] = list(map(_closed, value))
        elif key in ("properties", "$defs", "definitions"):
            closed[key] = {name: _closed(inner) for name, inner in value.items()}
        elif key == "items":
            closed[key] = _closed(value)
        elif key != "additionalProperties":
            asked[key] = value
    kinds = schema.get("type", [])
    if "object" in kinds:
        if schema.get("additionalProperties", not schema.get("properties")) is not False:
            raise _OpenEndedError
        closed |= {"properties": closed.get("properties", {}), "additionalProperties": False}
    if asked:
        # Such as a minimum or a pattern: the model reads them, and nothing enforces them.
        closed["description"] = f"{closed.get('description', '')} {json.dumps(asked)}".strip()
    return closed
