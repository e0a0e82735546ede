"""A chat model, as a suite sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, Protocol

from memcurve_analysis.reading.samples import Unread

Message = Mapping[str, Any]
"""In OpenAI's format, as are tools and their calls."""

TOOL_REPLY_TOKENS = 1024
"""The usual limit of a reply that may call tools."""
HOPELESS_AFTER = 5
"""Prompts in a row without a reply, each of which may be paid for in full."""


class PromptTooLongError(Exception):
    """The prompt and the room for a reply exceed the model's window. Nothing was cut, and nothing paid for."""

    cause: Final = "too_long"


class NoReplyError(Exception):
    """The model left this prompt unanswered, and would again. That says nothing of the system under test."""

    def __init__(self, cause: Unread, detail: str = "") -> None:
        super().__init__(detail)
        self.cause: Unread = cause


@dataclass(frozen=True, slots=True, kw_only=True)
class Completion:
    """One reply. From the cache, it has the tokens, time and VRAM of the call that was paid for."""

    text: str
    tool_calls: Sequence[Mapping[str, Any]] = ()
    prompt_tokens: int | None
    completion_tokens: int | None
    """Both None where the server counts none."""
    seconds: float
    cached: bool = False
    cut_short: bool = False
    """Whether the reply ran into `max_tokens`."""
    thought: bool = False
    """Whether the model thinks."""
    filtered: bool = False
    """Whether a content filter stopped it."""
    vram_peak_bytes: int | None = None

    def check(self) -> None:
        """Raises NoReplyError. What is cut short may be thinking alone, unless the model is not one that thinks."""
        if self.filtered:
            raise NoReplyError("refused", "A content filter stopped it.")
        if self.cut_short and (self.thought or self.tool_calls or not self.text.strip()):
            raise NoReplyError("cut_off")


class Chat(Protocol):
    """Greedy, cached and metered. An outage or the spending cap raises an error that a suite lets pass."""

    @property
    def name(self) -> str: ...

    @property
    def window(self) -> int | None:
        """In tokens, where it is known."""

    def complete(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int | None,
        json_schema: Mapping[str, Any] | None = None,
        tools: Sequence[Mapping[str, Any]] = (),
    ) -> Completion:
        """With None, the limit is the usual one for an answer, and a model that thinks gets room beside it."""
