"""A model on an OpenAI-compatible server, which gets each request as it was written, less what it has refused."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from memcurve_models.chat.backend import Sending
from memcurve_models.chat.remote.model import RemoteModel
from memcurve_models.chat.remote.responses import responses_reply, responses_request
from memcurve_models.chat.remote.server import RefusedError, Server
from memcurve_models.chat.request import ChatRequest
from memcurve_models.chat.settings import ChatSettings
from memcurve_models.chat.wire import Reply

_FILTERED = re.compile(r'"code": ?"(content_filter|content_policy_violation|invalid_prompt)"')
_OUT_OF_ROOM = re.compile(r"max_tokens or model output limit was reached")
_UNSUPPORTED = re.compile(r"unsupported|unrecognized|not support|not allowed|deprecated|only .{1,30} allowed", re.I)
_DISPENSABLE = ("temperature", "top_p", "seed", "frequency_penalty", "presence_penalty", "parallel_tool_calls")
"""Without these a reply still has the form that was asked for."""

_NEWER_LIMIT = "max_completion_tokens for max_tokens"
_TOOLS_UNTHINKING = "reasoning_effort none with tools"
_TOOLS_BY_RESPONSES = "the Responses API with tools"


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

    def _ask(self, request: ChatRequest, sending: Sending) -> Reply:
        adapted = self.description.adapted
        body = self._body(request, adapted)
        try:
            if request.tools and _TOOLS_BY_RESPONSES in adapted:
                answer = self._server.post("/responses", responses_request(body), sending)
                return responses_reply(answer.content, answer.elapsed.total_seconds())
            answer = self._server.post("/chat/completions", body, sending)
            return _reply(_Completion.model_validate_json(answer.content), answer.elapsed.total_seconds())
        except ValidationError:
            # Not chained: its message quotes the reply.
            raise self._unreadable("OpenAI") from None
        except RefusedError as error:
            # These two are this prompt's answer, and no later attempt would get another.
            if _FILTERED.search(error.body):
                return Reply(text="", finish_reason="content_filter", prompt_tokens=0, completion_tokens=0, seconds=0)
            if _OUT_OF_ROOM.search(error.body):
                return Reply(text="", finish_reason="length", prompt_tokens=0, completion_tokens=0, seconds=0)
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


def _reply(completion: _Completion, seconds: float) -> Reply:
    choice, usage = completion.choices[0], completion.usage or _Usage()
    text = choice.message.content
    if isinstance(text, list):
        text = "".join(str(part.get("text", "")) for part in text if part.get("type") == "text")
    # No prompt has 0 tokens: such a server does not count.
    counted = bool(usage.prompt_tokens)
    details = usage.completion_tokens_details or _Details()
    return Reply(
        text=choice.message.refusal if text is None else text,
        thought=bool(choice.message.reasoning or choice.message.reasoning_content or details.reasoning_tokens),
        served_as=completion.model,
        tool_calls=choice.message.tool_calls or [],
        finish_reason="content_filter" if choice.message.refusal and not text else choice.finish_reason or "stop",
        prompt_tokens=usage.prompt_tokens if counted else None,
        completion_tokens=usage.completion_tokens if counted else None,
        server_cached_tokens=(usage.prompt_tokens_details or _Details()).cached_tokens or 0,
        seconds=seconds,
    )
