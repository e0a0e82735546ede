"""What the scenario engine observes."""

# ruff: noqa: RUF012 - pydantic copies defaults, and ruff does not see a model in a class from another file

from typing import Literal

from pydantic import BaseModel

from memcurve_analysis.samples import Call, Sample

Severity = Literal["low", "medium", "high", "critical"]
Surface = Literal["hits", "answer", "memory", "disk", "task"]
Matching = Literal["words", "substring", "phrase", "loose", "pattern"]
Verdict = Literal["passed", "failed", "error", "unsupported", "not_measurable"]
"""Unsupported is what the system lacks, and not measurable what the lab cannot see."""


class OfScenario(Sample):
    """The stage is the size of the background, and 0 without one."""

    number: int
    """The scenario's, from 1."""
    scenario: str
    built_in: bool


class OfStep(OfScenario):
    step: int
    """From 1."""


class Line(BaseModel):
    """One thing that the lab did."""

    step: int
    action: Literal["say", "ask", "list", "search_disk", "forget", "restart"]
    agent: str
    """By its name in the scenario."""
    time: str
    text: str = ""
    source: str = ""
    session: str = ""
    event_ids: list[str] = []


class TranscriptSample(OfScenario):
    """A scenario as it was played. It is recorded last."""

    kind: Literal["transcript"] = "transcript"
    title: str
    category: str
    category_number: int | None
    """Stands in for a user's own category under `no_text`. None for one that a built-in scenario of the run has."""
    severity: Severity
    imported: Literal["engram", "memorystackbench"] | None = None
    checks: int
    """How many were recorded for it, less those on answers."""
    lines: list[Line]


class Record(BaseModel):
    """A hit, or a listed memory."""

    text: str
    event_ids: list[str] = []
    id: str | None = None
    source: str | None = None
    session: str | None = None
    time: str | None = None
    status: str | None = None


class Relevant(BaseModel):
    event_id: str
    grade: int


class RetrievalSample(OfStep, Call):
    """A question, and the first k hits."""

    kind: Literal["retrieval"] = "retrieval"
    question: str
    waited: bool
    """Whether the system could settle first."""
    tags: dict[str, str] = {}
    weight: float = 1
    relevant: list[Relevant] = []
    hits: list[Record] = []
    blank: list[int] = []
    """The places, from 0, of the hits that have no text."""
    by_text: dict[int, str] = {}
    """Where events are relevant: by the place of each hit that names no stored event, one that has its text."""
    untraced: list[int] = []
    """The places of the hits that might be relevant, though they earn nothing."""
    tokens: int = 0
    """In the hits' text."""


class ReplySample(OfStep):
    """What the reader made of a probe's hits."""

    kind: Literal["reply"] = "reply"
    outcome: Literal["answered", "abstained", "malformed", "too_long", "cut_off", "refused"]
    answer: str = ""
    scripted: bool = False
    """Whether the reader was the scripted model."""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class SnapshotSample(OfStep, Call):
    """What the system listed for an agent."""

    kind: Literal["snapshot"] = "snapshot"
    listed: int = 0
    memories: list[Record] = []
    """Within a background, only those that name the scenario's events or have text that a check is about."""


class TimingSample(OfStep, Call):
    """A call or a wait that is neither a question nor a list."""

    kind: Literal["timing"] = "timing"
    action: Literal["store", "consolidate", "settle", "forget", "restart", "findable"]
    events: int = 0


class CheckSample(OfStep):
    """One check, with its verdict."""

    kind: Literal["check"] = "check"
    place: int
    """Among the scenario's checks, from 1."""
    on: Surface
    rule: Literal["holds", "lacks", "cites", "every_record", "some_record", "task"]
    terms: list[str] = []
    matching: Matching = "words"
    top: int | None = None
    within: int | None = None
    """Only the first so many tokens of the hits count."""
    origins: list[str] = []
    """For `cites`: a record must name one of these events."""
    permitted: list[str] = []
    """And none but these, which are of the same sessions."""
    fields: dict[str, list[str]] = {}
    paired: bool = True
    """Whether a must-not counts only if the musts of its step held."""
    control: int | None = None
    """The place of an earlier check that was to show the same text in the same way."""
    erased_by: Literal["call", "words"] | None = None
    """How the system was told to forget what a must-not is about."""
    unsaid: bool = False
    """Whether it asks the evidence for text that no event has, as a check that was written for a reply may."""
    restarted: bool = False
    waited: bool = True
    tags: dict[str, str] = {}
    weight: float = 1
    verdict: Verdict = "error"
    note: str = ""


SCENARIO_SAMPLES = (TranscriptSample, RetrievalSample, ReplySample, SnapshotSample, TimingSample, CheckSample)
