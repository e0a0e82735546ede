"""A model on an OpenAI-compatible server, which gets each request as it was written, less what it has refused."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from memcurve_models.chat.backend import ChatFailed, ChatRequest, Message, Sending
from memcurve_models.chat.remote.server import Answer, RefusedError, RemoteModel, Server
from memcurve_models.chat.settings import ChatSettings
from memcurve_models.chat.wire import ChatReply

_FILTERED = re.compile(r'"code": ?"(content_filter|content_policy_violation|invalid_prompt)"')
_OUT_OF_ROOM = re.compile(r"max_tokens or model output limit was reached")
_UNSUPPORTED = re.compile(r"unsupported|unrecognized|not support|not allowed|deprecated|only .{1,30} allowed", re.I)
_DISPENSABLE = ("temperature", "top_p", "seed", "frequency_penalty", "presence_penalty", "parallel_tool_calls")
"""Without these a reply still has the form that was asked for."""

_NEWER_LIMIT = "max_completion_tokens for max_tokens"
_TOOLS_UNTHINKING = "reasoning_effort none with tools"
_TOOLS_BY_RESPONSES = "the Responses API with tools"
_PASSED_ON = ("model", "temperature", "top_p", "parallel_tool_calls", "service_tier")
_FINISH = {"max_output_tokens": "length", "content_filter": "content_filter"}


class _Details(BaseModel):
    cached_tokens: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None
    tool_calls: list[dict[str, Any]] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    model: str | None = None


class OpenAIModel(RemoteModel):
    def __init__(self, settings: ChatSettings, url: str, key: str | None) -> None:
        super().__init__(settings, Server(url, key, {"Authorization": f"Bearer {key}"} if key else {}))

    def _stated_window(self) -> object:
        with suppress(LookupError, TypeError, AttributeError):
            for model in self._server.look_up("/models")["data"]:
                if model["id"] == self._settings.name:
                    # vLLM's, OpenRouter's and llama.cpp's.
                    return model.get("max_model_len") or model.get("context_length") or model["meta"]["n_ctx"]
        return None

    def _ask(self, request: ChatRequest, sending: Sending) -> ChatReply:
        adapted = self.description.adapted
        body = self._body(request, adapted)
        try:
            if request.tools and _TOOLS_BY_RESPONSES in adapted:
                return responses_reply(self._server.post("/responses", responses_request(body), sending))
            return _reply(self._server.post("/chat/completions", body, sending))
        except ValidationError:
            # Not chained: its message quotes the reply.
            raise self._unreadable("OpenAI") from None
        except RefusedError as error:
            # These two are this prompt's answer, and no later attempt would get another.
            if _FILTERED.search(error.body):
                return ChatReply(
                    text="", finish_reason="content_filter", prompt_tokens=0, completion_tokens=0, seconds=0
                )
            if _OUT_OF_ROOM.search(error.body):
                return ChatReply(text="", finish_reason="length", prompt_tokens=0, completion_tokens=0, seconds=0)
            changes = [change for change in self._remedies(body, error.body) if change not in adapted]
            if error.kind != "refused" or not changes:
                raise
        self._adapt(changes[0])
        return self._ask(request, sending)

    def _body(self, request: ChatRequest, adapted: Collection[str]) -> dict[str, Any]:
        left_out = ["max_tokens", "max_completion_tokens", *(key for key in _DISPENSABLE if f"no {key}" in adapted)]
        body = {"model": self._settings.name} | {k: v for k, v in request.as_sent().items() if k not in left_out}
        # Most servers know only the older name, and OpenAI's reasoning models only the newer.
        newer = _NEWER_LIMIT in adapted or "max_completion_tokens" in (self._settings.body or {})
        if request.reply_limit:
            body["max_completion_tokens" if newer else "max_tokens"] = request.reply_limit
        if request.tools and _TOOLS_UNTHINKING in adapted and _TOOLS_BY_RESPONSES not in adapted:
            body["reasoning_effort"] = "none"
        return self._as_planned(body)

    def _remedies(self, body: Mapping[str, Any], refusal: str) -> Iterator[str]:
        """The changes that a refusal calls for, least first. What the plan has set is never changed."""
        free = body.keys() - (self._settings.body or {}).keys()
        if not _UNSUPPORTED.search(refusal) and "instead" not in refusal:
            return
        if "max_tokens" in free and "max_completion_tokens" in refusal:
            yield _NEWER_LIMIT
        yield from (f"no {key}" for key in _DISPENSABLE if key in free and re.search(rf"\b{key}\b", refusal))
        if body.get("tools") and "reasoning_effort" in refusal:
            if "reasoning_effort" not in (self._settings.body or {}) and "none" in refusal:
                yield _TOOLS_UNTHINKING
            if "/responses" in refusal or body.get("reasoning_effort") == "none":
                yield _TOOLS_BY_RESPONSES


def _reply(answer: Answer) -> ChatReply:
    completion = _Completion.model_validate_json(answer.content)
    choice, usage = completion.choices[0], completion.usage or _Usage()
    text = choice.message.content
    if isinstance(text, list):
        text = "".join(str(part.get("text", "")) for part in text if part.get("type") == "text")
    # No prompt has 0 tokens: such a server does not count.
    counted = bool(usage.prompt_tokens)
    details = usage.completion_tokens_details or _Details()
    return ChatReply(
        text=choice.message.refusal if text is None else text,
        thought=bool(choice.message.reasoning or choice.message.reasoning_content or details.reasoning_tokens),
        served_as=completion.model,
        tool_calls=choice.message.tool_calls or [],
        finish_reason="content_filter" if choice.message.refusal and not text else choice.finish_reason or "stop",
        prompt_tokens=usage.prompt_tokens if counted else None,
        completion_tokens=usage.completion_tokens if counted else None,
        server_cached_tokens=(usage.prompt_tokens_details or _Details()).cached_tokens or 0,
        seconds=answer.seconds,
        concurrency=answer.concurrency,
    )


class _ResponseDetails(BaseModel):
    cached_tokens: NonNegativeInt = 0


class _ResponseUsage(BaseModel):
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    input_tokens_details: _ResponseDetails | None = None


class _Item(BaseModel):
    type: str
    content: list[dict[str, Any]] | None = None
    call_id: str = ""
    name: str = ""
    arguments: str = "{}"


class _Response(BaseModel):
    output: list[_Item]
    incomplete_details: dict[str, str | None] | None = None
    usage: _ResponseUsage | None = None


# The Responses API, where alone some models that think may call tools.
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


def responses_reply(answer: Answer) -> ChatReply:
    """Raises ValidationError."""
    response = _Response.model_validate_json(answer.content)
    parts = [part for item in response.output if item.type == "message" for part in item.content or []]
    calls = [
        {"id": item.call_id, "type": "function", "function": {"name": item.name, "arguments": item.arguments}}
        for item in response.output
        if item.type == "function_call"
    ]
    usage, reason = response.usage or _ResponseUsage(), (response.incomplete_details or {}).get("reason")
    if any(part.get("type") == "refusal" for part in parts):
        reason = "content_filter"
    return ChatReply(
        text="".join(str(part.get("text") or part.get("refusal") or "") for part in parts) or None,
        tool_calls=calls,
        finish_reason=_FINISH.get(reason or "", "tool_calls" if calls else "stop"),
        thought=any(item.type == "reasoning" for item in response.output),
        prompt_tokens=usage.input_tokens,
        completion_tokens=usage.output_tokens,
        server_cached_tokens=(usage.input_tokens_details or _ResponseDetails()).cached_tokens,
        seconds=answer.seconds,
        concurrency=answer.concurrency,
    )


def _items(message: Message) -> Iterator[dict[str, Any]]:
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.tool_call_id, "output": message.text}
    elif message.text:
        yield {"role": message.role, "content": message.text}
    for call in message.tool_calls or []:
        function = call.function
        yield {"type": "function_call", "call_id": call.id, "name": function.name, "arguments": function.arguments}
