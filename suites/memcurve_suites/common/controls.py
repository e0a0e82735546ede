"""What each control hands over in place of a system's hits."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import orjson

from memcurve_analysis.controls import Control
from memcurve_analysis.reading.samples import DatesSample
from memcurve_analysis.samples import QuerySample, ReturnedHit, Sample
from memcurve_analysis.tokens import count_tokens
from memcurve_suites.budget.evidence import packings, ranking_of
from memcurve_suites.budget.packing import SEPARATOR_TOKENS, hashed_place
from memcurve_suites.budget.samples import HandedHistory, HistoryEvent
from memcurve_suites.common.asking import unanswered
from memcurve_suites.common.script import Script, Stage
from memcurve_workloads.model import Question

_OF_THE_HISTORY = ("history-in-order", "history-hashed")


def control_samples(control: Control, script: Script, stage: Stage, k: int, budgets: Sequence[int]) -> Iterator[Sample]:
    """One stage's. With budgets, the history controls hand over all that fits, and not only k events."""
    places: dict[int, list[int]] = defaultdict(list)
    for place, question in enumerate(stage.questions):
        places[question.history].append(place)
    queries, dates = dict[int, QuerySample](), dict[str, str]()
    for number, own in places.items():
        history, questions = _History(control, script, stage.size, number), [stage.questions[place] for place in own]
        whole = bool(budgets) and control in _OF_THE_HISTORY
        rankings = [[] if whole else history.ranking(question, k) for question in questions]
        wanted = history.within(questions, max(budgets)) if whole else {at for one in rankings for at in one}
        events = script.events_at(number, stage.size, wanted)
        dates |= {event["id"]: event["time"] for event in events.values()}
        if handed := history.handed(events.values()) if whole else None:
            yield handed
        for place, question, ranking in zip(own, questions, rankings, strict=True):
            query = queries[place] = unanswered(question, "measured", script, stage.size, k)
            query.hits = [ReturnedHit(text=events[at]["text"], event_ids=[events[at]["id"]]) for at in ranking]
            query.hits_returned = len(ranking)
            query.packed = packings(query, ranking_of(query, handed), budgets) if budgets else []
    yield from (queries[place] for place in sorted(queries))
    yield DatesSample(stage=stage.size, events=dates)


class _History:
    """One history at one stage, as a control sees it. Events are known by their positions."""

    def __init__(self, control: Control, script: Script, stage: int, number: int) -> None:
        self._control, self._script, self._stage, self._number = control, script, stage, number
        self._hashed = control == "history-hashed"
        self._length = script.lengths_at(stage)[number]
        self._ids = script.disguise.event_ids(number, range(self._length)) if self._hashed else []

    def ranking(self, question: Question, most: int) -> list[int]:
        if self._control == "gold-evidence":
            return sorted({min(fact.positions) for fact in question.gold})[:most]
        if self._hashed:
            return heapq.nsmallest(most, range(self._length), key=lambda at: hashed_place(question.id, self._ids[at]))
        return [] if self._control == "no-memory" else list(range(min(most, self._length)))

    def within(self, questions: Sequence[Question], budget: int) -> set[int]:
        """The events that any of these questions has room for, whole or cut."""
        # Every event takes a token and a separator, so no more than this many can be reached.
        most = budget // (1 + SEPARATOR_TOKENS) + 1
        lines = islice(self._script.lines(self._number, self._stage), None if self._hashed else most)
        tokens = [count_tokens(orjson.loads(line)["text"].strip()) for line in lines]
        return {at for question in questions for at in _until_full(self.ranking(question, most), tokens, budget)}

    def handed(self, events: Iterable[dict[str, Any]]) -> HandedHistory:
        kept = [HistoryEvent(id=event["id"], text=event["text"]) for event in events]
        return HandedHistory(stage=self._stage, history=self._number, hashed=self._hashed, events=kept)


def _until_full(ranking: Iterable[int], tokens: Sequence[int], room: int) -> Iterator[int]:
    for position in ranking:
        if room <= 0:
            return
        yield position
        room -= tokens[position] and tokens[position] + SEPARATOR_TOKENS
