"""The calls of a trial, encoded before its clock starts, and their replies, parsed and scored once it is over."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from itertools import cycle
from random import Random

import orjson
from pydantic import ValidationError

from memcurve_analysis.ranking import fact_ranks, first_untraced_rank
from memcurve_analysis.samples import QuerySample, ReturnedHit
from memcurve_contract.wire import RetrieveReply, RetrieveRequest, StoreReply, describe_faults
from memcurve_suites.common.id_mapping import IdMapping
from memcurve_suites.common.script import Script
from memcurve_suites.common.sentences import everyday
from memcurve_suites.common.tracing import Tracer
from memcurve_suites.load.generator import Call
from memcurve_suites.load.samples import ERROR, OK, REFUSED, TIMEOUT, Ranking
from memcurve_suites.load.transport import Reply

_FIRST_POSITION = 2**39
"""Beyond any history's own, so that no written event has the id of one that is gold."""
_SESSION_EVENTS = 25
NOTE = re.compile(r"Note n[0-9a-f]{12}: ")
"""How the text of a written event begins."""

_BUSY = 429
_QUOTED_BYTES = 300


@dataclass(frozen=True, slots=True)
class Note:
    """A written event, and how to look for it."""

    id: str
    mark: str
    """A word of its text that no other event has."""
    agent: str
    event: bytes
    query: RetrieveRequest

    @property
    def store(self) -> Call:
        return Call("store", b'{"agent":%b,"events":[%b]}' % (orjson.dumps(self.agent), self.event))

    def is_among(self, hits: Sequence[tuple[str, Sequence[str]]]) -> bool:
        """`hits` are texts with their event ids."""
        return any(self.id in ids or self.mark in text for text, ids in hits[: self.query.k])


class Calls:
    """Every trial asks the questions in one shuffled order, again and again. No note is sent twice."""

    def __init__(
        self, requests: Sequence[RetrieveRequest], latest: Mapping[int, str], seed: int, salt: str, k: int
    ) -> None:
        """`latest` has the time of each history's last event."""
        self._reads = [Call("retrieve", encoded(request), place) for place, request in enumerate(requests)]
        Random(f"{seed} order").shuffle(self._reads)
        self._latest = sorted(latest.items())
        self._seed, self._salt, self._k, self._id_mapping = seed, salt, k, IdMapping(seed)
        self._next = {"load": 0, "probe": 0}

    def mixed(self, count: int, write_share: float) -> list[Call]:
        """The writes are evenly spread. Those that were sent are then to be `spent`."""
        notes = iter(self._notes("load", writes_among(count, write_share)))
        reads = cycle(self._reads)
        return [
            next(notes).store
            if writes_among(place + 1, write_share) > writes_among(place, write_share)
            else next(reads)
            for place in range(count)
        ]

    def spent(self, writes: int) -> None:
        self._next["load"] += writes

    def probes(self, count: int) -> list[Note]:
        notes = self._notes("probe", count)
        self._next["probe"] += count
        return notes

    def _notes(self, series: str, count: int) -> list[Note]:
        first = self._next[series]
        return [self._note(2 * number + (series == "probe")) for number in range(first, first + count)]

    def _note(self, number: int) -> Note:
        """It is about invented people and places, so it neither states nor supersedes anything that is asked."""
        history, time = self._latest[number // 2 % len(self._latest)]
        (event_id,) = self._id_mapping.event_ids(history, [_FIRST_POSITION + number])
        mark = "n" + blake2b(f"{self._seed} load {number}".encode(), digest_size=6).hexdigest()
        text = f"Note {mark}: {everyday(Random(f'{self._seed} load {number}'))}"
        session = self._id_mapping.session(history, f"load {number // (2 * _SESSION_EVENTS)}")
        event = {"id": event_id, "text": text, "time": time, "session": session, "source": "user", "metadata": {}}
        agent = self._id_mapping.agent(history, self._salt)
        query = RetrieveRequest.model_validate({"agent": agent, "query": text, "k": self._k, "time": time})
        return Note(event_id, mark, agent, orjson.dumps(event), query)


def writes_among(calls: int, write_share: float) -> int:
    return int(round(calls * write_share, 6))


def encoded(request: RetrieveRequest) -> bytes:
    return request.model_dump_json(exclude_none=True).encode()


@dataclass(frozen=True, slots=True)
class Reading:
    """What one reply came to."""

    outcome: str
    error: str = ""
    ranks: tuple[int | None, ...] | None = None
    untraced_from: int | None = None


@dataclass(frozen=True, slots=True)
class Scored:
    outcomes: str
    first_error: str
    rankings: list[Ranking]


def score(
    calls: Sequence[Call],
    replies: Sequence[Reply | None],
    questions: Sequence[QuerySample],
    script: Script,
    tracer: Tracer,
) -> Scored:
    """`calls` are all that were due. Those beyond the replies were never sent."""

    @cache
    def read(question: int | None, reply: Reply | None) -> Reading:
        return read_reply(reply, None if question is None else questions[question], script, tracer)

    readings = [read(call.question, reply) for call, reply in zip(calls, replies, strict=False)]
    tally = Counter[tuple[int, tuple[int | None, ...], int | None]]()
    for number, call in enumerate(calls):
        if call.question is not None:
            reading = readings[number] if number < len(readings) else Reading(TIMEOUT)
            ranks = reading.ranks or (None,) * len(questions[call.question].gold)
            tally[call.question, ranks, reading.untraced_from] += 1
    return Scored(
        outcomes="".join(reading.outcome for reading in readings),
        first_error=next((reading.error for reading in readings if reading.error), ""),
        rankings=[
            Ranking(question=place, ranks=list(ranks), untraced_from=untraced_from, calls=count)
            for (place, ranks, untraced_from), count in tally.items()
        ],
    )


def read_reply(reply: Reply | None, question: QuerySample | None, script: Script, tracer: Tracer) -> Reading:
    """With no question, it is the reply to a write of one event."""
    if reply is None:
        return Reading(TIMEOUT)
    place = f"POST /v1/{'retrieve' if question else 'store'}"
    if not succeeded(reply):
        how = f"answered {reply.status}" if reply.status else "failed"
        said = reply.body[:_QUOTED_BYTES].decode(errors="replace")
        return Reading(REFUSED if reply.status == _BUSY else ERROR, f"{place} {how}: {said}")
    try:
        if question is None:
            stored = StoreReply.model_validate_json(reply.body).stored
            return Reading(OK) if stored == 1 else Reading(ERROR, f"{place} acknowledged {stored} of 1 events")
        hits = RetrieveReply.model_validate_json(reply.body).hits[: question.k]
    except ValidationError as error:
        return Reading(ERROR, f"{place} broke the contract: {describe_faults(error)[:_QUOTED_BYTES]}")
    ids = (event_id for hit in hits for event_id in hit.event_ids[: question.k])
    if script.agents > 1 and any(_owner(script, event_id) not in (None, question.history) for event_id in ids):
        return Reading(ERROR, f"{place} returned another agent's events")
    returned = [ReturnedHit(text=hit.text, event_ids=hit.event_ids) for hit in hits]
    of_history = [hit for hit in returned if not _is_of_a_load(hit, script)]
    tracer.trace(of_history, question.history, question.gold)
    ranks = tuple(fact_ranks(question.gold, returned, question.k))
    return Reading(OK, ranks=ranks, untraced_from=first_untraced_rank(returned, question.k))


def _is_of_a_load(hit: ReturnedHit, script: Script) -> bool:
    """Whether its ids are all the lab's, and some a load's; or else its text is a note. No note is gold."""
    if hit.event_ids and all(_owner(script, event_id) is not None for event_id in hit.event_ids):
        return any(script.owner(event_id) is None for event_id in hit.event_ids)
    return bool(NOTE.match(hit.text))


def succeeded(reply: Reply) -> bool:
    return reply.status // 100 == 2


def _owner(script: Script, event_id: str) -> int | None:
    """Also of an event that a load wrote."""
    history, _ = script.id_mapping.locate(event_id) or (script.agents, 0)
    return history if history < script.agents else None
