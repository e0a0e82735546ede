"""Agents whose histories are stretches of a file's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

from memcurve_workloads.agents.population import MOST_AGENTS
from memcurve_workloads.model import Event, Fact, Question, Workload, WorkloadError


class Stretches:
    """Implements `Population`. Each history gives its first stretch before any gives a second, and then all recur."""

    def __init__(self, workload: Workload, length: int, questions: Sequence[Question]) -> None:
        self._workload, lengths = workload, workload.lengths or []
        self._stretches = list(islice(_stretches(lengths, length), MOST_AGENTS))
        if not self._stretches:
            raise WorkloadError(
                f"{workload.provenance.name}: its longest history has {max(lengths, default=0):,} events, and an agent "
                f"needs {length:,}. Lower options.events_per_agent, or set options.filler."
            )
        self.distinct = len(self._stretches)
        self._questions: dict[tuple[int, int], list[Question]] = defaultdict(list)
        for question in questions:
            for start in {position - position % length for fact in question.gold[:1] for position in fact.positions}:
                gold = tuple(_within(fact, start, length) for fact in question.gold)
                if all(fact.positions for fact in gold):
                    # Its age was that in the whole history.
                    self._questions[question.history, start].append(replace(question, gold=gold, age=None))

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        source, offset = self._stretch(history)
        return self._workload.events(source, offset + start, offset + stop)

    def question_count(self, history: int) -> int:
        return len(self._questions.get(self._stretch(history), ()))

    def question(self, history: int, number: int) -> Question:
        return replace(self._questions[self._stretch(history)][number], history=history, structure=None)

    def stated_in(self, text: str) -> Iterator[tuple[int, int]]:
        """Any two of a file's histories may say the same."""
        return iter(())

    def _stretch(self, history: int) -> tuple[int, int]:
        return self._stretches[history % self.distinct]


def _stretches(lengths: Sequence[int], length: int) -> Iterator[tuple[int, int]]:
    """Each one's history and first position."""
    left = list(enumerate(lengths))
    for start in count(0, length):
        if not (left := [(history, events) for history, events in left if start + length <= events]):
            return
        yield from ((history, start) for history, _ in left)


def _within(fact: Fact, start: int, length: int) -> Fact:
    return replace(fact, positions=tuple(at - start for at in fact.positions if start <= at < start + length))
