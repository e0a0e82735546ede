"""Asking a model until its reply keeps a format."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from memcurve_suites.common.chat import Chat, Completion, Message, NoReplyError, PromptTooLongError
from memcurve_suites.common.options import ReadingOptions

Parsed = TypeVar("Parsed")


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
