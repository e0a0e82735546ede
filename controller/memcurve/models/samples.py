"""A measured sample of each product's calls to a chat model. `python -m tests.products.chat_sample` takes it."""

from functools import cache
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

CHAT_SAMPLES = Path(__file__).with_name("chat_samples.json")
SESSION_EVENTS = 16
"""Of the one session in which a sample's events are stored."""


class Calls(BaseModel):
    """For one event or query, in the lab's tokenizer."""

    calls: float = 0
    prompt_tokens: float = 0
    completion_tokens: float = 0

    def __add__(self, other: "Calls") -> "Calls":
        return Calls(**{name: getattr(self, name) + getattr(other, name) for name in Calls.model_fields})


class Storing(Calls):
    event_tokens: float


class CallSample(BaseModel):
    """The real product with its default settings. The prompts are its own, and the replies the scripted model's."""

    version: str
    longest_prompt_tokens: int
    """Over a few short events, so that hardly any run can do with a smaller window."""
    short: Storing
    long: Storing
    query: Calls
    alone: Calls | None = None
    """For a short event that is stored by itself, where the product would share a call among a session's events."""

    def for_event(self, tokens: float, opening: float) -> Calls:
        """`opening` is the share of events that open a session or are stored singly."""
        shared = self._in_a_session(tokens)
        if not self.alone:
            return shared
        more = max(0, (SESSION_EVENTS * opening - 1) / (SESSION_EVENTS - 1))
        return shared + Calls(**{name: more * (value - getattr(self.short, name)) for name, value in self.alone})

    def _in_a_session(self, tokens: float) -> Calls:
        """On the line through the two sizes. What fell with size is taken to stay level beyond them."""
        along = max(0, (tokens - self.short.event_tokens) / (self.long.event_tokens - self.short.event_tokens))
        ends = {name: (getattr(self.short, name), getattr(self.long, name)) for name in Calls.model_fields}
        return Calls(**{name: max(a + along * (b - a), min(a, b)) for name, (a, b) in ends.items()})


@cache
def chat_samples() -> dict[str, CallSample]:
    """By system."""
    return TypeAdapter(dict[str, CallSample]).validate_json(CHAT_SAMPLES.read_bytes())
