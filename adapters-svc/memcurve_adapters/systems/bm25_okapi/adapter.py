from collections.abc import Sequence
from sys import getsizeof

import numpy as np
from rank_bm25 import BM25Okapi

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_contract.wire import Component, Event, Hit, SizeReply

_History = list[tuple[str, str]]


class Bm25Okapi(Memory):
    """The published baseline `flat-bm25`: rank_bm25 over text split on spaces, with case and punctuation kept."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._histories: dict[str, _History] = {}
        # The library cannot add to an index, and one for each of 500 histories would take gigabytes.
        self._indexes: dict[str, BM25Okapi] = {}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        self._histories.setdefault(agent, []).extend((event.id, event.text) for event in events)
        self._indexes.pop(agent, None)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not (history := self._histories.get(agent)):
            return []
        if agent not in self._indexes:
            self._indexes = {agent: BM25Okapi([text.split(" ") for _, text in history])}
        scores = self._indexes[agent].get_scores(query.text.split(" "))
        # The recipe ranks every event, also those that share no word with the question.
        best = np.argsort(scores, kind="stable")[::-1][: query.k]
        return [Hit(text=history[at][1], event_ids=[history[at][0]], score=float(scores[at])) for at in best]

    def snapshot_size(self, agent: str | None) -> SizeReply:
        agents = self._histories.keys() if agent is None else self._histories.keys() & {agent}
        events = sum(_history_bytes(self._histories[name]) for name in agents)
        index = sum(_index_bytes(self._indexes[name]) for name in agents & self._indexes.keys())
        components = [
            Component(name="events", kind="payload", where="ram", bytes=events),
            Component(name="word counts", kind="index", where="ram", bytes=index),
        ]
        return SizeReply(components=components, agent=agent)

    def clear(self, agent: str) -> None:
        self._histories.pop(agent, None)
        self._indexes.pop(agent, None)


def _history_bytes(history: _History) -> int:
    return getsizeof(history) + sum(getsizeof(entry) + sum(map(getsizeof, entry)) for entry in history)


def _index_bytes(index: BM25Okapi) -> int:
    return getsizeof(index.idf) + sum(getsizeof(counts) + sum(map(getsizeof, counts)) for counts in index.doc_freqs)
