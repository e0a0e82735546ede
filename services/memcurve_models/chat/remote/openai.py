"""A model on an OpenAI-compatible server, which gets each request as its caller wrote it."""

import re
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from memcurve_models.chat.backend import Sending
from memcurve_models.chat.remote.model import RemoteModel
from memcurve_models.chat.remote.server import RefusedError, Server
from memcurve_models.chat.request import ChatRequest
from memcurve_models.chat.settings import ChatSettings
from memcurve_models.chat.wire import Reply

_FILTERED = re.compile(r'"code": ?"(content_filter|content_policy_violation|invalid_prompt)"')


class _Details(BaseModel):
    cached_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    prompt_tokens_details: _Details | None = None


class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[dict[str, Any]] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class OpenAIModel(RemoteModel):
    def __init__(self, settings: ChatSettings, url: str, key: str | None) -> None:
        super().__init__(settings, Server(url, key, {"Authorization": f"Bearer {key}"} if key else {}))
        # Most servers know only the first name, and OpenAI's reasoning models only the second.
        self._limit_key = "max_completion_tokens" if "max_completion_tokens" in (settings.body or {}) else "max_tokens"

    def _stated_window(self) -> object:
        with suppress(LookupError, TypeError, AttributeError):
            for model in self._server.look_up("/models")["data"]:
                if model["id"] == self._settings.name:
                    # vLLM's, OpenRouter's and llama.cpp's.
                    return model.get("max_model_len") or model.get("context_length") or model["meta"]["n_ctx"]
        return None

    def _ask(self, request: ChatRequest, sending: Sending) -> Reply:
        limit_key, body = self._limit_key, {"model": self._settings.name, **request.as_sent()}
        body = {key: value for key, value in body.items() if key not in ("max_tokens", "max_completion_tokens")}
        if request.reply_limit:
            body[limit_key] = request.reply_limit
        try:
            answer = self._server.post("/chat/completions", self._as_planned(body), sending)
        except RefusedError as error:
            if "max_tokens" in body and error.kind == "refused" and "max_completion_tokens" in error.body:
                self._limit_key = "max_completion_tokens"
                return self._ask(request, sending)
            if _FILTERED.search(error.body):
                # It is this prompt's answer, and no later attempt would get another.
                return Reply(text="", finish_reason="content_filter", prompt_tokens=0, completion_tokens=0, seconds=0)
            raise
        try:
            completion = _Completion.model_validate_json(answer.content)
        except ValidationError:
            # Not chained: its message quotes the reply.
            raise self._unreadable("OpenAI") from None
        return _reply(completion, answer.elapsed.total_seconds())


def _reply(completion: _Completion, seconds: float) -> Reply:
    choice, usage = completion.choices[0], completion.usage or _Usage()
    text = choice.message.content
    if isinstance(text, list):
        text = "".join(str(part.get("text", "")) for part in text if part.get("type") == "text")
    # No prompt has 0 tokens: such a server does not count.
    counted = bool(usage.prompt_tokens)
    return Reply(
        text=choice.message.refusal if text is None else text,
        tool_calls=choice.message.tool_calls or [],
        finish_reason=choice.finish_reason or "stop",
        prompt_tokens=usage.prompt_tokens if counted else None,
        completion_tokens=usage.completion_tokens if counted else None,
        server_cached_tokens=(usage.prompt_tokens_details or _Details()).cached_tokens or 0,
        seconds=seconds,
    )
