"""Checking that a sample of the acknowledged events is still held, once a stage has been measured."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate
from math import isclose
from random import Random
from typing import Literal

from memcurve_analysis.samples import Attempt, LossSample, QuerySample, ReturnedHit
from memcurve_contract.wire import Filter, RetrieveRequest
from memcurve_suites.api import Cell
from memcurve_suites.common.asking import Aside
from memcurve_suites.common.script import Script
from memcurve_suites.common.tracing import Tracer, plain
from memcurve_workloads.model import Question

_SAMPLE, _FEWEST_DRAWN = 50, 10
_LIMIT_S = 20
"""For the searches, again for the listing, and again for the controls."""
_SHORT_HISTORY = 2000
"""Up to here, listing takes fewer calls than searching, and strengthens no memory."""
_DEPTH, _WINDOW_DEPTH = 100, 1024
_QUERY_CHARACTERS = 1000
_CONTROLS, _FEWEST_CONTROLS = 20, 3
_FIRST_SHARE, _WORST_RANK = 0.9, 10
_WORD = re.compile(r"\w{4}")
_LATIN_WORD = re.compile(r"[A-Za-z]{6}")

Verdict = Literal["held", "gone", "undecided"]


@dataclass(frozen=True, slots=True)
class _Event:
    history: int
    id: str
    text: str
    time: datetime

    def rank_in(self, hits: Sequence[ReturnedHit]) -> int | None:
        """By its text too: a system may keep equal texts once, or join several in one memory."""
        found = (rank for rank, hit in enumerate(hits, 1) if self.id in hit.event_ids or self.text in plain(hit.text))
        return next(found, None)


class _LearnsError(Exception):
    """Asking changes what the system answers."""


class Losses:
    """An event is gone only if a search for its own text lacks it, and something shows that this is no low rank."""

    def __init__(
        self,
        cell: Cell,
        script: Script,
        stage: int,
        tracer: Tracer,
        later: Sequence[Question],
        histories: Collection[int] | None = None,
    ) -> None:
        """The gold of `later` questions is spared if enough else is left. `histories` limits the check to some."""
        self._cell, self._script, self._stage, self._tracer, self._later = cell, script, stage, tracer, later
        lengths = script.lengths_at(stage)
        self._lengths = {one: lengths[one] for one in sorted(lengths if histories is None else histories)}
        self._by_design = cell.info.keeps_nothing or cell.info.forgets_by_design
        self._lists = "list" in cell.info.capabilities
        # A list longer than the next stage's batches would leave its mark on that stage's RAM.
        self._short = min([_SHORT_HISTORY, *(one.size - stage for one in script.stages if one.size > stage)])
        self._searching, self._listing = Aside(cell, _LIMIT_S), Aside(cell, _LIMIT_S)
        self._seen: set[str] = set()
        self._sample: list[_Event] = []
        self._whole: dict[int, bool] = {}
        """For each history that was listed, whether the list can be taken for all that it holds."""
        self._may_learn = bool(later)
        self._ranks: list[int | None] = []
        """Of events that are held, each in a search for its own text."""
        self._lacking: dict[_Event, list[ReturnedHit] | None] = {}
        """What a deep search gave in an event's place. None if it failed."""

    def notice(self, query: QuerySample) -> None:
        """What a question found needs no call."""
        self._seen.update(one for hit in query.hits if hit.traced != "ambiguous" for one in hit.event_ids[: query.k])

    def check(self) -> LossSample:
        result = LossSample(stage=self._stage, events=sum(self._lengths.values()), by_design=self._by_design)
        if self._cell.info.keeps_nothing:
            result.checked = result.gone = result.events
            return result
        self._sample = list(self._drawn())
        try:
            for event in self._sample:
                if self._searching.over:
                    break
                result.checked += self._look_for(event)
            verdicts = list(self._verdicts())
        except _LearnsError:
            return result.model_copy(update={"checked": 0, "learns": True})
        result.gone, result.undecided = verdicts.count("gone"), verdicts.count("undecided")
        return result

    def _drawn(self) -> Iterator[_Event]:
        """In shuffled order, so that those before any cut stand for all. Each has a word to be searched by."""
        histories, ends = list(self._lengths), [0, *accumulate(self._lengths.values())]
        spared = {(one.history, at) for one in self._later for fact in one.gold for at in fact.positions}
        numbers = Random(self._stage).sample(range(ends[-1]), min(ends[-1], 10 * _SAMPLE))
        places = [(histories[(n := bisect_right(ends, number) - 1)], number - ends[n]) for number in numbers]
        free = [place for place in places if place not in spared]
        places = (free if len(free) >= _FEWEST_DRAWN else places)[: 2 * _SAMPLE]
        wanted: dict[int, set[int]] = defaultdict(set)
        for history, position in places:
            wanted[history].add(position)
        read = {history: self._script.events_at(history, self._stage, own) for history, own in wanted.items()}
        events = [(history, one) for history, at in places if _WORD.search((one := read[history][at])["text"])]
        for history, one in events[:_SAMPLE]:
            yield _Event(history, one["id"], plain(one["text"]), datetime.fromisoformat(one["time"]))

    def _look_for(self, event: _Event) -> bool:
        """By the cheapest means first. False if the system could not be asked."""
        if event.id not in self._seen and self._lists and self._lengths[event.history] <= self._short:
            self._list(event.history)
        if event.id in self._seen:
            return True
        # One hit alone, so that a system that strengthens what it returns changes as little as can be.
        if (hits := self._search(self._searching, event, 1)) is None:
            return False
        if not (rank := event.rank_in(hits)):
            depth = _WINDOW_DEPTH if self._by_design else _WORST_RANK if self._whole.get(event.history) else _DEPTH
            deep = self._search(self._searching, event, depth)
            if not (rank := event.rank_in(deep or [])) and not self._is_found_by_its_time(event):
                self._lacking[event] = deep
                return True
        self._ranks.append(rank)
        if event.history in self._whole:
            self._whole[event.history] = False
        return True

    def _is_found_by_its_time(self, event: _Event) -> bool:
        if "filter" not in self._cell.info.capabilities:
            return False
        moment = Filter(after=event.time, before=event.time + timedelta(seconds=1))
        return bool(event.rank_in(self._search(self._searching, event, _WORST_RANK, moment) or []))

    def _verdicts(self) -> Iterator[Verdict]:
        """For the events that no search found."""
        if self._lists:
            # An approximate index misses some events that are held, so only the list can tell.
            for event in self._lacking:
                self._list(event.history)
                yield "held" if event.id in self._seen else "gone" if self._whole[event.history] else "undecided"
        elif self._lacking:
            telling = self._returns_a_window() or self._finds_what_it_holds()
            for event, hits in self._lacking.items():
                # The cell began with a search for an English sentence, so it is known to find such text.
                nothing_like_it = hits == [] and _LATIN_WORD.search(event.text)
                traced = hits is not None and all(hit.traced != "no" for hit in hits)
                yield "gone" if nothing_like_it or (telling and traced) else "undecided"

    def _returns_a_window(self) -> bool:
        """Whether it says that it forgets, and gives the same events whatever is asked, with room for more."""
        windows: dict[int, set[frozenset[str]]] = defaultdict(set)
        for event, hits in self._lacking.items():
            if not self._by_design or hits is None or len(hits) == _WINDOW_DEPTH:
                return False
            windows[event.history].add(frozenset(hit.text for hit in hits))
        return all(len(own) == 1 for own in windows.values())

    def _finds_what_it_holds(self) -> bool:
        """Whether held events come first for their own text. The controls are those that it ranked lowest."""
        aside, controls = Aside(self._cell, _LIMIT_S), dict[str, _Event]()
        for place in range(1, _CONTROLS + 1):
            for event, hits in self._lacking.items():
                for hit in (hits or [])[-place:][:1]:
                    if hit.event_ids and hit.traced != "no" and _WORD.search(hit.text):
                        controls[hit.text] = _Event(event.history, hit.event_ids[0], plain(hit.text), event.time)
        for control in list(controls.values())[:_CONTROLS]:
            if not aside.over and (hits := self._search(aside, control, _WORST_RANK)) is not None:
                self._ranks.append(control.rank_in(hits))
        ranks = self._ranks
        near = all(rank and rank <= _WORST_RANK for rank in ranks)
        return len(ranks) >= _FEWEST_CONTROLS and near and ranks.count(1) >= _FIRST_SHARE * len(ranks)

    def _search(self, aside: Aside, event: _Event, k: int, limits: Filter | None = None) -> list[ReturnedHit] | None:
        request = RetrieveRequest(
            agent=self._agent(event.history),
            query=event.text[:_QUERY_CHARACTERS],
            k=k,
            time=event.time,
            filter=limits,
        )
        if not (hits := aside.retrieve(request, Attempt())):
            return hits
        if self._may_learn:
            self._may_learn = False
            if (again := aside.retrieve(request, Attempt())) and not _alike(hits[0], again[0]):
                raise _LearnsError
        self._tracer.trace(hits, event.history)
        return hits

    def _list(self, history: int) -> None:
        """Once, and keeping no page."""
        if history in self._whole:
            return
        self._whole[history], traced, cursor = False, True, None
        while not self._listing.over and (page := self._listing.list_memories(self._agent(history), cursor)):
            memories = [ReturnedHit(text=one.text, event_ids=one.event_ids) for one in page.memories]
            self._tracer.trace(memories, history)
            traced &= all(one.traced != "no" for one in memories)
            self._seen.update(_held_in(memories, (one for one in self._sample if one.history == history)))
            if (cursor := page.cursor) is None:
                self._whole[history] = traced
                return

    def _agent(self, history: int) -> str:
        return self._script.id_mapping.agent(history, self._cell.agent_salt)


def _held_in(memories: Sequence[ReturnedHit], events: Iterable[_Event]) -> Iterator[str]:
    ids = {event_id for one in memories for event_id in one.event_ids}
    texts = "\n".join(plain(one.text) for one in memories)
    return (event.id for event in events if event.id in ids or event.text in texts)


def _alike(hit: ReturnedHit, again: ReturnedHit) -> bool:
    return hit.text == again.text and isclose(hit.score or 0, again.score or 0, rel_tol=1e-4)
