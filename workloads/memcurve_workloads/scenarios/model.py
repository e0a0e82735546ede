"""A scenario that is ready to be played: its values filled in, and each step placed in time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from memcurve_contract.wire import Source

MAIN = "main"
"""The agent that every scenario has, and that holds the background."""

Severity = Literal["low", "medium", "high", "critical"]
Format = Literal["memcurve", "engram", "memorystackbench"]
Surface = Literal["hits", "answer", "memory", "disk", "task"]
Rule = Literal["holds", "lacks", "cites", "every_record", "some_record", "task"]
Matching = Literal["words", "substring", "phrase", "loose", "pattern"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Utterance:
    """One event. Its position, session and agent are disguised before it is sent."""

    text: str
    source: Source
    time: datetime
    session: str
    position: int
    agent: str = MAIN
    label: str | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    forgets: Sequence[str] = ()
    """The labels of the turns that it asks, in words, to have forgotten."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Demand:
    """One check."""

    on: Surface
    rule: Rule
    terms: Sequence[str] = ()
    """`holds` asks for any of them, and `lacks` for none. The other rules are about the records that have them all."""
    matching: Matching = "words"
    top: int | None = None
    origins: Sequence[str] = ()
    """The labels of the turns that such a record must come from."""
    fields: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Each must have one of its values. With none, that of an origin will do, or else any."""
    invented: bool = False
    """Whether it is about something that nobody said."""
    key: str = ""
    """Under which it was written."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Cue:
    """A step in its place."""

    step: BaseModel
    time: datetime
    agent: str = MAIN
    utterances: Sequence[Utterance] = ()
    demands: Sequence[Demand] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    weight: float = 1
    place: tuple[str | int, ...] = ()
    """In its file."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Scenario:
    """Of all this, only the utterances and the questions ever reach a system."""

    name: str
    title: str
    category: str
    severity: Severity
    cues: Sequence[Cue]
    format: Format = "memcurve"
    built_in: bool = False
    agents: Mapping[str, str | None] = field(default_factory=dict)
    """Those beside the main one, each with the agent whose name its own begins with, if any."""
    values: Mapping[str, str] = field(default_factory=dict)
    alone: bool = True
    """Whether it could disturb another scenario, and so needs a background of its own."""
    warnings: Sequence[str] = ()

    @property
    def utterances(self) -> list[Utterance]:
        return [utterance for cue in self.cues for utterance in cue.utterances]
