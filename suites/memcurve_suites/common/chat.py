"""A chat model, as a suite sees it, and asking it until its reply keeps a format."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, Generic, Protocol, TypeVar

from memcurve_analysis.reading.samples import Unread
from memcurve_suites.common.options import ReadingOptions

Message = Mapping[str, Any]
"""In OpenAI's format, as are tools and their calls."""

TOOL_REPLY_TOKENS = 1024
"""The usual limit of a reply that may call tools."""
HOPELESS_AFTER = 5
"""Prompts in a row without a reply, each of which may be paid for in full."""

Parsed = TypeVar("Parsed")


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
    concurrency: int = 1
    """The most calls that were at the model during this one."""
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


class FormatError(ValueError):
    """A reply broke the format. The message is written for the model."""


@dataclass(frozen=True, slots=True)
class Attempts(Generic[Parsed]):
    """All that was said and spent for one result."""

    parsed: Parsed | None
    """None if no reply kept the format."""
    completions: Sequence[Completion]

    @property
    def replies(self) -> list[str]:
        return [completion.text for completion in self.completions]

    @property
    def prompt_tokens(self) -> int | None:
        return _total(completion.prompt_tokens for completion in self.completions)

    @property
    def completion_tokens(self) -> int | None:
        return _total(completion.completion_tokens for completion in self.completions)

    @property
    def seconds(self) -> float:
        return sum(completion.seconds for completion in self.completions)

    @property
    def concurrency(self) -> int:
        return max((completion.concurrency for completion in self.completions), default=1)

    @property
    def vram_peak_bytes(self) -> int | None:
        return max((one.vram_peak_bytes for one in self.completions if one.vram_peak_bytes is not None), default=None)


def attempt(
    chat: Chat,
    messages: Sequence[Message],
    parse: Callable[[str], Parsed],
    options: ReadingOptions,
    json_schema: Mapping[str, Any] | None = None,
) -> Attempts[Parsed]:
    """Each failed reply stays in the conversation, since a greedy model would repeat itself to the same prompt.

    Raises NoReplyError for one that is refused or cut off, which asking again would not mend.
    """
    conversation, completions = list(messages), list[Completion]()
    for _ in range(options.attempts):
        try:
            completions.append(chat.complete(conversation, max_tokens=options.max_tokens, json_schema=json_schema))
            completions[-1].check()
            return Attempts(parse(completions[-1].text), completions)
        except PromptTooLongError:
            if not completions:
                raise
            break
        except FormatError as error:
            if completions[-1].cut_short:
                raise NoReplyError("cut_off") from None
            # Some servers refuse an empty message.
            conversation.append({"role": "assistant", "content": completions[-1].text.strip() or "(nothing)"})
            conversation.append({"role": "user", "content": f"That reply cannot be used: {error}. Reply again."})
    return Attempts(None, completions)


def _total(counts: Iterable[int | None]) -> int | None:
    listed = list(counts)
    return None if None in listed else sum(count or 0 for count in listed)
