"""A chat model, as a suite sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

Message = Mapping[str, Any]
"""In OpenAI's format, as are tools and their calls."""


class PromptTooLongError(Exception):
    """The prompt and the room for a reply exceed the model's window. Nothing was cut, and nothing paid for."""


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
    vram_peak_bytes: int | None = None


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
        max_tokens: int,
        json_schema: Mapping[str, Any] | None = None,
        tools: Sequence[Mapping[str, Any]] = (),
    ) -> Completion: ...
