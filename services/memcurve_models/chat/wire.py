"""What the gateway and the controller tell each other about chat."""

from typing import Any, Literal, Self

from pydantic import BaseModel

from memcurve_models.chat.settings import Backend, Cap, ChatSettings, Role

FailureKind = Literal["refused", "too_long", "outage", "cap"]
"""`refused` and `too_long` are the request's fault. With the other two, no request would have been answered."""


class ChatDescription(BaseModel):
    name: str
    identity: str
    """A hash of all that the gateway knows to define the replies."""
    backend: Backend
    device: str
    """The GPU's name, `cpu`, or `remote` for a server."""
    window: int | None
    tokenizer: str
    """What counts its tokens."""
    parameters: int | None = None
    """A local model's size."""
    served_as: str | None = None
    """What its server called it in the reply to the trial."""
    adapted: list[str] = []
    """What the gateway has learned to send it otherwise than asked, in the lab's own words."""


class Cost(BaseModel):
    """Of answered calls. A sum is unknown if any part of it is."""

    calls: int = 0
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0
    seconds: float = 0
    usd: float | None = 0

    def __add__(self, other: Self) -> Self:
        pairs = ((name, value, getattr(other, name)) for name, value in self)
        return self.model_validate({name: None if None in (a, b) else a + b for name, a, b in pairs})

    def __sub__(self, other: Self) -> Self:
        pairs = ((name, value, getattr(other, name)) for name, value in self)
        return self.model_validate({name: None if None in (a, b) else a - b for name, a, b in pairs})


class ChatUsage(BaseModel):
    """What some calls came to."""

    paid: Cost = Cost()
    cached: Cost = Cost()
    """What the replies from the cache had cost when they were paid for."""
    requests: int = 0
    """Sent to the model, retries and failures included."""
    refused: int = 0
    """Calls that were turned down for their content, such as a prompt beyond the window."""
    failed: int = 0
    """Calls lost to an outage."""
    capped: int = 0
    """Calls turned down by the spending cap."""

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in self})

    def __sub__(self, other: Self) -> Self:
        return type(self)(**{name: value - getattr(other, name) for name, value in self})


class Reply(BaseModel):
    """A model's answer, and what it took."""

    text: str | None
    tool_calls: list[dict[str, Any]] = []
    """In OpenAI's format."""
    finish_reason: str = "stop"
    thought: bool = False
    """The model thinks, so a text that is cut short may be nothing but its thinking."""
    served_as: str | None = None
    prompt_tokens: int | None
    completion_tokens: int | None
    server_cached_tokens: int = 0
    """Those of the prompt that a server bills at its lower price."""
    seconds: float
    vram_peak_bytes: int | None = None

    @property
    def cut_short(self) -> bool:
        return self.finish_reason == "length"


class Outcome(BaseModel):
    """How one call ended: with a reply, or with a failure and its reason."""

    usage: ChatUsage
    reply: Reply | None = None
    failure: FailureKind | None = None
    reason: str = ""
    status: int = 0
    """Of a server's last answer, in an outage."""


class Account(BaseModel):
    """A cell's calls since its account was last read."""

    usage: ChatUsage = ChatUsage()
    reason: str = ""
    """Of the last call lost to an outage or the cap."""


class Choice(BaseModel):
    settings: ChatSettings
    key: str | None = None

    def __repr_args__(self) -> list[tuple[str, ChatSettings]]:
        return [("settings", self.settings)]


class ChatSelection(BaseModel):
    """A run's chat models. Only accounts named RUN or RUN-NUMBER may call them."""

    run: str = ""
    models: dict[Role, Choice] = {}
    cap: Cap = Cap()
    spent: ChatUsage = ChatUsage()
    """What the run's manifest holds. It counts where the gateway knows of less, as after its cache was removed."""
