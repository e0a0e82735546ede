"""Telling from its text which event a hit is, where its ids do not."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property, partial

import numpy as np
import orjson
from numpy.typing import NDArray

from memcurve_analysis.samples import GoldFact, ReturnedHit
from memcurve_suites.common.script import Script


def plain(text: str) -> str:
    """Less what storing may change without changing a word."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def trace_hits(
    hits: Sequence[ReturnedHit],
    gold: Collection[str],
    is_stored: Callable[[str], bool],
    with_text: Callable[[str], Sequence[str]],
) -> None:
    """Marks each hit that its ids do not account for, and gives it an event that has its text, if there is one."""
    named = {event_id for hit in hits for event_id in hit.event_ids}
    for hit in hits:
        stored = list(map(is_stored, hit.event_ids))
        if (stored and all(stored)) or not hit.text.strip():
            continue
        if not (copies := with_text(plain(hit.text))):
            hit.traced = "no"
        elif not any(stored):
            # One hit is one event, however often its text was stored. Gold comes last, so no doubt earns anything.
            free = [event_id for event_id in copies if event_id not in named] or copies[:1]
            others = [event_id for event_id in free if event_id not in gold]
            hit.traced = "ambiguous" if 0 < len(others) < len(free) else "by_text"
            hit.event_ids = [(others or free)[0]]
            named.update(hit.event_ids)


class Tracer:
    """For the histories as they are at one stage. It reads one only once a hit needs it, and keeps 16 B an event."""

    def __init__(self, script: Script, stage: int) -> None:
        self._script, self._stage = script, stage
        self._indexes: dict[int, tuple[NDArray[np.int64], NDArray[np.intp]]] = {}

    def trace(self, hits: Sequence[ReturnedHit], history: int, gold: Iterable[GoldFact] = ()) -> None:
        """A hit that names another agent's event is a leak, which its text must not hide."""
        if self._script.agents > 1:
            hits = [hit for hit in hits if all(self._script.owner(one) in (None, history) for one in hit.event_ids)]
        ids = {event_id for fact in gold for event_id in fact.event_ids}
        trace_hits(hits, ids, partial(self.is_stored, history), partial(self.with_text, history))

    def is_stored(self, history: int, event_id: str) -> bool:
        position = self._script.position(event_id, history, self._stage)
        return position is not None and position < self._lengths[history]

    def with_text(self, history: int, text: str) -> list[str]:
        """The events whose plain text this is, oldest first."""
        if history not in self._indexes:
            texts = (orjson.loads(line)["text"] for line in self._script.lines(history, self._stage))
            hashes = np.fromiter((hash(plain(one)) for one in texts), np.int64, self._lengths[history])
            self._indexes[history] = hashes, np.argsort(hashes, kind="stable")
        hashes, order = self._indexes[history]
        first, last = (hashes.searchsorted(hash(text), side, order) for side in ("left", "right"))
        return self._script.id_mapping.event_ids(history, order[first:last].tolist())

    @cached_property
    def _lengths(self) -> dict[int, int]:
        return self._script.lengths_at(self._stage)
