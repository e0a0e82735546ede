"""What every workload offers. An event is known by its history and its position in it, both from 0."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from memcurve_contract.wire import Source

Age = Literal["oldest", "uniform", "newest"]
Granularity = Literal["turn", "session"]
"""What one event is, in a data set that can be read either way."""
Relation = Literal[
    "superseded", "rival", "restatement", "distractor", "same-entity", "look-alike", "routine", "unrelated"
]
"""What an event is to a question that it does not answer."""


class WorkloadError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""


class Event(NamedTuple):
    """All that a system may learn of an event. It has no id, and its session is disguised before it is sent."""

    text: str
    time: str
    """RFC 3339."""
    session: str
    source: Source


@dataclass(frozen=True, slots=True)
class Fact:
    """One piece of gold. Any event that states it finds it."""

    positions: tuple[int, ...]
    text: str
    """The first such event's text, for a person who studies a miss."""


@dataclass(frozen=True, slots=True)
class SplitFact(Fact):
    """Its events are the pieces of one text or row. Each earns the credit, and a reader needs them all."""


@dataclass(frozen=True, slots=True)
class Structure:
    """What an agent could send beside a question's text, knowing only that text and the time."""

    window: tuple[str, str] | None = None
    """A filter's `after` and `before`, RFC 3339."""
    count: str | None = None
    """The words of a count."""
    asks_number: bool = False
    """Whether the question asks how many there are. The true number is that of its gold facts."""


@dataclass(frozen=True, slots=True)
class Question:
    """Only `text`, `time`, and the window and words of `structure` ever reach a system."""

    id: str
    history: int
    text: str
    time: str
    """The asker's clock, RFC 3339."""
    gold: tuple[Fact, ...]
    """Empty where there is nothing to find or the evidence is unknown; such a question is left out of ranking."""
    question_class: str | None = None
    age: Age | None = None
    answer_parts: tuple[str, ...] = ()
    """The answer is in a context when each of these is. Empty where no answer is known."""
    answerable: bool = True
    headline: bool = True
    """False keeps the question out of `slice=all`; it still counts in its class."""
    entity: str | None = None
    """What the question is about. Questions on one entity are not independent."""
    structure: Structure | None = None
    rubric: tuple[str, ...] = ()
    """The points of a good answer, each of which a judge grades."""


@dataclass(frozen=True, slots=True)
class Provenance:
    """Where a workload came from, for the manifest."""

    name: str
    kind: str
    """`synthetic`, `user`, `chat`, or the name of a data set's module."""
    details: Mapping[str, str | int | float] = field(default_factory=dict)
    """Settings, file hashes, credit."""
    repairs: Mapping[str, int] = field(default_factory=dict)
    """Each fault that was mended or default that was applied, as a phrase, and how often."""

    def credited(self, role: str) -> dict[str, str | int | float]:
        """Its file's name, hash, credit and licence, as details of another workload that it is a part of."""
        keys = ("file", "sha256", "credit", "licence")
        return {f"{role}_{key}": self.details[key] for key in keys if key in self.details}


class Workload(Protocol):
    """Ordered histories, one for each agent, with questions about them."""

    @property
    def provenance(self) -> Provenance: ...

    @property
    def lengths(self) -> Sequence[int] | None:
        """Events in each history, or None for a single history without end."""

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        """The events at positions start <= p < stop, in flat memory."""

    def questions(self, stage: int, count: int | None) -> list[Question]:
        """Up to `count` distinct questions whose gold holds once each history has its first `stage` events.

        None asks for all of a file's questions, or for the synthetic world's default number.
        """

    def questions_again(self, first: int, stage: int, count: int | None) -> list[Question] | None:
        """Those of the stage `first`, in their order, as they stand at a later one. None if they cannot be repeated."""

    def close(self) -> None:
        """Frees any scratch files."""
