"""The calls of a trial, encoded before its clock starts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import cycle
from random import Random

import orjson

from memcurve_contract.wire import RetrieveRequest
from memcurve_suites.common.id_mapping import IdMapping
from memcurve_suites.common.sentences import everyday
from memcurve_suites.load.generator import Call

_FIRST_POSITION = 2**39
"""Beyond any history's own, so that no written event has the id of one that is gold."""
_SESSION_EVENTS = 25
NOTE = re.compile(r"Note n[0-9a-f]{12}: ")
"""How the text of a written event begins."""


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
