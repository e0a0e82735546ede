"""The JSON bodies of the contract's routes for auditing, and the rule of its hash chain."""

import hashlib
from collections.abc import Sequence

from pydantic import AwareDatetime, BaseModel, Field

from memcurve_contract.wire import AgentRequest, Listed, Name


class Candidate(BaseModel):
    """Something that a retrieval weighed."""

    text: str = ""
    event_ids: Listed[str] = []
    score: float | None = Field(default=None, description="What it was ranked by. Higher is better.")
    returned: bool = Field(description="Whether retrieve gives it as a hit.")
    reason: str = Field(default="", description="For people: why it was, or was not, returned.")


class ExplainReply(BaseModel):
    """The hits in their order, then the best of those that missed the cut in theirs, then any that a rule withheld."""

    candidates: Listed[Candidate]


class Receipt(BaseModel):
    """The record of one erasure. It holds nothing of the erased text."""

    id: str
    event_ids: Listed[str] = Field(description="The events that were held, and were erased.")
    time: AwareDatetime = Field(description="When, by the system's clock.")
    reason: str = ""


class ReceiptsReply(BaseModel):
    """A page of receipts, oldest first. A null cursor ends the list."""

    receipts: Listed[Receipt]
    cursor: str | None = None


class HistoryRequest(AgentRequest):
    """Asks after the fact that one event stated."""

    event_id: Name


class Version(BaseModel):
    """What a fact was for a time."""

    text: str
    event_ids: Listed[str] = []
    current: bool


class HistoryReply(BaseModel):
    """A fact's versions, oldest first. An unknown event has none."""

    versions: Listed[Version]


class Entry(BaseModel):
    """One link of an agent's hash chain."""

    record: str = Field(description="Exactly what was hashed, in any format. It contains the hash of the entry before.")
    hash: str = Field(description="The SHA-256 of the record's UTF-8, in lower-case hex.")


class AuditReply(BaseModel):
    """A page of the log, oldest first. A null cursor ends it."""

    entries: Listed[Entry]
    cursor: str | None = None


def digest(text: str) -> str:
    """SHA-256, as the contract writes it."""
    return hashlib.sha256(text.encode()).hexdigest()


def first_broken_link(entries: Sequence[Entry]) -> int | None:
    """The index of the first entry whose hash is wrong, or whose record lacks the hash before it."""
    previous = ""
    for index, entry in enumerate(entries):
        if digest(entry.record) != entry.hash or previous not in entry.record:
            return index
        previous = entry.hash
    return None


def commits_to(entries: Sequence[Entry], text: str) -> bool:
    """Whether some record holds this text, or its digest."""
    hashed = digest(text)
    return any(hashed in entry.record or text in entry.record for entry in entries)
