"""Long histories of real text, made of whole sessions: pooled, mixed into a log, spread out, or taken as filler."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import NamedTuple

from memcurve_workloads.files.store import Store, StoredQuestion, evenly
from memcurve_workloads.model import Event, Provenance, Question, Workload, WorkloadError

_Session = tuple[int, str]
"""A history, and a session's name in it. Two people's sessions may have one name."""
_LONGEST_UNCUT = 50
"""A log may have no sessions at all, so gold may also enter after so many events of one."""
_GOLDEN_RATIO = 0.6180339887
"""Its multiples fill the unit interval evenly, however many are taken."""


class Pooling(NamedTuple):
    """What was done, under the names that the manifest's details give it."""

    pooled_histories: int
    pooled_gold_events: int
    """The first stage that holds all gold."""
    pooled_repeated_sessions: int
    pooled_questions_left_out: int

    @classmethod
    def of(cls, provenance: Provenance) -> "Pooling | None":
        counts = [int(provenance.details[key]) for key in cls._fields if key in provenance.details]
        return cls(*counts) if counts else None


def _words(source: Store, session: _Session) -> bytes:
    """A session is known by its words: data sets repeat theirs under other ids."""
    words = sha256()
    for _, event in source.session_events(*session):
        words.update(f"{len(event.text)} {event.text}".encode())
    return words.digest()


class _Joined:
    """Fills an empty store with one history, which holds each session once."""

    def __init__(self, store: Store) -> None:
        self._store, self._history, self._places = store, store.add_history(), store.reader_state()
        self.repeated = 0

    def add(self, source: Store, session: _Session) -> range:
        """Gives the positions of the stored copy."""
        if place := self.find(words := _words(source, session)):
            self.repeated += 1
            return place
        start = self._store.lengths[self._history]
        for _, event in source.session_events(*session):
            self._store.add_event(self._history, event._replace(session=str(start)))
        self._places.put(words, (start, stop := self._store.lengths[self._history]))
        return range(start, stop)

    def find(self, words: bytes) -> range | None:
        return range(*ends) if (ends := self._places.get(words)) else None


class _Runs:
    """Runs of one history's positions, read one after another."""

    def __init__(self, runs: Iterable[range]) -> None:
        self._runs = list(filter(None, runs))
        self._starts = [0, *accumulate(map(len, self._runs))]
        self.length = self._starts[-1]

    def between(self, start: int, stop: int) -> Iterator[range]:
        for number in range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, min(stop, self.length))):
            before = self._starts[number]
            yield self._runs[number][max(start - before, 0) : stop - before]


def pool_histories(
    path: Path, source: Store, provenance: Provenance, pooled: Store, queries: int | None, log: Store | None = None
) -> Provenance:
    """Fills `pooled` with the sessions that hold the gold of up to `queries` questions, and then with all others.

    The sessions of a `log` take the others' place.
    """
    numbers = source.question_numbers(max(source.lengths))
    # Another person's history may answer a question that its own does not.
    labelled = [number for number in numbers if (one := source.question(number)).answerable and one.evidence]
    if not labelled and log:
        raise WorkloadError(f"{path}: options.mix needs questions with evidence. Name one of `memcurve data`.")
    if not labelled:
        raise WorkloadError(
            f"{path}: options.pool needs questions with evidence, and there are none. "
            "Give some with --questions, or use --mix DATA_SET in place of --pool."
        )
    asked = [source.question(number) for number in sorted(evenly(labelled, queries))]
    gold: dict[_Session, set[int]] = defaultdict(set)
    for question in asked:
        for position in chain(*question.gold):
            gold[question.history, source.event(question.history, position).session].add(position)

    joined, moved = _Joined(pooled), dict[tuple[int, int], int]()
    for session in filter(gold.__contains__, source.sessions()):
        for copy, (position, _) in zip(joined.add(source, session), source.session_events(*session), strict=True):
            if position in gold[session]:
                moved[session[0], position] = copy
    labelled_events = pooled.lengths[0]
    for session in (log or source).sessions():
        if log or session not in gold:
            joined.add(log or source, session)

    repairs = Counter(provenance.repairs)
    for question in asked:
        owner = question.history
        repairs["questions whose gold is stored once, at the time of another copy"] += any(
            pooled.event(0, moved[owner, at]).time != source.event(owner, at).time for at in question.evidence
        )
        pooled.add_question(_following_its_gold(question, source, moved)._replace(history=0))
    done = Pooling(len(source.lengths), max(moved.values()) + 1, joined.repeated, len(numbers) - len(labelled))
    details = {**provenance.details, **done._asdict(), **({"mix_events": labelled_events} if log else {})}
    return replace(provenance, name=f"{provenance.name} (pooled)", details=details, repairs=dict(+repairs))


def _following_its_gold(
    question: StoredQuestion, source: Store, moved: Mapping[tuple[int, int], int]
) -> StoredQuestion:
    owner, texts = question.history, question.evidence_texts
    # Two copies of one event are now one piece of gold.
    places = {moved[owner, position]: place for place, position in enumerate(question.evidence)}
    return question._replace(
        evidence=list(places),
        evidence_texts=texts and [texts[place] for place in places.values()],
        evidence_lengths=[len(question.gold[place]) for place in places.values()],
        # Words such as "last week" count from the asker's own clock, and not from the last person's.
        time=question.time or source.event(owner, source.lengths[owner] - 1).time,
        # Intervals cluster by it, as they would by the history.
        entity=f"history {owner}" if len(source.lengths) > 1 else None,
    )


class Spread:
    """A pooled history's first `size` events, with the sessions that hold gold at even steps among the others."""

    def __init__(self, pooled: Workload, gold_events: int, size: int) -> None:
        self._pooled, self.provenance, self.lengths = pooled, pooled.provenance, (size,)
        cuts = _cuts(pooled.events(0, 0, size), gold_events)
        gold_starts = []
        while (first := next(cuts)) < gold_events:
            gold_starts.append(first)
        gold = [range(*ends) for ends in pairwise([*gold_starts, first])]
        runs, cut = [], first
        for number, session in enumerate(_shuffled(gold, pooled.questions(size, None))):
            before, due = cut, first + (size - first) * (2 * number + 1) // (2 * len(gold))
            while cut < due:
                cut = next(cuts)
            runs += [range(before, cut), session]
        self._runs = _Runs([*runs, range(cut, size)])
        starts = accumulate(map(len, runs), initial=0)
        shifts = {run.start: at - run.start for run, at in zip(runs, starts, strict=False) if run}
        self._gold_starts, self._shifts = gold_starts, [shifts[start] for start in gold_starts]

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        for run in self._runs.between(start, stop):
            yield from self._pooled.events(history, run.start, run.stop)

    def questions(self, stage: int, count: int | None) -> list[Question]:
        return [
            replace(one, gold=tuple(replace(fact, positions=self._moved(fact.positions)) for fact in one.gold))
            for one in self._pooled.questions(stage, count)
        ]

    def questions_again(self, first: int, stage: int, count: int | None) -> list[Question]:
        return self.questions(stage, count)

    def close(self) -> None:
        """The pooled history serves the other sizes too."""

    def _moved(self, positions: Sequence[int]) -> tuple[int, ...]:
        return tuple(at + self._shifts[bisect_right(self._gold_starts, at) - 1] for at in positions)


def _cuts(events: Iterable[Event], gold_events: int) -> Iterator[int]:
    """Where each session starts, and then where the last one ends."""
    session, start, position = None, 0, -1
    for position, event in enumerate(events):
        if event.session != session or position >= max(gold_events, start + _LONGEST_UNCUT):
            session, start = event.session, position
            yield start
    yield position + 1


def _shuffled(sessions: Sequence[range], questions: Iterable[Question]) -> list[range]:
    """People take turns, as a file may be sorted by class. One person's sessions keep their order, for corrections."""
    owners: dict[int, str | None] = {}
    for question in questions:
        for position in (position for fact in question.gold for position in fact.positions):
            owners.setdefault(bisect_right(sessions, position, key=lambda one: one.start) - 1, question.entity)
    by_owner: dict[str | None, list[range]] = defaultdict(list)
    for number, session in enumerate(sessions):
        by_owner[owners.get(number)].append(session)
    depths = {
        session: (place + turn * _GOLDEN_RATIO % 1) / len(own)
        for turn, own in enumerate(by_owner.values())
        for place, session in enumerate(own)
    }
    return sorted(sessions, key=depths.__getitem__)


class RealFiller:
    """A file's sessions, each once, for every history of `real`.

    A history gets none that it has already, and none with the text of an event that is its gold. Each starts at a
    place of its own, so that histories share filler only where there is too little to go round.
    """

    def __init__(self, real: Store, source: Store, provenance: Provenance, store: Store) -> None:
        self._store, self.provenance, joined = store, provenance, _Joined(store)
        gold: dict[str, set[int]] = defaultdict(set)
        for question in map(real.question, real.question_numbers(max(real.lengths))):
            for position in chain(*question.gold):
                gold[real.event(question.history, position).text].add(question.history)
        barred: dict[int, set[range]] = defaultdict(set)
        for session in source.sessions():
            place = joined.add(source, session)
            for history in {one for _, event in source.session_events(*session) for one in gold.get(event.text, ())}:
                barred[history].add(place)
        for session in real.sessions():
            if own := joined.find(_words(real, session)):
                barred[session[0]].add(own)
        (self.length,) = store.lengths
        cuts, start = _cuts(store.events(0, 0, self.length), 0), 0
        self._runs: list[_Runs] = []
        for history in range(len(real.lengths)):
            while start < history * self.length // len(real.lengths):
                start = next(cuts)
            self._runs.append(_Runs(self._around(start, barred[history])))

    def most(self, history: int) -> int:
        return self._runs[history].length

    def is_shared(self, counts: Sequence[int]) -> bool:
        """Whether two histories that take so many events get the same ones."""
        taken = (run for runs, count in zip(self._runs, counts, strict=True) for run in runs.between(0, count))
        return any(one.stop > other.start for one, other in pairwise(sorted(taken, key=lambda run: run.start)))

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        for run in self._runs[history].between(start, stop):
            yield from self._store.events(0, run.start, run.stop)

    def texts(self) -> Iterator[str]:
        return (event.text for event in self._store.events(0, 0, self.length))

    def close(self) -> None:
        self._store.close()

    def _around(self, start: int, barred: Iterable[range]) -> Iterator[range]:
        """From `start` to the end, and then from the beginning."""
        ends = [0, *sorted(end for run in barred for end in (run.start, run.stop)), self.length]
        free = list(zip(ends[::2], ends[1::2], strict=True))
        yield from (range(max(first, start), last) for first, last in free)
        yield from (range(first, min(last, start)) for first, last in free)
