"""What the adapter asks of Qdrant, whether that is a server or the embedded engine."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memcurve_contract.wire import Component

Payload = dict[str, Any]

TENANT, SESSION, PAIRS, TIME = "agent", "session", "metadata", "time"
"""The payload's indexed fields."""


@dataclass(frozen=True)
class Point:
    """An event, as Qdrant keeps it."""

    id: str
    vector: list[float]
    payload: Payload


@dataclass(frozen=True)
class Selection:
    """The points of one agent that have all of these keywords, within these times."""

    agent: str
    keywords: Sequence[tuple[str, str]] = ()
    after: datetime | None = None
    before: datetime | None = None

    @property
    def matches(self) -> list[tuple[str, str]]:
        return [(TENANT, self.agent), *self.keywords]

    @property
    def narrowed(self) -> bool:
        return bool(self.keywords or self.after or self.before)


class Engine(ABC):
    """One collection for all agents. Only `prepare`, `components` and `close` may be called before it exists."""

    version: str
    exists: bool

    @abstractmethod
    def prepare(self, dimension: int) -> None:
        """Creates whatever is missing of the collection and its payload indexes."""

    @abstractmethod
    def insert(self, points: Sequence[Point]) -> None:
        """Adds those whose ids are new."""

    @abstractmethod
    def search(self, vector: list[float], among: Selection, limit: int) -> list[tuple[Payload, float]]:
        """The nearest, with their cosines."""

    @abstractmethod
    def count(self, among: Selection) -> int: ...

    @abstractmethod
    def page(self, among: Selection, start: str | None, limit: int) -> tuple[list[Payload], str | None]:
        """Points in the order of their ids, and the id at which the next page starts."""

    @abstractmethod
    def delete(self, ids: Sequence[str]) -> int:
        """Says how many of them it held."""

    @abstractmethod
    def delete_all(self, among: Selection) -> None: ...

    @abstractmethod
    def settle(self) -> bool:
        """Whether the optimisers have nothing left to do, and the segments are flushed."""

    @abstractmethod
    def components(self) -> list[Component]: ...

    @abstractmethod
    def close(self) -> None: ...
