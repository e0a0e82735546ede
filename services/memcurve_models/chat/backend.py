"""What the gateway needs of a chat model, wherever it runs."""

from collections.abc import Callable
from typing import Protocol

from memcurve_models.chat.request import ChatRequest
from memcurve_models.chat.wire import ChatDescription, FailureKind, Reply

IN_FLIGHT = 64
"""The most calls that are served at once. Others wait."""

Sending = Callable[[], None]
"""Called before each request that reaches the model, so that retries are counted."""


class ChatFailed(Exception):
    """The model gave no usable reply. `billed` is one that was paid for all the same."""

    def __init__(self, kind: FailureKind, reason: str, billed: Reply | None = None, *, status: int = 0) -> None:
        super().__init__(reason)
        self.kind, self.billed, self.status = kind, billed, status


class ChatBackend(Protocol):
    description: ChatDescription

    def complete(self, request: ChatRequest, sending: Sending) -> Reply:
        """May be called from several threads. Raises ChatFailed."""

    def close(self) -> None: ...


def too_long(prompt_tokens: int | str, room: int, window: int) -> ChatFailed:
    # Clients know the error by OpenAI's wording.
    return ChatFailed(
        "too_long",
        f"This model's maximum context length is {window} tokens. The prompt has {prompt_tokens}, and the reply may "
        f"take {room}",
    )
