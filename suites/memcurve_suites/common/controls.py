"""What each control hands over in place of a system's hits."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from memcurve_analysis.controls import Control, hashed_place
from memcurve_analysis.reading.samples import DatesSample
from memcurve_analysis.samples import QuerySample, ReturnedHit, Sample
from memcurve_suites.common.asking import unanswered
from memcurve_suites.common.script import Script, Stage
from memcurve_workloads.model import Question, SplitFact

HandOver = Callable[["History", Sequence[Question], Sequence[QuerySample]], Iterable[Sample]]
"""Fills in the queries of one history's questions, and gives any further samples."""


def first_hits(history: "History", questions: Sequence[Question], queries: Sequence[QuerySample]) -> Iterable[Sample]:
    rankings = [history.ranking(question, query.k) for question, query in zip(questions, queries, strict=True)]
    events = history.take({at for ranking in rankings for at in ranking})
    for query, ranking in zip(queries, rankings, strict=True):
        query.hits = [ReturnedHit(text=events[at]["text"], event_ids=[events[at]["id"]]) for at in ranking]
        query.hits_returned = len(ranking)
    return ()


def control_samples(
    control: Control, script: Script, stage: Stage, k: int, hand_over: HandOver = first_hits
) -> Iterator[Sample]:
    """One stage's."""
    queries = [unanswered(question, "measured", script, stage.size, k) for question in stage.questions]
    places, dates = defaultdict[int, list[int]](list), dict[str, str]()
    for place, question in enumerate(stage.questions):
        places[question.history].append(place)
    for number, own in places.items():
        history = History(control, script, stage.size, number)
        yield from hand_over(history, [stage.questions[place] for place in own], [queries[place] for place in own])
        dates |= history.dates
    yield from queries
    yield DatesSample(stage=stage.size, events=dates)


class History:
    """One history at one stage, as a control sees it. Events are known by their positions."""

    def __init__(self, control: Control, script: Script, stage: int, number: int) -> None:
        self.control, self.script, self.stage, self.number = control, script, stage, number
        self.hashed = control == "history-hashed"
        self._length = script.lengths_at(stage)[number]
        self._ids = script.id_mapping.event_ids(number, range(self._length)) if self.hashed else []
        self.dates: dict[str, str] = {}
        """Of the events that were taken, by id."""

    def ranking(self, question: Question, most: int) -> list[int]:
        if self.control == "gold-evidence":
            # Every fact's first event, before the other pieces of any.
            further = [fact.positions[1:] for fact in question.gold if isinstance(fact, SplitFact)]
            firsts = sorted({min(fact.positions) for fact in question.gold})
            return sorted([*firsts, *(at for turn in zip_longest(*further) for at in turn if at is not None)][:most])
        if self.hashed:
            return heapq.nsmallest(most, range(self._length), key=lambda at: hashed_place(question.id, self._ids[at]))
        return [] if self.control == "no-memory" else list(range(min(most, self._length)))

    def take(self, positions: Collection[int]) -> dict[int, dict[str, Any]]:
        events = self.script.events_at(self.number, self.stage, positions)
        self.dates |= {event["id"]: event["time"] for event in events.values()}
        return events
