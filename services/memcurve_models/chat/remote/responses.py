"""Chat in the format of OpenAI's Responses API, where alone some models that think may call tools."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from memcurve_models.chat.backend import ChatFailed
from memcurve_models.chat.request import ChatRequest, Message
from memcurve_models.chat.wire import Reply

_PASSED_ON = ("model", "temperature", "top_p", "parallel_tool_calls", "service_tier")
_FINISH = {"max_output_tokens": "length", "content_filter": "content_filter"}


class _Details(BaseModel):
    cached_tokens: NonNegativeInt = 0


class _Usage(BaseModel):
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    input_tokens_details: _Details | None = None


class _Item(BaseModel):
    type: str
    content: list[dict[str, Any]] | None = None
    call_id: str = ""
    name: str = ""
    arguments: str = "{}"


class _Response(BaseModel):
    output: list[_Item]
    incomplete_details: dict[str, str | None] | None = None
    usage: _Usage | None = None


def responses_request(chat: Mapping[str, Any]) -> dict[str, Any]:
    """From a body for /chat/completions that has tools."""
    request = ChatRequest.model_validate(chat)
    if not all(message.only_text for message in request.messages):
        raise ChatFailed("refused", "The gateway passes only text to the Responses API; leave out images and files")
    functions = (tool.function.model_dump(exclude_none=True) for tool in request.tools or [])
    body = {key: chat[key] for key in _PASSED_ON if key in chat} | {
        "input": [item for message in request.messages for item in _items(message)],
        # Unlike chat, this API is strict about schemas and keeps the conversation, unless it is told otherwise.
        "tools": [{"type": "function", "strict": False, "parameters": None} | function for function in functions],
        "store": False,
    }
    if request.tool_choice:
        named = not isinstance(request.tool_choice, str)
        body["tool_choice"] = {"type": "function", "name": request.callable[0].name} if named else request.tool_choice
    if request.reply_limit:
        body["max_output_tokens"] = request.reply_limit
    if effort := chat.get("reasoning_effort"):
        body["reasoning"] = {"effort": effort}
    if form := chat.get("response_format"):
        body["text"] = {"format": {"type": form["type"], **(form.get("json_schema") or {})}}
    return body


def responses_reply(content: bytes, seconds: float) -> Reply:
    """Raises ValidationError."""
    response = _Response.model_validate_json(content)
    parts = [part for item in response.output if item.type == "message" for part in item.content or []]
    calls = [
        {"id": item.call_id, "type": "function", "function": {"name": item.name, "arguments": item.arguments}}
        for item in response.output
        if item.type == "function_call"
    ]
    usage, reason = response.usage or _Usage(), (response.incomplete_details or {}).get("reason")
    if any(part.get("type") == "refusal" for part in parts):
        reason = "content_filter"
    return Reply(
        text="".join(str(part.get("text") or part.get("refusal") or "") for part in parts) or None,
        tool_calls=calls,
        finish_reason=_FINISH.get(reason or "", "tool_calls" if calls else "stop"),
        thought=any(item.type == "reasoning" for item in response.output),
        prompt_tokens=usage.input_tokens,
        completion_tokens=usage.output_tokens,
        server_cached_tokens=(usage.input_tokens_details or _Details()).cached_tokens,
        seconds=seconds,
    )


def _items(message: Message) -> Iterator[dict[str, Any]]:
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.tool_call_id, "output": message.text}
    elif message.text:
        yield {"role": message.role, "content": message.text}
    for call in message.tool_calls or []:
        function = call.function
        yield {"type": "function_call", "call_id": call.id, "name": function.name, "arguments": function.arguments}
