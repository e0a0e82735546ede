"""Chooses the questions of a stage, evenly over classes and ages, and words them."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import count
from operator import itemgetter
from typing import TypeVar

from memcurve_workloads.model import Age, Fact, Question, Structure
from memcurve_workloads.synthetic.chance import Scatter, draws
from memcurve_workloads.synthetic.episode import Fields
from memcurve_workloads.synthetic.forms import QUESTION_FORMS
from memcurve_workloads.synthetic.history import History
from memcurve_workloads.synthetic.probes import CLASSES, EpisodeSoFar, Probe
from memcurve_workloads.synthetic.timeline import ROUND, episodes_in

T = TypeVar("T")

_AGE_WINDOW = 2000


class QuestionChooser:
    """Its work is bounded by the age windows and by the number of questions taken, whatever the stage."""

    def __init__(self, history: History, stage: int) -> None:
        self._history = history
        self._stage = stage
        self._window = min(_AGE_WINDOW, stage // 2)
        self._now = history.event(stage - 1).time

    def questions(self) -> Iterator[Question]:
        """Every question that can be asked, in an order of which each prefix is as balanced as supply allows."""
        return _in_turn(self._of_class(name, turn) for turn, name in enumerate(CLASSES))

    def again(self, question: Question) -> Question:
        """One of an earlier stage, in the same words, with the gold and the answer of this one. It has no age."""
        name, anchor = str(question.question_class), int(question.id.rpartition("-")[2])
        probes = (
            probe for episode in episodes_in(anchor // ROUND) if episode >= 0 for probe in self._probes(name, episode)
        )
        return next(self._worded(probe, name, None) for probe in probes if _id(probe, name) == question.id)

    def _of_class(self, name: str, turn: int) -> Iterator[Question]:
        asked: set[str] = set()

        def unasked(probes: Iterable[Probe], age: Age | None) -> Iterator[Question]:
            for probe in probes:
                question = self._worded(probe, name, age)
                if question.id not in asked:
                    asked.add(question.id)
                    yield question

        if name == "unanswerable":
            return unasked(self._uniform(name), None)
        ages = deque(
            [
                unasked(self._oldest(name), "oldest"),
                unasked(self._uniform(name), "uniform"),
                unasked(self._newest(name), "newest"),
            ]
        )
        # Classes start at different ages, so that a short list is balanced over ages too.
        ages.rotate(turn)
        return _in_turn(ages)

    def _oldest(self, name: str) -> list[Probe]:
        probes = self._within(name, range(self._window))
        return _entities_in_turn(sorted(probes, key=lambda probe: max(_positions(probe))))

    def _newest(self, name: str) -> list[Probe]:
        probes = self._within(name, range(self._stage - self._window, self._stage))
        return _entities_in_turn(sorted(probes, key=lambda probe: -min(_positions(probe))))

    def _within(self, name: str, window: range) -> Iterator[Probe]:
        rounds = range(window.start // ROUND, _rounds_begun(window.stop))
        for episode in sorted({episode for number in rounds for episode in episodes_in(number) if episode >= 0}):
            for probe in self._probes(name, episode):
                if all(position in window for position in _positions(probe)):
                    yield probe

    def _uniform(self, name: str) -> Iterator[Probe]:
        """One probe from each episode, in scattered order, before a second from any."""
        episodes = _rounds_begun(self._stage)
        key = f"uniform/{self._history.key}/{name}"
        order = Scatter(key, episodes)
        for lap in count():
            found = False
            for index in range(episodes):
                episode = order.at(index)
                probes = self._probes(name, episode)
                if lap < len(probes):
                    found = True
                    yield probes[(draws(f"{key}/{episode}", 1)[0] + lap) % len(probes)]
            if not found:
                return

    def _probes(self, name: str, episode: int) -> list[Probe]:
        return list(CLASSES[name](EpisodeSoFar(self._history, episode, self._stage)))

    def _worded(self, probe: Probe, name: str, age: Age | None) -> Question:
        history = self._history
        identity = _id(probe, name)
        en, pt = QUESTION_FORMS[probe.form]
        portuguese = history.is_portuguese(probe.anchor)
        templates = pt if portuguese else en
        [draw] = draws(f"question/{history.key}/{identity}", 1)
        return Question(
            id=identity,
            history=0,
            text=templates[draw % len(templates)].format_map(probe.fields),
            time=self._now,
            gold=tuple(Fact(told.positions, history.event(told.positions[0]).text) for told in probe.gold),
            question_class=name,
            age=age,
            answer_parts=probe.answer_parts,
            answerable=bool(probe.gold),
            entity=probe.entity,
            structure=structure_of(probe.form, probe.fields, self._now, portuguese=portuguese),
        )


def _id(probe: Probe, name: str) -> str:
    return f"{name}-{probe.form}-{probe.anchor}"


def _entities_in_turn(probes: Iterable[Probe]) -> list[Probe]:
    """One for each service before a second for any, as some services are far harder to find than others."""
    seen = Counter[str]()
    laps = []
    for probe in probes:
        laps.append((seen[probe.entity], probe))
        seen[probe.entity] += 1
    return [probe for _, probe in sorted(laps, key=itemgetter(0))]


def _rounds_begun(events: int) -> int:
    return (events + ROUND - 1) // ROUND


def _positions(probe: Probe) -> list[int]:
    return [position for told in probe.gold for position in told.positions]


def _in_turn(streams: Iterable[Iterator[T]]) -> Iterator[T]:
    """One item from each stream in turn, until all have run dry."""
    waiting = deque(streams)
    while waiting:
        stream = waiting.popleft()
        if (item := next(stream, None)) is not None:
            yield item
            waiting.append(stream)


def structure_of(form: str, fields: Fields, now: str, *, portuguese: bool) -> Structure | None:
    """The filter or the count that an agent would send, from the question's words and the asker's clock.

    No gold is at hand here, so a question that has no answer gets the same as one that has.
    """
    # A count goes by words, so it has the client as an agent would look for it: Paris, for the French capital.
    service = fields.get("service") and getattr(fields["service"], "pt" if portuguese else "en")
    match form:
        case "release_on":
            # A note may be written any time after its release, so the day itself would be too narrow a window.
            until = datetime.fromisoformat(now) + timedelta(seconds=1)
            return Structure(window=(f"{fields['date']}T00:00:00Z", f"{until:%Y-%m-%dT%H:%M:%SZ}"))
        case "load":
            return Structure(count=f"{fields['witness']} {service}")
        case "witness":
            return Structure(count=f"{fields['load']} {service}")
        case "incidents":
            return Structure(count=f"{'incidente' if portuguese else 'incident'} {service}", asks_number=True)
    return None
