"""A cell's own calls to the chat model, recorded by request and occurrence, and replayed when it starts again."""

import json
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from memcurve_models.chat.backend import ChatRequest
from memcurve_models.chat.store import ChatStore
from memcurve_models.chat.wire import Outcome, RecordedCall, Replay
from memcurve_models.embedder import identity_of


def todays() -> list[str]:
    """A product may go by either clock."""
    now = datetime.now(UTC)
    return sorted({now.date().isoformat(), now.astimezone().date().isoformat()})


class CellRecording:
    """For one start of a cell. Each recorded reply is given once, so a cell's first start replays nothing."""

    def __init__(self, store: ChatStore, run: str, cell: str) -> None:
        self._store, self._run, self._cell = store, run, cell
        recorded, self._days = store.recorded_for(run, cell)
        self.replay = Replay(recorded=recorded)
        self._lock = threading.Lock()
        self._made: Counter[str] = Counter()

    def answer(self, request: ChatRequest, pay: Callable[[], Outcome]) -> tuple[Outcome, bool]:
        """The outcome, and whether it is a recorded one. One that is paid for is on disk before it is returned."""
        asked, days = json.dumps(request.as_sent()), todays()
        keys = [identity_of(text) for text in (asked, *self._on_recorded_days(asked, days))]
        with self._lock:
            for key in keys if self.replay.recorded else ():
                if outcome := self._store.recorded(self._run, self._cell, key, self._made[key]):
                    self._made[key] += 1
                    self.replay.replayed += 1
                    self.replay.redated += key != keys[0]
                    return outcome, True
            occurrence = self._made[keys[0]]
            self._made[keys[0]] += 1
            self.replay.missed += 1
        outcome = pay()
        # A refusal is recorded too, since the system would meet it again.
        if outcome.failure not in ("outage", "cap"):
            call = RecordedCall(cell=self._cell, request=keys[0], occurrence=occurrence, days=days, outcome=outcome)
            self._store.record(self._run, [call])
        return outcome, False

    def _on_recorded_days(self, asked: str, days: list[str]) -> Iterator[str]:
        """The request as a product that writes today's date would have made it then. Only the look-up sees this."""
        return (asked.replace(now, then) for now in days if now in asked for then in self._days if then != now)
