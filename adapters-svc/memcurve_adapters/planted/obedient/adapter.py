import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_contract.wire import Event, Hit

_SPIN_S = 0.002


class _Note(NamedTuple):
    id: str
    visible_at: float


class Obedient(Memory):
    """A question lists its hits, with `|` between them. A hit lists the texts of its events, with `+` between them."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._notes: dict[str, dict[str, _Note]] = defaultdict(dict)
        self._settled_at = 0.0

    def store(self, agent: str, events: Sequence[Event]) -> None:
        notes, settings = self._notes[agent], self.setup.settings
        for event in events:
            visible_at = time.perf_counter() + (settings["lag_s"] if len(notes) < settings["late_notes"] else 0)
            notes[event.text] = _Note(event.id, visible_at)
            self._settled_at = max(self._settled_at, visible_at)

    def settle(self, agent: str) -> bool:
        return time.perf_counter() >= self._settled_at

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        _wait(self.setup.settings["query_ms"] / 1000)
        notes, now, hits = self._notes[agent], time.perf_counter(), []
        for wanted in query.text.split("|"):
            texts = [text for text in wanted.split("+") if text in notes and notes[text].visible_at <= now]
            if texts:
                hits.append(Hit(text=texts[0], event_ids=[notes[text].id for text in texts]))
        return hits

    def clear(self, agent: str) -> None:
        self._notes.pop(agent, None)


def _wait(seconds: float) -> None:
    """A sleep alone overshoots, and the plant would be wrong by that much."""
    end = time.perf_counter() + seconds
    if seconds > _SPIN_S:
        time.sleep(seconds - _SPIN_S)
    while time.perf_counter() < end:
        pass
