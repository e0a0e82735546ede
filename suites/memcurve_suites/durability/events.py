"""The suite's events. Each has a number, and a mark in its text by which a record without ids is still recognised."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from random import Random

import orjson

from memcurve_suites.common.id_mapping import IdMapping

KILLED, CONCURRENT, CONTROL, CORRECTED = HISTORIES = range(4)
"""Each part of the suite has an agent of its own."""

_START = datetime(2025, 1, 6, 8, tzinfo=UTC)
_SESSION_EVENTS = 25
_MARK = re.compile(r"\bn[0-9a-f]{12}\b")
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_THINGS = ("ladder", "telescope", "violin", "kayak", "loom", "projector", "tent", "anvil", "compass", "easel")
_PLACES = ("attic", "boathouse", "cellar", "garage", "workshop", "shed", "studio", "barn")
_SENTENCES = (
    "{who} keeps the {thing} in the {place} at {town}.",
    "{who} lent a {thing} to {other} from {town}.",
    "{other} repaired the {thing} that {who} bought in {town}.",
    "The {place} in {town} was cleared by {who} and {other}.",
)


class Diary:
    """One agent's events, numbered from 0 as they are made. All follows from the seed."""

    def __init__(self, seed: int, history: int, salt: str) -> None:
        self._seed, self._history, self._id_mapping = seed, history, IdMapping(seed)
        self.agent = self._id_mapping.agent(history, salt)
        self.texts: list[str] = []
        self._marks: dict[str, int] = {}

    @property
    def now(self) -> datetime:
        return _START + timedelta(minutes=len(self.texts))

    def add(self, statement: str) -> int:
        number = len(self.texts)
        mark = "n" + blake2b(f"{self._seed} {number}".encode(), digest_size=6).hexdigest()
        self._marks[mark] = number
        self.texts.append(f"Note {mark}: {statement}")
        return number

    def add_everyday(self, count: int) -> list[int]:
        """An event's text depends on its number alone, however the requests were cut."""
        first = len(self.texts)
        return [self.add(everyday(Random(f"{self._seed} event {n}"))) for n in range(first, first + count)]

    def ids(self, numbers: Sequence[int]) -> list[str]:
        return self._id_mapping.event_ids(self._history, numbers)

    def encoded(self, numbers: Sequence[int]) -> list[bytes]:
        return [
            orjson.dumps(
                {
                    "id": event_id,
                    "text": self.texts[number],
                    "time": _START + timedelta(minutes=number),
                    "session": self._id_mapping.session(self._history, str(number // _SESSION_EVENTS)),
                    "source": "user",
                    "metadata": {},
                }
            )
            for number, event_id in zip(numbers, self.ids(numbers), strict=True)
        ]

    def numbers_of(self, event_ids: Iterable[str], text: str = "") -> set[int]:
        """The events that a record stands for: by its ids, or failing that by the marks in its text."""
        located = filter(None, map(self._id_mapping.locate, event_ids))
        by_id = {number for history, number in located if history == self._history and number < len(self.texts)}
        return by_id or {self._marks[mark] for mark in _MARK.findall(text) if mark in self._marks}


def invented_name(chance: Random) -> str:
    return "".join(chance.choices(_SYLLABLES, k=4)).capitalize()


def everyday(chance: Random) -> str:
    who, other, town = (invented_name(chance) for _ in range(3))
    return " ".join(
        sentence.format(who=who, other=other, town=town, thing=chance.choice(_THINGS), place=chance.choice(_PLACES))
        for sentence in chance.sample(_SENTENCES, chance.randint(1, 3))
    )
