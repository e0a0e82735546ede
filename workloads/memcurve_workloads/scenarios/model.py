"""A scenario that is ready to be played: its values filled in, and each step placed in time."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from random import Random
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
_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]
_GIVEN = ("n", "r", "l", "nda", "ric", "mir", "lia", "vin", "th", "ssa", "nor", "dra")
_FAMILY = ("berg", "cott", "croft", "ham", "kins", "ley", "more", "shaw", "ski", "stein", "ward", "worth")
_PLACES = ("beck", "bourne", "bridge", "bury", "combe", "dale", "ford", "haven", "holm", "mouth", "stead", "wick")
_WORDS = ("x", "k", "m", "nt", "sk", "lt", "rn", "ck", "mp", "rb", "ft", "nk")
_SLOT = re.compile(r"\{\{(?P<literal>[^{}]*)\}\}|\{(?P<inner>[a-z_]\w*|new [a-z]+|[^{}|]*\|[^{}]*)\}")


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


def _coined(chance: Random, syllables: int, endings: tuple[str, ...]) -> str:
    return "".join(chance.choices(_SYLLABLES, k=syllables)) + chance.choice(endings)


KINDS: dict[str, Callable[[Random], str]] = {
    "name": lambda chance: _coined(chance, 3, _GIVEN).title(),
    "surname": lambda chance: _coined(chance, 3, _FAMILY).title(),
    "place": lambda chance: _coined(chance, 3, _PLACES).title(),
    "word": lambda chance: _coined(chance, 3, _WORDS),
    "code": lambda chance: "".join(chance.choices("BDHKNQRTWX", k=3)) + str(chance.randrange(10_000, 100_000)),
    "number": lambda chance: str(chance.randrange(1_000_000, 10_000_000)),
}
"""Each has millions of values, all one word long, so that no other text holds one by chance."""


class Values:
    """Those of one scenario. None is given out twice in a run, whose scenarios all share `taken`."""

    def __init__(self, seed: int, scenario: str, taken: set[str]) -> None:
        self._stem, self._taken = f"{seed}/{scenario}", taken
        self._chance = Random(f"{self._stem} wording")
        self.named: dict[str, str] = {}

    def declare(self, name: str, kind: str) -> None:
        self.named[name] = self._draw(kind, Random(f"{self._stem}/{name}"))

    def fill(self, text: str) -> str:
        """Fills in `{name}`, `{new KIND}` and `{one wording|another}`. `{{text}}` gives `{text}`."""
        return _SLOT.sub(self._filled, text)

    def _filled(self, slot: re.Match[str]) -> str:
        if (inner := slot["inner"]) is None:
            return f"{{{slot['literal']}}}"
        if "|" in inner:
            return self._chance.choice(inner.split("|"))
        if inner.startswith("new "):
            return self._draw(inner.removeprefix("new "), self._chance)
        if inner not in self.named:
            raise ValueError(f"{{{inner}}} is not under `values`. Add it there, or write {{{{{inner}}}}} for braces")
        return self.named[inner]

    def _draw(self, kind: str, chance: Random) -> str:
        if kind not in KINDS:
            raise ValueError(f"{kind!r} is no kind of value. Choose from: {', '.join(KINDS)}")
        while (value := KINDS[kind](chance)).lower() in self._taken:
            pass
        self._taken.add(value.lower())
        return value
