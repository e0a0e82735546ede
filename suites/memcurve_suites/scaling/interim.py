"""Cheap readings between stages, taken only where they disturb neither the ingest rate nor what is found."""

import time
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from math import isclose, log10
from random import Random
from typing import TypeVar

from memcurve_analysis.interim import InterimQueries, InterimSizes
from memcurve_analysis.samples import IngestSample, QuerySample
from memcurve_contract.client import CallError, Timed
from memcurve_contract.wire import RetrieveReply, RetrieveRequest
from memcurve_suites.api import Cell
from memcurve_suites.common.asking import Asker, returned
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.script import Script, Stage
from memcurve_suites.common.storing import record_sizes
from memcurve_workloads.model import Question

_Item = TypeVar("_Item")

_FEWEST_MARKS = 3
"""Fewer tell no more than the stages do."""
_SETTLING_SHARE = 0.05
"""Of a stage's time for its batches, the most that settling for its readings may be expected to take."""
_FEWEST_QUERIES, _MOST_QUERIES, _QUESTIONS_A_QUERY = 5, 15, 4
_MOST_ROUNDS, _ROUNDS_S = 5, 0.2
_SHUFFLES = 10


def marks_of(script: Script, options: CommonOptions) -> dict[int, list[int]]:
    """By stage, after how many of its new events to read. Each is at the end of a batch.

    Several histories are stored one after another, so between stages they have no common size.
    """
    marks = {}
    for before, stage in pairwise(script.stages if script.agents == 1 else ()):
        first, last = before.record.events, stage.record.events
        if last - first != stage.new_events:
            return {}
        steps = round(options.readings_per_tenfold * log10(last / first))
        sizes = (first * (last / first) ** (step / steps) for step in range(1, steps))
        ends = {round((size - first) / options.batch) * options.batch for size in sizes}
        marks[stage.size] = sorted(end for end in ends if 0 < end < stage.new_events - options.single_writes)
    return marks if sum(map(len, marks.values())) >= _FEWEST_MARKS else {}


class Interim:
    """One cell's. The first stage shows whether the system settles at once, and whether asking changes it."""

    def __init__(self, cell: Cell, script: Script, options: CommonOptions, *, own_system: bool) -> None:
        """`own_system` is whether the lab started all of it. Another's calls may be paid for."""
        # Only a stage's end consolidates, so a reading before it would be of another kind of store.
        suits = own_system and "consolidate" not in cell.info.capabilities
        self._cell, self._script = cell, script
        self._marks = marks_of(script, options) if suits else {}
        self._last_ingest: IngestSample | None = None
        self._first: QuerySample | None = None
        self._queries: list[RetrieveRequest] = []
        self._texts = {question.text for stage in script.stages for question in (*stage.warmups, *stage.questions)}
        self._random = Random(0)

    def marks(self, stage: Stage) -> Sequence[int]:
        """Fewer, or none, where settling for them would show in the ingest rate."""
        marks, last = self._marks.get(stage.size, []), self._last_ingest
        if not last or last.settle_s is None:
            return marks
        if last.settle_poll_s or not last.batched_events:
            return []
        allowed_s = _SETTLING_SHARE * stage.new_events * max(last.batched_s - last.settle_s, 0) / last.batched_events
        return _spread(marks, int(allowed_s / last.settle_s))

    def read(self, stage: Stage, stored: int, *, at_stage: bool) -> None:
        """Once the system has settled, with so many of the stage's new events."""
        if not self._marks:
            return
        cell, events = self._cell, stage.record.events - stage.new_events + stored
        with cell.unmetered():
            if at_stage:
                cell.record_memory(stage.size, "interim")
            else:
                record_sizes(cell, stage.size, "interim")
            cell.record(InterimSizes(stage=stage.size, events=events, at_stage=at_stage))
            if not at_stage:
                self._time_queries(stage, events)

    def notice(self, warmup: QuerySample) -> None:
        self._first = self._first or warmup

    def end_stage(self, stage: Stage, ingest: IngestSample, asker: Asker, *, learns: bool) -> None:
        """After all that is measured. `learns` is what the check for losses found."""
        self._last_ingest, cell = ingest, self._cell
        # What such a system forgets may hang on what it was asked.
        if not self._marks or learns or cell.info.forgets_by_design or cell.calls_chat_model():
            self._queries = []
            return
        with cell.unmetered():
            if stage is self._script.stages[0] and self._any_ahead() and self._answers_alike(asker, stage):
                self._queries = [asker.request(question) for question in _some(stage.questions)]
            self._time_queries(stage, stage.record.events)

    def _any_ahead(self) -> bool:
        return any(map(self.marks, self._script.stages))

    def _answers_alike(self, asker: Asker, stage: Stage) -> bool:
        """As it did before the stage's questions. One that strengthens what it returns does not."""
        first = self._first
        if not first or first.outcome != "ok" or not (again := self._ask(asker.request(stage.warmups[0]))):
            return False
        hits = [returned(hit) for hit in again.reply.hits[: first.k]]
        return len(hits) == len(first.hits) and all(
            one.text == other.text and isclose(one.score or 0, other.score or 0, rel_tol=1e-4)
            for one, other in zip(hits, first.hits, strict=True)
        )

    def _time_queries(self, stage: Stage, events: int) -> None:
        """Quick ones are repeated, or a moment's disturbance would slow them all. A failure ends them for good."""
        times, until = list[float](), time.monotonic() + _ROUNDS_S
        # The first is a warm-up.
        requests = self._queries[:1]
        for number in range(_MOST_ROUNDS + 1):
            for request in requests:
                if not (found := self._ask(request.model_copy(update={"query": self._new_text(request.query)}))):
                    self._queries = []
                    return
                times += [found.ms] * bool(number)
            if number and time.monotonic() > until:
                break
            requests = self._queries
        if times:
            self._cell.record(InterimQueries(stage=stage.size, events=events, ms=times))

    def _ask(self, request: RetrieveRequest) -> Timed[RetrieveReply] | None:
        try:
            return self._cell.client.retrieve(request)
        except CallError as error:
            self._cell.ensure_alive(error)
            return None

    def _new_text(self, text: str) -> str:
        """The same words are as much work for a search. No cache has had this order, and no question will."""
        new = next(one for one in self._orders(text.split()) if one not in self._texts)
        self._texts.add(new)
        return new

    def _orders(self, words: list[str]) -> Iterator[str]:
        # A question that is asked again is timed with its words rotated.
        rotations = " ".join(words * 2)
        for _ in range(_SHUFFLES):
            if (order := " ".join(self._random.sample(words, len(words)))) not in rotations:
                yield order
        yield from (f"{' '.join(words)} [{number}]" for number in count(len(self._texts)))


def _some(questions: Sequence[Question]) -> list[Question]:
    """Spread over those that are timed. One with a time window would search no more as the history grows."""
    timed = [one for one in questions if one.headline and not (one.structure and one.structure.window)]
    return _spread(timed, min(max(len(timed) // _QUESTIONS_A_QUERY, _FEWEST_QUERIES), _MOST_QUERIES))


def _spread(items: Sequence[_Item], most: int) -> list[_Item]:
    wanted = min(most, len(items))
    return [items[(2 * number + 1) * len(items) // (2 * wanted)] for number in range(wanted)]
