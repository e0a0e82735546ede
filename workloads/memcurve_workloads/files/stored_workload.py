"""The workload that a filled store offers."""

from collections.abc import Iterator

from memcurve_workloads.files.store import Store, StoredQuestion
from memcurve_workloads.model import Event, Fact, Provenance, Question


class StoredWorkload:
    def __init__(self, store: Store, provenance: Provenance) -> None:
        self._store = store
        self.provenance = provenance
        self.lengths = tuple(store.lengths)

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        return self._store.events(history, start, stop)

    def questions(self, stage: int, count: int | None) -> list[Question]:
        numbers = self._store.question_numbers(stage)
        if count is not None and count < len(numbers):
            # Even steps give each class its share of the file, so a sample's mean estimates the whole's.
            numbers = [numbers[(2 * step + 1) * len(numbers) // (2 * count)] for step in range(count)]
        return [self._asked_at(stage, self._store.question(number)) for number in sorted(numbers)]

    def names_of(self, history: int, position: int) -> tuple[str, str]:
        """The agent and the id by which a user's file of questions names one of their events."""
        return self._store.agents[history], self._store.event_id(history, position)

    def close(self) -> None:
        self._store.close()

    def _asked_at(self, stage: int, stored: StoredQuestion) -> Question:
        history = stored.history
        texts = stored.evidence_texts or [self._event(history, position).text for position in stored.evidence]
        return Question(
            id=stored.id,
            history=history,
            text=stored.text,
            time=stored.time or self._event(history, min(stage, self.lengths[history]) - 1).time,
            gold=tuple(Fact((position,), text) for position, text in zip(stored.evidence, texts, strict=True)),
            question_class=stored.question_class,
            answer_parts=tuple(stored.answer_parts),
            answerable=stored.answerable,
            headline=stored.headline,
        )

    def _event(self, history: int, position: int) -> Event:
        (event,) = self.events(history, position, position + 1)
        return event
