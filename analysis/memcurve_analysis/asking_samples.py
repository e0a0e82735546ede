"""Samples of what is asked beside the measured questions: counts, a second look at misses, filters and losses."""

from typing import Literal

from pydantic import BaseModel, Field

from memcurve_analysis.base_samples import BaseSample, Call, Trial

Use = Literal["sent", "unsupported", "off"]
"""What became of a question's filter or count. Unless it was sent, the system got the text alone."""
FirstKind = Literal[
    "superseded", "rival", "restatement", "distractor", "same-entity", "look-alike", "routine", "unrelated",
    "neighbour", "same-session", "other-session", "unknown", "nothing",
]  # fmt: skip

WORLD_KINDS: dict[FirstKind, str] = {
    "superseded": "an earlier value of what was asked",
    "rival": "another fact of the same kind about the same entity",
    "restatement": "a restatement of another fact of the same entity",
    "distractor": "a note that names the entity and states nothing",
    "same-entity": "any other fact of the same entity",
    "look-alike": "a fact of the same kind about another entity",
    "routine": "a routine job",
    "unrelated": "any other note",
}
FILE_KINDS: dict[FirstKind, str] = {
    "neighbour": "the event just before or after a gold one, in its session",
    "same-session": "another event of a session that holds gold",
    "other-session": "an event of another session",
}
COMMON_KINDS: dict[FirstKind, str] = {
    "unknown": "a hit with no text, no new id, or an id that was not stored",
    "nothing": "no hit but gold",
}
FIRST_KINDS = WORLD_KINDS | FILE_KINDS | COMMON_KINDS


class TimeFilter(BaseModel):
    """A question's time window, in RFC 3339."""

    after: str
    before: str


class CountSample(Call):
    """One `/v1/count`, with the truth."""

    kind: Literal["count"] = "count"
    question: int
    """Its place among the stage's measured queries, from 0."""
    words: str
    count: int | None = None
    """None if the call failed."""
    true_events: int
    """The events that state the question's gold, restatements included."""
    true_count: int | None
    """The number that the question asks for. None if it asks for none."""


class Attempt(BaseModel):
    """A call after the stage's measurements, which cannot fail its cell."""

    outcome: Literal["ok", "error", "timeout", "stopped"] = "ok"
    note: str = ""


class DeeperAsking(Attempt):
    """A missed question, asked again as before but for more hits."""

    depth: int
    ranks: list[int | None] = []
    """For each fact that was missed, its rank now, or None if it lies deeper still."""


class MissSample(BaseSample):
    """An answered question of which a fact was not in the first k ranks."""

    kind: Literal["miss"] = "miss"
    question: int
    """Its place among the stage's measured queries, from 0."""
    first: FirstKind
    """What stood at the best rank that was not gold."""
    deeper: DeeperAsking | None = None


class WindowQuery(Attempt):
    """A query under a time window in which at least k events share a word with it."""

    events: int
    """In the window."""
    hits: int = 0
    outside: int | None = None
    """Hits that name an event outside the window. None if there were hits, and none named any event."""


class WindowsSample(BaseSample):
    """A stage's queries under filters that each admit a hundredth of one history."""

    kind: Literal["windows"] = "windows"
    k: int
    supported: bool
    """Whether the system declares `filter`."""
    queries: list[WindowQuery] = Field(default_factory=list)
    """Empty where no such window holds k events."""


class LossSample(Trial):
    """Acknowledged events, drawn at random and looked for once the stage had been measured."""

    trial: Literal["losses"] = "losses"
    events: int
    """That they were drawn from."""
    checked: int = 0
    gone: int = 0
    undecided: int = 0
    """Those that were not found, where nothing shows that they would have been if they were held."""
    by_design: bool
    """Whether the system says that it forgets."""
    learns: bool = False
    """Whether the check was given up, as asking changed the system's answers and questions were still to come."""
