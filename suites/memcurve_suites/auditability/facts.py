"""The planted facts. Every name, value, source, session and time follows from the seed."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import cycle
from random import Random
from typing import get_args

from memcurve_contract.wire import Event, Source
from memcurve_suites.common.id_mapping import IdMapping
from memcurve_suites.common.sentences import invented_name

AUDITED, STRANGER = HISTORIES = range(2)

_START = datetime(2025, 2, 3, 8, tzinfo=UTC)
_ATTRIBUTES = ("door code", "account number", "licence number", "booking reference", "parking permit")
_PLACES = ("bakery", "clinic", "library", "marina", "theatre", "garden centre", "swimming pool")
_STATEMENTS = ("The {attribute} of {place} is {value}.", "For the record, the {attribute} of {place} is {value}.")
_CHANGES = ("The {attribute} of {place} is now {value}.", "The {attribute} of {place} has changed to {value}.")


@dataclass(frozen=True, slots=True)
class Fact:
    """An event, and the value by which it is known however a system rewrites it."""

    attribute: str
    place: str
    value: str
    event: Event

    @property
    def question(self) -> str:
        return f"What is the {self.attribute} of {self.place}?"

    def is_in(self, *texts: str) -> bool:
        return any(self.value in text.lower() for text in texts)


def values_in(facts: Iterable[Fact], *texts: str) -> list[str]:
    return [fact.value for fact in facts if fact.is_in(*texts)]


class Planted:
    """The same for every system of a run."""

    def __init__(self, seed: int) -> None:
        self._chance, self._id_mapping = Random(f"{seed} auditability"), IdMapping(seed)
        self._values = iter(self._chance.sample(range(10**7, 10**8), 100))
        self._number, self.now = 0, _START
        self.opening: list[Fact] = []
        """Stored at the start, in this order."""
        sources: list[Source] = list(get_args(Source))
        self._chance.shuffle(sources)
        self.sourced = [self._opening(source=source) for source, _ in zip(cycle(sources), range(10))]
        shared = self._chance.choice(_ATTRIBUTES)
        self.rivals = [self._opening(shared) for _ in range(5)]
        self.erased, self.kept = [self._opening() for _ in range(2)], [self._opening() for _ in range(2)]
        # Neighbours share a place or an attribute, so that nearness in words is not enough to link versions.
        one, other = self._chance.sample(_ATTRIBUTES, 2)
        first = self._opening(one)
        self.changed = [[first], [self._opening(one)]]
        self.unchanged = self._opening(other, first.place)
        for versions in self._chance.sample(self.changed * 2, 4):
            versions.append(self._opening(versions[0].attribute, versions[0].place, templates=_CHANGES))
        self.strangers = [self._fact() for _ in range(2)]
        """Of another agent."""
        self.later, self.doomed, self.target = self._fact(), self._fact(), self._fact()
        """Stored while the chain is watched; the second is then forgotten, and the third edited on disk."""
        self.unstored = self._fact()

    def _opening(
        self, attribute: str = "", place: str = "", source: Source = "user", templates: tuple[str, ...] = _STATEMENTS
    ) -> Fact:
        self.opening.append(self._fact(attribute, place, source, templates))
        return self.opening[-1]

    def _fact(
        self, attribute: str = "", place: str = "", source: Source = "user", templates: tuple[str, ...] = _STATEMENTS
    ) -> Fact:
        chance = self._chance
        attribute = attribute or chance.choice(_ATTRIBUTES)
        place = place or f"the {invented_name(chance)} {chance.choice(_PLACES)}"
        # With letters beyond hex, so that no id or hash can hold it by chance.
        value = f"{chance.choice('gkmpqrstvwxz')}{next(self._values)}{chance.choice('gkmpqrtvwxz')}"
        self._number += 1
        self.now += timedelta(seconds=chance.randrange(600, 200_000))
        event = Event(
            id=self._id_mapping.event_ids(AUDITED, [self._number])[0],
            text=chance.choice(templates).format(attribute=attribute, place=place, value=value),
            time=self.now,
            session=self._id_mapping.session(AUDITED, str(self._number // 3)),
            source=source,
        )
        return Fact(attribute, place, value, event)
