"""What the gateway and the controller tell each other about chat, and the controller's client for it."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import BaseModel, Field

from memcurve_models.chat.settings import Backend, Cap, ChatSettings, Role

FailureKind = Literal["refused", "too_long", "outage", "cap"]
"""`refused` and `too_long` are the request's fault. With the other two, no request would have been answered."""
Call = Callable[[str, str, dict[str, Any] | None], bytes]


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


class ChatReply(BaseModel):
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
    concurrency: int = 1
    """The most calls that were at the model during this one, itself included."""
    vram_peak_bytes: int | None = None

    @property
    def cut_short(self) -> bool:
        return self.finish_reason == "length"


class Outcome(BaseModel):
    """How one call ended: with a reply, or with a failure and its reason."""

    usage: ChatUsage
    reply: ChatReply | None = None
    failure: FailureKind | None = None
    reason: str = ""
    status: int = 0
    """Of a server's last answer, in an outage."""
    room: int = 1
    """For the lab's own calls, how many are worth having in flight now."""


class Account(BaseModel):
    """A cell's calls since its account was last read."""

    usage: ChatUsage = ChatUsage()
    reason: str = ""
    """Of the last call lost to an outage or the cap."""
    concurrency: int = 0
    """The most at which one of them was answered."""


class RecordedCall(BaseModel):
    """One of a system's own calls."""

    cell: str
    """A hash of the system's name, its params and the repeat."""
    request: str
    """A hash of the whole request."""
    occurrence: int = Field(ge=0, lt=2**63)
    """How often the cell had made that request before."""
    days: list[Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\d$")]]
    """Its date, in UTC and in local time."""
    outcome: Outcome


class Replay(BaseModel):
    """How a cell's calls met the recording that it started with."""

    recorded: int = 0
    replayed: int = 0
    redated: int = 0
    """Those of the replayed that had today's date where the recorded request had its own."""
    missed: int = 0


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
    replayed: ChatDescription | None = None
    """The model of a recording from another run. The one in the role `chat` is then left alone until a call misses."""


class ChatControl:
    """`GatewayControl.chat`. An account is a run's id, or a cell's RUN-NUMBER."""

    def __init__(self, call: Call) -> None:
        self._call = call

    def select(self, selection: ChatSelection) -> None:
        """Names the models for what follows, without loading them. Those of before are let go, with their keys."""
        self._call("PUT", "/control/chat", selection.model_dump(mode="json"))

    def describe(self, account: str, role: Role) -> ChatDescription:
        """Loads the model and tries it, the first time. Raises ModelUnavailable."""
        return ChatDescription.model_validate_json(self._call("GET", f"{_path(account)}/models/{role}", None))

    def complete(
        self, account: str, role: Role, request: Mapping[str, Any], *, may_think: bool = False, reading: int = 0
    ) -> Outcome:
        """A call of the lab's own, through the cache. A server's replies serve one reading of one run."""
        path = f"{_path(account)}/models/{role}?may_think={may_think}&reading={reading}"
        return Outcome.model_validate_json(self._call("POST", path, dict(request)))

    def adaptations(self) -> dict[Role, list[str]]:
        return dict(json.loads(self._call("GET", "/control/chat/adaptations", None)))

    def take_account(self, cell: str) -> Account:
        """The system's calls that have ended since this was last asked."""
        return Account.model_validate_json(self._call("POST", f"{_path(cell)}/take", None))

    def begin_recording(self, account: str, cell: str) -> None:
        """From now on the account's calls are recorded as `cell`, and get what the run has recorded as that."""
        self._call("PUT", f"{_path(account)}/recording", {"cell": cell})

    def replay(self, account: str) -> Replay:
        """Since `begin_recording`."""
        return Replay.model_validate_json(self._call("GET", f"{_path(account)}/recording", None))

    def add_recorded(self, run: str, calls: Sequence[RecordedCall]) -> None:
        self._call("POST", f"{_run_path(run)}/recording", {"calls": [call.model_dump() for call in calls]})

    def recording(self, run: str) -> Iterator[RecordedCall]:
        after = 0
        while page := json.loads(self._call("GET", f"{_run_path(run)}/recording?after={after}", None)):
            after = page[-1][0]
            yield from (RecordedCall.model_validate(call) for _, call in page)

    def spent(self) -> ChatUsage:
        """All of the run's, since it first began."""
        return ChatUsage.model_validate_json(self._call("GET", "/control/chat/spent", None))

    def forget(self, run: str) -> int:
        """Removes the cached replies that only this run used, and counts them."""
        return int(self._call("DELETE", _run_path(run), None))


def _run_path(run: str) -> str:
    return f"/control/chat/runs/{quote(run, safe='')}"


def _path(account: str) -> str:
    return f"/control/chat/accounts/{quote(account, safe='')}"
