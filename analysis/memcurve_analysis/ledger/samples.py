"""What the gateway metered of chat."""

from typing import Literal

from pydantic import BaseModel

from memcurve_analysis.base_samples import BaseSample

LedgerPhase = Literal["ingest", "retrieve", "read", "judge", "other"]
"""`other` is a system's calls outside any timed phase: at its start, at rest, and under the lab's probes."""


class ChatCost(BaseModel):
    """Of answered calls."""

    calls: int = 0
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0
    """Both None where a server counted none."""
    seconds: float = 0
    usd: float | None = 0
    """None without a price."""


class ChatSpending(BaseModel):
    paid: ChatCost = ChatCost()
    cached: ChatCost = ChatCost()
    """What the replies from the cache had cost when they were paid for."""
    requests: int = 0
    """Sent to the model, retries and failures included."""
    refused: int = 0
    """Calls turned down for their content, such as a prompt beyond the window."""
    failed: int = 0
    """Calls lost to an outage."""
    capped: int = 0
    """Calls turned down by the spending cap."""


class ChatSample(ChatSpending, BaseSample):
    """Some of a stage's spending. Samples of one phase add up."""

    kind: Literal["chat"] = "chat"
    phase: LedgerPhase
    served: int = 0
    """The events that were stored meanwhile, or the questions that were asked, read or judged; 0 if not counted."""
    scripted: bool = False
