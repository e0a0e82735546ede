"""Looking into a stage's misses: what came first, and at what rank the gold sat."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from memcurve_analysis.ranking import best_fact_ranks, fact_ranks, ranked_ids
from memcurve_analysis.samples import DeeperAsking, FirstKind, GoldFact, MissSample, QuerySample
from memcurve_suites.common.aside import Aside
from memcurve_suites.common.asking import Asker
from memcurve_suites.common.script import Script
from memcurve_workloads.model import Question

_MOST_ASKED_AGAIN = 50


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
