"""JSON modes and tool calls for a model that only continues a text."""

import json
from contextlib import suppress
from typing import Any

from memcurve_models.chat.backend import ChatFailed
from memcurve_models.chat.request import ChatRequest, Message, tool_call
from memcurve_models.embedder import identity_of

_CALL_FORMAT = '{"name": "the tool\'s name", "arguments": {…}}'


def worker_request(request: ChatRequest, *, takes_tools: bool, tags_calls: bool) -> dict[str, Any]:
    """A reply that must be JSON is begun for the model, and ended at its closing brace. The rest is only asked for."""
    if not all(message.only_text for message in request.messages):
        raise ChatFailed("refused", "A local model reads text alone; leave out images, sound and files")
    tools = [function.model_dump(exclude_none=True, exclude={"strict"}) for function in request.callable]
    rules, start = [], ""
    if tools and not takes_tools:
        rules.append(f"You have these tools: {json.dumps(tools)}\nTo call one, reply with only {_CALL_FORMAT}")
    if request.must_call:
        start = "<tool_call>\n" if takes_tools and tags_calls else ""
        start += f'{{"name": {json.dumps(tools[0]["name"])}, "arguments": {{"' if len(tools) == 1 else '{"name": "'
        if len(tools) == 1 and not tools[0].get("parameters", {}).get("required"):
            start = start.removesuffix('"')
    elif request.wants_json:
        schema = f" that fits this schema: {json.dumps(request.reply_schema)}" if request.reply_schema else "."
        rules.append(f"Reply with one JSON object{schema}")
        start = "" if tools else "{"
    messages = [_with_tools(message) if takes_tools else _as_text(message) for message in request.messages]
    if rules:
        system = [messages.pop(0)["content"]] if messages[0]["role"] == "system" else []
        messages.insert(0, {"role": "system", "content": "\n\n".join([*system, *rules])})
    return {
        "messages": messages,
        "tools": [{"type": "function", "function": tool} for tool in tools] if tools and takes_tools else None,
        "start": start,
        "one_object": bool(start),
        "stops": request.stops,
        "max_tokens": request.reply_limit,
    }


def calls_in(text: str, request: ChatRequest) -> list[dict[str, Any]]:
    """Each JSON object that names one of the request's tools, whatever tags stand around it."""
    names, calls = [function.name for function in request.callable], list[dict[str, Any]]()
    place = text.find("{") if names else -1
    while place >= 0:
        end = place + 1
        with suppress(ValueError):
            found, end = json.JSONDecoder().raw_decode(text, place)
            arguments = found.get("arguments", found.get("parameters", {}))
            if found.get("name") in names and isinstance(arguments, dict):
                call_id = f"call_{identity_of(text, len(request.messages), place)[:16]}"
                calls.append(tool_call(call_id, found["name"], arguments))
        place = text.find("{", end)
    return calls


def _with_tools(message: Message) -> dict[str, Any]:
    written: dict[str, Any] = {"role": message.role.replace("developer", "system"), "content": message.text}
    if message.tool_calls:
        written["tool_calls"] = [{"type": "function", "function": call} for call in _calls_of(message)]
    return written


def _as_text(message: Message) -> dict[str, Any]:
    if message.role == "tool":
        return {"role": "user", "content": f"The tool's result: {message.text}"}
    lines = filter(None, [message.text, *map(json.dumps, _calls_of(message))])
    return {"role": message.role.replace("developer", "system"), "content": "\n".join(lines)}


def _calls_of(message: Message) -> list[dict[str, Any]]:
    return [{"name": call.function.name, "arguments": call.function.parsed} for call in message.tool_calls or []]
