"""An endless, seeded history of an agent's notes. methodology/synthetic-world.md describes it."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, islice

from memcurve_workloads.model import Event, Provenance, Question, Relation, WorkloadError
from memcurve_workloads.synthetic.history import History, relation
from memcurve_workloads.synthetic.questions import QuestionChooser
from memcurve_workloads.synthetic.timeline import ROUND

GENERATOR_VERSION = 2
"""Raise it with any change to an event or a question: figures from two versions do not compare."""

MAX_EVENTS = 100_000_000
"""Soon after this, support cases and owners would recur and gold would no longer be true."""

_DEFAULT_QUESTIONS = 200


class SyntheticWorld:
    """An agent's notes on a growing estate of services, written from facts, with questions that hold at any stage."""

    def __init__(self, seed: int, portuguese_share: float = 0.0) -> None:
        if not 0 <= portuguese_share <= 1:
            raise WorkloadError(
                f"synthetic world: portuguese_share is {portuguese_share}, which is no share. "
                "Give a number from 0 (all English) to 1 (all Portuguese)."
            )
        self._seed = seed
        self._portuguese_share = portuguese_share
        # Kept between calls, so that reading in batches does not build the same episodes again.
        self._history = lru_cache(maxsize=1)(partial(History, seed, portuguese_share=portuguese_share))
        # The panel needs the first stage's questions beside each later one's.
        self._questions = lru_cache(maxsize=3)(self._choose)

    def __reduce__(self) -> tuple[type["SyntheticWorld"], tuple[int, float]]:
        return SyntheticWorld, (self._seed, self._portuguese_share)

    @property
    def provenance(self) -> Provenance:
        details = {
            "seed": self._seed,
            "portuguese_share": self._portuguese_share,
            "generator_version": GENERATOR_VERSION,
        }
        return Provenance(name="synthetic", kind="synthetic", details=details)

    @property
    def lengths(self) -> None:
        return None

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        """Each history is a world of its own, with the same services and other facts."""
        if history < 0:
            raise WorkloadError(f"synthetic world: there is no history {history}. Number histories from 0.")
        if not 0 <= start <= stop <= MAX_EVENTS:
            raise WorkloadError(
                f"synthetic world: there are no events from {start:,} to {stop:,}. "
                f"Ask for a rising range between 0 and {MAX_EVENTS:,}."
            )
        first, skipped = divmod(start, ROUND)
        rounds = map(self._history(history).round, range(first, stop // ROUND + 1))
        return islice(chain.from_iterable(rounds), skipped, skipped + stop - start)

    def questions(self, stage: int, count: int | None) -> list[Question]:
        """Questions about history 0. A shorter list is a prefix of a longer one."""
        if not 1 <= stage <= MAX_EVENTS:
            raise WorkloadError(
                f"synthetic world: stage {stage:,} is out of range. Choose a stage from 1 to {MAX_EVENTS:,}."
            )
        if count is None:
            count = _DEFAULT_QUESTIONS
        if count < 0:
            raise WorkloadError(f"synthetic world: cannot ask {count} questions. Give a count of 0 or more.")
        return list(self._questions(stage, count))

    def _choose(self, stage: int, count: int) -> list[Question]:
        return list(islice(QuestionChooser(self._history(0), stage).questions(), count))

    def questions_again(self, first: int, stage: int, count: int | None) -> list[Question]:
        """Those that the stage asks anyway, most of its `oldest`, are the very same, so they are asked only once."""
        own = {question.id: question for question in self.questions(stage, count)}
        chooser = QuestionChooser(self._history(0), stage)
        return [own.get(question.id) or chooser.again(question) for question in self.questions(first, count)]

    def relation(self, question: Question, position: int) -> Relation:
        """What an event that is not among a question's gold is to that question. No system is ever told."""
        return relation(self._history(question.history), question, position)

    def close(self) -> None:
        """Frees what it has built. A run keeps the world to its end, to label misses."""
        self._history.cache_clear()
        self._questions.cache_clear()
