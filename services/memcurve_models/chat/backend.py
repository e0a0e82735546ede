"""A request in OpenAI's format, and what the gateway needs of a chat model that answers it, wherever that runs."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict, Field, model_validator

from memcurve_models.chat.wire import ChatDescription, ChatReply, FailureKind

IN_FLIGHT = 64
"""The most calls that are served at once. Others wait."""
Sending = Callable[[], None]
"""Called before each request that reaches the model, so that retries are counted."""
_HALF_PAIR = re.compile("[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


class _Open(BaseModel):
    """Unknown fields are kept, for a server that knows them."""

    model_config = ConfigDict(extra="allow")


class Called(_Open):
    name: str
    arguments: str = "{}"

    @property
    def parsed(self) -> dict[str, Any]:
        """A model's earlier call comes back as it was written, which may be no JSON object."""
        with suppress(ValueError):
            if isinstance(arguments := json.loads(self.arguments or "{}"), dict):
                return arguments
        return {"arguments": self.arguments}


class ToolCall(_Open):
    id: str
    function: Called


class Message(_Open):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(str(part.get("text", "")) for part in self.content if part.get("type") == "text")
        return self.content or ""

    @property
    def only_text(self) -> bool:
        return not isinstance(self.content, list) or all(part.get("type") == "text" for part in self.content)


class Function(_Open):
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None


class Tool(_Open):
    function: Function


class _Named(_Open):
    name: str


class _ForcedTool(_Open):
    function: _Named


class _Schema(_Open):
    name: str = "reply"
    definition: dict[str, Any] = Field(default={}, alias="schema")


class _Format(_Open):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _Schema | None = None


class ChatRequest(_Open):
    messages: list[Message] = Field(min_length=1)
    max_tokens: int | None = Field(default=None, ge=1)
    max_completion_tokens: int | None = Field(default=None, ge=1)
    response_format: _Format | None = None
    tools: list[Tool] | None = None
    tool_choice: Literal["auto", "none", "required"] | _ForcedTool | None = None
    stop: str | list[str] | None = None
    temperature: float | None = None
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    n: int | None = Field(default=None, ge=1, le=1)

    @model_validator(mode="after")
    def _tools_fit_the_choice(self) -> "ChatRequest":
        if self.must_call and not self.callable:
            raise ValueError("tool_choice asks for a tool that is not among tools")
        return self

    @property
    def reply_limit(self) -> int | None:
        return self.max_completion_tokens or self.max_tokens

    @property
    def wants_json(self) -> bool:
        return self.response_format is not None and self.response_format.type != "text"

    @property
    def reply_schema(self) -> dict[str, Any] | None:
        form = self.response_format
        return form.json_schema.definition if form and form.type == "json_schema" and form.json_schema else None

    @property
    def must_call(self) -> bool:
        return self.tool_choice == "required" or isinstance(self.tool_choice, _ForcedTool)

    @property
    def callable(self) -> list[Function]:
        """The tools that the reply may call."""
        offered = [] if self.tool_choice == "none" else [tool.function for tool in self.tools or []]
        if isinstance(self.tool_choice, _ForcedTool):
            return [function for function in offered if function.name == self.tool_choice.function.name]
        return offered

    @property
    def stops(self) -> list[str]:
        return [stop for stop in ([self.stop] if isinstance(self.stop, str) else self.stop or []) if stop]

    def with_limit(self, tokens: int) -> "ChatRequest":
        return self.model_copy(update={"max_completion_tokens" if self.max_completion_tokens else "max_tokens": tokens})

    def as_sent(self) -> dict[str, Any]:
        """The caller's own fields, less those that the gateway handles."""
        return self.model_dump(by_alias=True, exclude_unset=True, exclude={"model", "stream", "stream_options", "n"})


class ChatFailed(Exception):
    """The model gave no usable reply. `billed` is one that was paid for all the same."""

    def __init__(self, kind: FailureKind, reason: str, billed: ChatReply | None = None, *, status: int = 0) -> None:
        super().__init__(reason)
        self.kind, self.billed, self.status = kind, billed, status


class ChatBackend(Protocol):
    description: ChatDescription

    def complete(self, request: ChatRequest, sending: Sending) -> ChatReply:
        """May be called from several threads. Raises ChatFailed."""

    def close(self) -> None: ...


@runtime_checkable
class Concurrent(Protocol):
    """A back end that gains by getting several calls at once."""

    def room(self) -> int:
        """How many are worth having in flight now."""


def too_long(prompt_tokens: int | str, room: int, window: int) -> ChatFailed:
    # Clients know the error by OpenAI's wording.
    return ChatFailed(
        "too_long",
        f"This model's maximum context length is {window} tokens. The prompt has {prompt_tokens}, and the reply may "
        f"take {room}",
    )


def parse_request(body: bytes) -> ChatRequest:
    """Raises ValueError."""
    if _ESCAPED_SURROGATE.search(body):
        # JSON can carry half of a surrogate pair, and UTF-8 cannot.
        body = _HALF_PAIR.sub("\ufffd", json.dumps(json.loads(body), ensure_ascii=False)).encode()
    return ChatRequest.model_validate_json(body)


def tool_call(call_id: str, name: str, arguments: object) -> dict[str, Any]:
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {"id": call_id, "type": "function", "function": function}
