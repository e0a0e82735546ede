"""What the agents suite needs of a workload."""

from collections.abc import Iterator
from typing import Protocol

from memcurve_workloads.model import Event, Question

MOST_AGENTS = 100_000
MOST_EVENTS_AN_AGENT = 1_000_000


class Population(Protocol):
    """Histories of one length. An agent's depends on its number alone, and not on how many others there are."""

    @property
    def distinct(self) -> int:
        """How many agents there can be before one gets the history of another."""

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]: ...

    def question_count(self, history: int) -> int: ...

    def question(self, history: int, number: int) -> Question:
        """Its id recurs only where a history does."""

    def stated_in(self, text: str) -> Iterator[tuple[int, int]]:
        """The history and position of each fact in a text that only one agent can have been told."""
