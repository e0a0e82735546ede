"""On disk: the lab's replies and the systems' by the hash of their request, and each run's spending and cap."""

import json
import math
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from memcurve_models.cache import prepare
from memcurve_models.chat.backend import ChatFailed, ChatRequest
from memcurve_models.chat.settings import Cap, ChatSettings, Price
from memcurve_models.chat.wire import ChatReply, ChatUsage, Cost, Outcome, RecordedCall

_FILE = Path("chat", "replies.sqlite")
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS uses (key TEXT, run TEXT, PRIMARY KEY (key, run)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS spending (run TEXT PRIMARY KEY, usage TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS recorded (
    run TEXT, cell TEXT, request TEXT, occurrence INTEGER, days TEXT NOT NULL, outcome TEXT NOT NULL,
    UNIQUE (run, cell, request, occurrence)
);
"""
_USE = "INSERT OR IGNORE INTO uses VALUES (?, ?)"
_RECORDED = "SELECT outcome FROM recorded WHERE run = ? AND cell = ? AND request = ? AND occurrence = ?"
_DAYS = "SELECT days, COUNT(*) FROM recorded WHERE run = ? AND cell = ? GROUP BY days"
_PAGE = """
SELECT rowid, cell, request, occurrence, days, outcome FROM recorded WHERE +run = ? AND rowid > ?
ORDER BY rowid LIMIT 1000
"""
_SAVE_EVERY_S = 1.0
_NO_CAP = Cap()
_TEMPLATE_TOKENS = 1000
"""For what a server adds to a prompt, such as its instructions on tools."""
_LONGEST_REPLY = 128_000


class ChatStore:
    """Several gateways may share one folder. No prompt is kept."""

    def __init__(self, folder: Path) -> None:
        (folder / _FILE).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            (folder / _FILE).touch(0o600, exist_ok=False)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(folder / _FILE, timeout=60, check_same_thread=False)
        prepare(self._db, _SCHEMA)

    def get(self, key: str, run: str) -> ChatReply | None:
        """The reply, if it is cached, which the run then uses."""
        with self._lock, self._db:
            if row := self._db.execute("SELECT reply FROM replies WHERE key = ?", [key]).fetchone():
                self._db.execute(_USE, [key, run])
        return ChatReply.model_validate_json(row[0]) if row else None

    def put(self, key: str, reply: ChatReply, run: str) -> None:
        with self._lock, self._db:
            self._db.execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", [key, reply.model_dump_json()])
            self._db.execute(_USE, [key, run])

    def record(self, run: str, calls: Iterable[RecordedCall]) -> None:
        rows = [
            (run, one.cell, one.request, one.occurrence, json.dumps(one.days), one.outcome.model_dump_json())
            for one in calls
        ]
        with self._lock, self._db:
            self._db.executemany("INSERT OR IGNORE INTO recorded VALUES (?, ?, ?, ?, ?, ?)", rows)

    def recorded(self, run: str, cell: str, request: str, occurrence: int) -> Outcome | None:
        with self._lock:
            row = self._db.execute(_RECORDED, [run, cell, request, occurrence]).fetchone()
        return Outcome.model_validate_json(row[0]) if row else None

    def recorded_for(self, run: str, cell: str) -> tuple[int, list[str]]:
        """How many calls, and on which days."""
        with self._lock:
            rows = self._db.execute(_DAYS, [run, cell]).fetchall()
        return sum(calls for _, calls in rows), sorted({day for days, _ in rows for day in json.loads(days)})

    def recorded_after(self, run: str, place: int) -> list[tuple[int, RecordedCall]]:
        """The run's next calls, each with its place."""
        with self._lock:
            rows = self._db.execute(_PAGE, [run, place]).fetchall()
        return [
            (at, RecordedCall(cell=cell, request=key, occurrence=nth, days=json.loads(days), outcome=json.loads(how)))
            for at, cell, key, nth, days, how in rows
        ]

    def spent(self, run: str) -> ChatUsage:
        with self._lock:
            row = self._db.execute("SELECT usage FROM spending WHERE run = ?", [run]).fetchone()
        return ChatUsage.model_validate_json(row[0]) if row else ChatUsage()

    def note_spent(self, run: str, usage: ChatUsage) -> None:
        with self._lock, self._db:
            self._db.execute("INSERT OR REPLACE INTO spending VALUES (?, ?)", [run, usage.model_dump_json()])

    def forget(self, run: str) -> int:
        """Overwrites its recording and the replies that no other run uses, and counts both."""
        with self._lock:
            with self._db:
                self._db.execute("DELETE FROM uses WHERE run = ?", [run])
                self._db.execute("DELETE FROM spending WHERE run = ?", [run])
                removed = self._db.execute("DELETE FROM replies WHERE key NOT IN (SELECT key FROM uses)").rowcount
                removed += self._db.execute("DELETE FROM recorded WHERE run = ?", [run]).rowcount
            if self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another process keeps the chat cache's log in use")
        return removed

    def close(self) -> None:
        with self._lock:
            self._db.close()


def forget_replies(folder: Path, run: str) -> int:
    if not (folder / _FILE).exists():
        return 0
    with closing(ChatStore(folder)) as store:
        return store.forget(run)


def recording_of(folder: Path, run: str) -> Iterator[RecordedCall]:
    if (folder / _FILE).exists():
        with closing(ChatStore(folder)) as store:
            place = 0
            while page := store.recorded_after(run, place):
                place = page[-1][0]
                yield from (call for _, call in page)


def cost_of(reply: ChatReply, price: Price | None) -> Cost:
    prompt, completion, usd = reply.prompt_tokens, reply.completion_tokens, None
    if price and prompt is not None and completion is not None:
        cheaper = 0 if price.cached_input is None else reply.server_cached_tokens
        usd = ((prompt - cheaper) * price.input + cheaper * (price.cached_input or 0) + completion * price.output) / 1e6
    return Cost(calls=1, prompt_tokens=prompt, completion_tokens=completion, seconds=reply.seconds, usd=usd)


def most_cost(request: ChatRequest, settings: ChatSettings) -> Cost:
    """What a call cannot exceed: a token is at least a byte, and a reply ends at its limit."""
    prompt = len(request.model_dump_json(exclude_unset=True).encode()) + _TEMPLATE_TOKENS
    completion = (None if settings.sets_reply_limit else request.reply_limit) or settings.window or _LONGEST_REPLY
    return cost_of(ChatReply(text="", prompt_tokens=prompt, completion_tokens=completion, seconds=0), settings.price)


class Spending:
    """It is saved as it grows, so that a resumed run goes on from what was spent, even after a kill."""

    def __init__(self, store: ChatStore, run: str, cap: Cap, recorded: ChatUsage | None = None) -> None:
        self._store, self._run, self._cap = store, run, cap
        self._usage = max(store.spent(run), recorded or ChatUsage(), key=lambda one: one.requests + one.cached.calls)
        self._lock = threading.Condition()
        self._in_flight: list[Cost] = []
        self._saved_at = 0.0

    @contextmanager
    def allowed(self, at_most: Cost) -> Iterator[None]:
        """Around a call to be paid for, and the `add` of its cost. Raises ChatFailed at the cap.

        A call joins others only if the cap pays for the most that they can all cost. Otherwise it waits to go alone.
        """
        with self._lock:
            self._lock.wait_for(lambda: not self._in_flight or self.reached() or self._pays_for(at_most))
            if reason := self.reached():
                raise ChatFailed("cap", reason)
            self._in_flight.append(at_most)
        try:
            yield
        finally:
            with self._lock:
                self._in_flight.remove(at_most)
                self._lock.notify_all()

    def add(self, usage: ChatUsage) -> None:
        with self._lock:
            self._usage += usage
        # Under a cap, a kill must not forget a second's worth of calls.
        if (usage.paid.calls and self._cap != _NO_CAP) or time.monotonic() - self._saved_at > _SAVE_EVERY_S:
            self.save()

    def save(self) -> ChatUsage:
        with self._lock:
            self._store.note_spent(self._run, self._usage)
            self._saved_at = time.monotonic()
            return self._usage

    def tokens_left(self, price: Price | None) -> float:
        """How long a reply the cap still pays for."""
        cap, paid, left = self._cap, self._usage.paid, [math.inf]
        if cap.tokens:
            left.append(cap.tokens - (paid.prompt_tokens or 0) - (paid.completion_tokens or 0))
        if cap.usd and price and price.output:
            left.append((cap.usd - (paid.usd or 0)) / price.output * 1e6)
        return min(left)

    def reached(self) -> str:
        """Why no more may be spent, if that is so."""
        return (limit := self._reached()) and f"The run has reached its cap of {limit}"

    def _pays_for(self, call: Cost) -> bool:
        cap, costs = self._cap, [self._usage.paid, *self._in_flight, call]
        return not (
            (cap.calls and sum(one.calls for one in costs) > cap.calls)
            or (
                cap.tokens
                and sum((one.prompt_tokens or 0) + (one.completion_tokens or 0) for one in costs) > cap.tokens
            )
            or (cap.usd and sum(math.inf if one.usd is None else one.usd for one in costs) > cap.usd)
        )

    def _reached(self) -> str:
        cap, paid = self._cap, self._usage.paid
        if cap.calls and paid.calls >= cap.calls:
            return f"{cap.calls:,} calls"
        if cap.tokens:
            if paid.prompt_tokens is None or paid.completion_tokens is None:
                return f"{cap.tokens:,} tokens, for all it knows: a server counted none"
            if paid.prompt_tokens + paid.completion_tokens >= cap.tokens:
                return f"{cap.tokens:,} tokens"
        if cap.usd:
            if paid.usd is None:
                return f"${cap.usd:g}, for all it knows: a call had no price or no count of tokens"
            if paid.usd >= cap.usd:
                return f"${cap.usd:g}"
        return ""
