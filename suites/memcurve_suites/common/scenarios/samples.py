"""What the scenario engine observes."""

# ruff: noqa: RUF012 - pydantic copies defaults, and ruff does not see a model in a class from another file

import re
from typing import Literal

from pydantic import BaseModel

from memcurve_analysis.redaction.rules import LEFT_OUT, Rules
from memcurve_analysis.samples import Call, Sample, Sparse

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
    action: Literal["say", "ask", "list", "search_disk", "forget", "clear", "restart"]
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
    action: Literal["store", "consolidate", "settle", "forget", "clear", "restart", "findable"]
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
    spared: Sparse[int | None] = None
    """After a clear: the place of a check that another agent kept its own."""
    erased_by: Literal["call", "words", "clear"] | None = None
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

NOTES = {
    "absent": "the text is not there",
    "present": "the text is there",
    "no record": "no record has the text",
    "uncited": "a record with the text does not name the event that it came from",
    "miscited": "a record with the text names an event of another session",
    "wrong field": "a record lacks the field, or has another value in it",
    "no field": "its list does not give this field",
    "unpaired": "the text is not there, but neither is what must be",
    "never shown": "the text is not there, but neither was it before",
    "not spared": "the text is not there, but neither is another agent's",
    "renamed": "it gives a cleared agent a new name, so the lab cannot ask for the old one",
    "unseen": "the text cannot be seen in its files, which may be compressed or encrypted",
    "unsaid": "no event has the text, so no memory could pass this without a reader",
    "no choice": "no earlier task ended in a choice, so there is none to keep or avoid",
    "runaway": "the pattern took too long on this text",
}


KEPT_NOTES = r"[\d,]+ scenarios?( each)? needs? a copy of the background\.|This run has imported [a-z, ]+\."

_OWN_REASON = re.compile(
    "|".join(map(re.escape, sorted(NOTES.values(), key=len, reverse=True)))
    + r"|it lacks the capability [a-z]+|it did not start again|the lab cannot read all of its files"
    r"|the lab did not start all of this system|the hits do not fit in the reader's window"
    r"|the reply was cut off at its limit of tokens \(set options\.[a-z_.]+ higher\)"
    r"|the model's server refused the prompt"
)


def _reason(check: CheckSample) -> str:
    return check.note and (match[0] if (match := _OWN_REASON.match(check.note)) else "the reason was left out")


def _tags(sample: CheckSample | RetrievalSample) -> dict[str, str]:
    return sample.tags if sample.built_in else {}


def _by_text(retrieval: RetrievalSample) -> dict[int, str]:
    """No more than whether each is relevant, which is all that its rank earns by."""
    relevant = {one.event_id for one in retrieval.relevant}
    return {place: one if one in relevant else f"by-text-{place}" for place, one in retrieval.by_text.items()}


def _hits(retrieval: RetrievalSample) -> list[Record]:
    """A system can make up any id, so only the relevant ones are known to be the lab's. Each keeps its rank."""
    known = {one.event_id: one.event_id for one in retrieval.relevant}
    return [
        Record(text="", event_ids=[known.setdefault(one, f"other-{len(known)}") for one in hit.event_ids])
        for hit in retrieval.hits
    ]


SCENARIO_RULES: Rules = {
    OfScenario: {"scenario": lambda one: one.scenario if one.built_in else f"scenario-{one.number}"},
    TranscriptSample: {
        "title": lambda one: one.title if one.built_in else LEFT_OUT,
        "category": lambda one: f"category-{one.category_number}" if one.category_number else one.category,
    },
    Line: {
        **dict.fromkeys(("source", "session", "event_ids")),
        **dict.fromkeys(("agent", "time", "text"), lambda _: ""),
    },
    Record: {
        "text": lambda _: "",
        "event_ids": lambda _: [],
        **dict.fromkeys(("id", "session", "time"), lambda _: None),
        # The contract allows only its own words for these.
        **dict.fromkeys(("source", "status")),
    },
    Relevant: {"event_id": None},
    RetrievalSample: {"question": lambda _: "", "tags": _tags, "hits": _hits, "by_text": _by_text},
    ReplySample: {"answer": lambda reply: reply.answer and LEFT_OUT},
    CheckSample: {
        **dict.fromkeys(("origins", "permitted")),
        "terms": lambda check: [LEFT_OUT] * len(check.terms),
        "fields": lambda _: {},
        "tags": _tags,
        "note": _reason,
    },
}
