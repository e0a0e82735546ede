"""Histories with facts planted in them, and the questions on those."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from heapq import heappush, heappushpop
from itertools import chain, islice, permutations, zip_longest
from typing import NamedTuple

from memcurve_workloads.model import Age, Event, Fact, Question
from memcurve_workloads.planting.wording import MENTIONS, PAIRS, RELATIONS, STATEMENTS, Vocabulary, literal_question
from memcurve_workloads.synthetic.chance import Scatter, draws

Events = Callable[[int, int, int], Iterator[Event]]
_DEFAULT_QUESTIONS = 200
_ANSWERABLE_FOR_EACH_UNANSWERABLE = 5
_AGE_WINDOWS = 5
GROUP = 4
"""Events for each fact: itself and its near misses."""
_STATED = 3
_ORDERS = tuple(permutations(range(GROUP)))
_SPREAD = 24
_THINNING_FROM = 4000


class Group(NamedTuple):
    """Where one fact and its near misses lie, the planted events counted in."""

    number: int
    positions: tuple[int, ...]
    """The fact's comes first."""
    rank: int
    """The lowest are asked first."""


class Wording(NamedTuple):
    texts: tuple[str, ...]
    """In the order of the group's positions."""
    person: str
    answer: str
    question: str
    paraphrased: bool
    unanswerable: str


class Facts:
    """What each planted fact says and where it lies: a pure function of the seed, the history and its length.

    A fact is one corner of a square of two people and two topics. Two more corners are told as near misses, with a
    mention that states nothing. The fourth corner is never told, so a question about it has no answer.
    """

    def __init__(self, seed: int, share: float, vocabulary: Vocabulary) -> None:
        self._seed = seed
        self._gap = round(GROUP * (1 - share) / share)
        self._vocabulary = vocabulary
        self._people = Scatter(f"planted people/{seed}", len(vocabulary.people) or 1)
        self.most = min(
            len(vocabulary.people) // 2 * len(PAIRS), *(len(pool) // _STATED for pool in vocabulary.values.values())
        )
        """Beyond so many facts in a history, a name or a value would recur."""

    def groups(self, history: int, length: int) -> Iterator[Group]:
        """One group in each stretch of a history of `length` events. Each planted event follows one of those."""
        for number, (start, stop) in zip(range(self.most), self._stretches(length), strict=False):
            rank, order, offset, *steps = draws(f"planted/{self._seed}/{history}/{number}", 3 + GROUP)
            # Close together, so that a stage which holds a fact soon holds its near misses.
            spread = min(_SPREAD, stop - start)
            first = start + 1 + offset % (stop - start - spread + 1) + number * GROUP
            rising = [first + step + index for index, step in enumerate(sorted(step % spread for step in steps))]
            yield Group(number, tuple(rising[index] for index in _ORDERS[order % len(_ORDERS)]), rank)

    def wording(self, history: int, number: int) -> Wording:
        # Agents share people and topics, so a system that mixes them up gives another agent's value.
        couple, pair = number // len(PAIRS), (number + history + self._seed) % len(PAIRS)
        kind, topics = PAIRS[pair]
        person, other = (self._vocabulary.people[index] for index in self._people.run(2 * couple, 2))
        side, paraphrased, *forms = draws(f"planted wording/{self._seed}/{history}/{number}", 2 + GROUP)
        topic, twin = topics[side % 2], topics[1 - side % 2]
        pool = self._vocabulary.values[kind]
        scatter = Scatter(f"planted values/{self._seed}/{history}", len(pool))
        values = [pool[index] for index in scatter.run(_STATED * number, _STATED)]
        told = (
            (STATEMENTS, person, topic, values[0]),
            (STATEMENTS, person, twin, values[1]),
            (STATEMENTS, other, topic, values[2]),
            (MENTIONS, person, topic, ""),
        )
        relation = RELATIONS[couple % len(RELATIONS)]
        texts = tuple(
            frames[form % len(frames)].format(relation=relation, person=who, noun=what.noun, value=value)
            for form, (frames, who, what, value) in zip(forms, told, strict=True)
        )
        question = topic.paraphrase.format(person) if paraphrased % 2 else literal_question(kind, topic, person)
        return Wording(texts, person, values[0], question, bool(paraphrased % 2), literal_question(kind, twin, other))

    def _stretches(self, length: int) -> Iterator[tuple[int, int]]:
        """They lengthen in a long history, which so has facts at every scale and yet few. The last takes the rest."""
        start = 0
        while start + 2 * (size := self._gap * max(start, _THINNING_FROM) // _THINNING_FROM) <= length:
            yield start, start + size
            start += size
        if length:
            yield start, length


class Planted:
    def __init__(self, events: Events, lengths: Sequence[int], facts: Facts) -> None:
        self._host_events = events
        self._host_lengths = lengths
        self._facts = facts
        # A history is read in many batches.
        self._layout = lru_cache(maxsize=1)(self._lay_out)
        self.lengths = tuple(n + GROUP * sum(1 for _ in self._groups(history)) for history, n in enumerate(lengths))

    def planted_before(self, history: int, position: int) -> int:
        return bisect_left(self._layout(history), (position,))

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        stop = min(stop, self.lengths[history])
        if start >= stop:
            return
        first, last = self.planted_before(history, start), self.planted_before(history, stop)
        planted = {position: (number, role) for position, number, role in self._layout(history)[first:last]}
        # A planted event takes all but its text from the host's event before it, which may lie before `start`.
        host = self._host_events(history, start - first - (start in planted), stop - last)
        neighbour = next(host)
        for position in range(start, stop):
            if position in planted:
                number, role = planted[position]
                yield neighbour._replace(text=self._facts.wording(history, number).texts[role])
            else:
                neighbour = neighbour if position == start else next(host)
                yield neighbour

    def questions(self, stage: int, count: int | None) -> list[Question]:
        count = _DEFAULT_QUESTIONS if count is None else count
        return list(islice(self._questions(stage, count), count))

    def questions_again(self, first: int, stage: int, count: int | None) -> list[Question]:
        return [self._asked_at(stage, question) for question in self.questions(first, count)]

    def _asked_at(self, stage: int, question: Question) -> Question:
        stored = min(stage, self.lengths[question.history])
        (latest,) = self.events(question.history, stored - 1, stored)
        return replace(question, time=latest.time, age=question.age and _age(question.gold[0].positions[0], stored))

    def _questions(self, stage: int, count: int) -> Iterator[Question]:
        for index, (history, group, age) in enumerate(self._chosen(stage, count)):
            wording, name = self._facts.wording(history, group.number), f"planted-{history}-{group.number}"
            stored = min(stage, self.lengths[history])
            (latest,) = self.events(history, stored - 1, stored)
            yield Question(
                id=name,
                history=history,
                text=wording.question,
                time=latest.time,
                gold=(Fact(group.positions[:1], wording.texts[0]),),
                question_class="planted-paraphrased" if wording.paraphrased else "planted-literal",
                age=age,
                answer_parts=(wording.answer,),
                entity=name,
            )
            if index % _ANSWERABLE_FOR_EACH_UNANSWERABLE == 0:
                yield Question(
                    id=f"{name}-untold",
                    history=history,
                    text=wording.unanswerable,
                    time=latest.time,
                    gold=(),
                    question_class="planted-unanswerable",
                    answerable=False,
                    entity=name,
                )

    def _chosen(self, stage: int, count: int) -> Iterator[tuple[int, Group, Age]]:
        """Facts that are stored with all their near misses, taking the ages in turn."""
        best: dict[Age, list[tuple[int, int, Group]]] = {"oldest": [], "uniform": [], "newest": []}
        for history, length in enumerate(self.lengths):
            for group in self._groups(history):
                if max(group.positions) >= stage:
                    break
                heap = best[_age(group.positions[0], min(stage, length))]
                (heappush if len(heap) < count else heappushpop)(heap, (-group.rank, history, group))
        ranked = [[(h, group, age) for _, h, group in sorted(heap, reverse=True)] for age, heap in best.items()]
        return filter(None, chain.from_iterable(zip_longest(*ranked)))

    def _groups(self, history: int) -> Iterator[Group]:
        return self._facts.groups(history, self._host_lengths[history])

    def _lay_out(self, history: int) -> list[tuple[int, int, int]]:
        """The position, fact and role of each planted event, in order."""
        groups = self._groups(history)
        return sorted((at, group.number, role) for group in groups for role, at in enumerate(group.positions))


def _age(position: int, stored: int) -> Age:
    window = position * _AGE_WINDOWS // stored
    return "oldest" if window == 0 else "newest" if window == _AGE_WINDOWS - 1 else "uniform"
