"""Growing the history stage by stage, measuring at each, and then asking deeper and under narrow filters."""

import re
import time
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from datetime import datetime
from random import Random
from typing import NamedTuple

import orjson

from memcurve_analysis.ranking import best_fact_ranks, fact_ranks, ranked_ids
from memcurve_analysis.samples import (
    DeeperAsking,
    FirstKind,
    GoldFact,
    MissSample,
    QuerySample,
    WindowQuery,
    WindowsSample,
)
from memcurve_contract.wire import Filter, RetrieveRequest
from memcurve_suites.api import Cell
from memcurve_suites.common.asking import Aside, Asker, Dates
from memcurve_suites.common.losses import Losses
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.script import Script, Stage
from memcurve_suites.common.storing import confirm_fresh, record_sizes, rest, timed_ingest, warm_embeddings
from memcurve_suites.scaling.interim import Interim
from memcurve_suites.scaling.same_questions import Asking, askings
from memcurve_workloads.model import Question

_MOST_ASKED_AGAIN = 50
_WINDOWS = 30
_PARTS = 100
_WORD = re.compile(r"[^\W\d_]{1,30}")


class _Miss(NamedTuple):
    question: Question
    missed: Sequence[GoldFact]
    only_gold: bool
    first: int | None
    """The position of the event at the best rank that is not gold, if it is an event."""


class Misses:
    """One stage's answered questions of which a fact was not found. It keeps no hit's text."""

    def __init__(self, script: Script, stage: int) -> None:
        self._script, self._stage = script, stage
        self._misses: dict[int, _Miss] = {}
        self._in_doubt = False

    def notice(self, place: int, question: Question, sample: QuerySample) -> None:
        ranks = fact_ranks(sample.gold, sample.hits, sample.k)
        missed = [fact for fact, rank in zip(sample.gold, ranks, strict=True) if rank is None]
        self._in_doubt |= best_fact_ranks(sample.gold, sample.hits, sample.k).count(None) < len(missed)
        if missed and sample.outcome == "ok":
            gold = {event_id for fact in sample.gold for event_id in fact.event_ids}
            others = [event_id for event_id in ranked_ids(sample.hits, sample.k) if event_id not in gold]
            first = self._script.position(others[0] or "", question.history, self._stage) if others else None
            self._misses[place] = _Miss(question, missed, not others, first)

    def labelled(self) -> list[MissSample]:
        """From the hits that were given already. Where untraced ones may be gold, no miss can be told from a find."""
        if self._in_doubt:
            return []
        sessions = {} if self._script.relation else self._sessions()
        return [
            MissSample(stage=self._stage, question=place, first=self._first(miss, sessions))
            for place, miss in self._misses.items()
        ]

    def ask_deeper(self, samples: Sequence[MissSample], asker: Asker, aside: Aside, depth: int) -> None:
        """Adds to some of the samples, taken in shuffled order so that those before any cut stand for all."""
        for sample in Random(0).sample(samples, min(len(samples), _MOST_ASKED_AGAIN)):
            if aside.over:
                return
            miss, sample.deeper = self._misses[sample.question], DeeperAsking(depth=depth)
            hits = aside.retrieve(asker.request(miss.question).model_copy(update={"k": depth}), sample.deeper)
            if hits is not None:
                asker.tracer.trace(hits, miss.question.history, miss.missed)
                sample.deeper.ranks = fact_ranks(miss.missed, hits, depth)
                if sample.deeper.ranks != best_fact_ranks(miss.missed, hits, depth):
                    sample.deeper = None

    def _first(self, miss: _Miss, sessions: Mapping[int, Mapping[int, str]]) -> FirstKind:
        if miss.first is None:
            return "nothing" if miss.only_gold else "unknown"
        if self._script.relation:
            return self._script.relation(miss.question, miss.first)
        return _by_session(miss.question, miss.first, sessions[miss.question.history])

    def _sessions(self) -> dict[int, dict[int, str]]:
        """By history and position, with one reading of each history."""
        wanted: dict[int, set[int]] = defaultdict(set)
        for question, _, _, first in self._misses.values():
            if first is not None:
                wanted[question.history].update([first], *(fact.positions for fact in question.gold))
        return {
            history: {at: event["session"] for at, event in self._script.events_at(history, self._stage, own).items()}
            for history, own in wanted.items()
        }


def _by_session(question: Question, position: int, sessions: Mapping[int, str]) -> FirstKind:
    if position not in sessions:
        return "unknown"
    near = [gold for fact in question.gold for gold in fact.positions if sessions.get(gold) == sessions[position]]
    if not near:
        return "other-session"
    return "neighbour" if any(abs(gold - position) == 1 for gold in near) else "same-session"


class _Window(NamedTuple):
    after: datetime
    before: datetime
    words: str

    def holds(self, time: datetime) -> bool:
        return self.after <= time < self.before


def ask_in_windows(cell: Cell, aside: Aside, script: Script, stage: int, k: int) -> WindowsSample:
    """In the longest history."""
    sample = WindowsSample(stage=stage, k=k, supported="filter" in cell.info.capabilities)
    if not sample.supported:
        return sample
    lengths = script.lengths_at(stage)
    ((history, length),) = lengths.most_common(1)
    width = length // _PARTS
    windows = list(_windows(script, history, stage, length, k)) if width >= k else []
    agent, replies = script.id_mapping.agent(history, cell.agent_salt), []
    for window, events in zip(windows, _sizes(script, history, stage, windows), strict=True):
        # Times that repeat or go backward can make a window far wider than was meant.
        if events > 2 * width or aside.over:
            continue
        sample.queries.append(query := WindowQuery(events=events))
        limits = Filter(after=window.after, before=window.before)
        request = RetrieveRequest(agent=agent, query=window.words, k=k, time=window.before, filter=limits)
        if (hits := aside.retrieve(request, query)) is not None:
            # An id that the lab never gave out tells no time.
            known = [[id_ for id_ in hit.event_ids[:k] if script.owner(id_) is not None] for hit in hits]
            named = [[script.position(id_, history, stage) for id_ in ids] for ids in known]
            query.hits = len(hits)
            replies.append((query, window, named))
    positions = {position for *_, named in replies for hit in named for position in hit if position is not None}
    times = {position: _time(event) for position, event in script.events_at(history, stage, positions).items()}
    for query, window, named in replies:
        if any(named) or not named:
            inside = {position for position, time in times.items() if window.holds(time)}
            query.outside = sum(not inside.issuperset(hit) for hit in named)
    return sample


def _windows(script: Script, history: int, stage: int, length: int, k: int) -> Iterator[_Window]:
    """Each query has the longest word of k events in its window, so that k match for a search by words too."""
    width = length // _PARTS
    starts = [number * (length - width) // _WINDOWS for number in range(_WINDOWS)]
    steps = [number * width // k for number in range(k)]
    events = script.events_at(history, stage, {start + step for start in starts for step in (*steps, width)})
    for start in starts:
        chosen = [events[start + step] for step in steps]
        words = [max(_WORD.findall(event["text"]), key=len, default="") for event in chosen]
        window = _Window(_time(events[start]), _time(events[start + width]), " ".join(dict.fromkeys(words)))
        if all(words) and all(window.holds(_time(event)) for event in chosen):
            yield window


def _sizes(script: Script, history: int, stage: int, windows: Sequence[_Window]) -> list[int]:
    """The events in each window, from one reading of the history."""
    if not windows:
        return []
    bounds = sorted({bound for window in windows for bound in (window.after, window.before)})
    between = Counter(bisect_right(bounds, _time(orjson.loads(line))) for line in script.lines(history, stage))
    return [sum(count for n, count in between.items() if n and window.holds(bounds[n - 1])) for window in windows]


def _time(event: dict[str, str]) -> datetime:
    return datetime.fromisoformat(event["time"])


class Scaling:
    """The protocol, on one cell."""

    def __init__(self, cell: Cell, script: Script, k: int, options: CommonOptions, *, own_system: bool = False) -> None:
        self._cell = cell
        self._interim = Interim(cell, script, options, own_system=own_system)
        self._script = script
        self._asked = set[Hashable]()
        self._k = k
        self._options = options

    def run(self) -> None:
        cell = self._cell
        confirm_fresh(cell, self._script.id_mapping, self._options.settle_timeout_s)
        time.sleep(cell.info.idle_s)
        record_sizes(cell, 0, "baseline")
        for stage, asking in zip(self._script.stages, askings(self._script), strict=True):
            if cell.uses_embeddings():
                warm_embeddings(cell, self._script, stage)
            ingest = timed_ingest(cell, self._script, stage, self._options, pauses=self._interim)
            with cell.phase("idle", stage.size, steps=0):
                rest(cell, stage.size, self._options)
                record_sizes(cell, stage.size, "idle")
            asker = Asker(
                cell,
                self._script,
                stage.size,
                self._k,
                structured=self._options.structured,
                asked=self._asked,
                writes_renew=stage.again is None,
            )
            dates = Dates(self._script, stage.size)
            later = [*self._script.questions_after(stage), *asking.panel_only * (stage is not self._script.stages[-1])]
            losses = Losses(cell, self._script, stage.size, asker.tracer, later)
            misses = self._ask(asker, stage, asking, dates, losses)
            record_sizes(cell, stage.size, "after_query")
            # After the phase and its readings, so that they are in no figure of cost.
            with asker.asking(asking.panel_only, "panel", asking.places) as samples:
                deque(samples, maxlen=0)
            for place, question in enumerate(stage.questions):
                asker.count(question, place)
            self._look_closer(asker, stage, misses)
            cell.record(loss := losses.check())
            self._interim.end_stage(stage, ingest, asker, learns=loss.learns)
            cell.record(dates.sample())
            cell.finish_stage(stage.size)

    def _ask(self, asker: Asker, stage: Stage, asking: Asking, dates: Dates, losses: Losses) -> Misses:
        misses = Misses(self._script, stage.size)
        calls = len(stage.warmups) + len(asking.reworded) + len(stage.questions)
        with self._cell.serving(stage.size, calls), self._cell.phase("query", stage.size, calls) as advance:
            for number, warmup in enumerate(stage.warmups):
                self._interim.notice(asker.ask(warmup, "warmup" if number else "first"))
                advance(1)
            # Before the questions, which would warm whatever these words touch.
            # An untimed run asks them too, since they count among a stage's tokens.
            with asker.asking(asking.reworded, "reworded") as samples:
                for _ in samples:
                    advance(1)
            with asker.asking(stage.questions, "measured", asking.places) as samples:
                for place, sample in enumerate(samples):
                    misses.notice(place, stage.questions[place], sample)
                    dates.notice(sample)
                    losses.notice(sample)
                    advance(1)
            asker.time_transport()
        return misses

    def _look_closer(self, asker: Asker, stage: Stage, misses: Misses) -> None:
        cell, options = self._cell, self._options
        if cell.info.keeps_nothing:
            return
        samples = misses.labelled()
        if options.probe_s and (options.probe_every_stage or stage is self._script.stages[-1]):
            if options.structured:
                cell.record(ask_in_windows(cell, Aside(cell, options.probe_s), self._script, stage.size, self._k))
            if options.miss_depth > self._k:
                misses.ask_deeper(samples, asker, Aside(cell, options.probe_s), options.miss_depth)
        for sample in samples:
            cell.record(sample)
