"""Sending calls that were made in advance. Nothing is encoded or parsed here."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memcurve_suites.load.transport import Connections, Endpoint, Reply, WaitClock

_CHECK_EVERY_S = 0.1
_MOST_HELD_BYTES = 200_000_000

Companion = Callable[[Connections], Coroutine[Any, Any, None]]


class Call(NamedTuple):
    route: str
    body: bytes
    question: int | None = None
    """For a read, its place among the stage's questions."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Schedule:
    """One trial."""

    calls: Sequence[Call]
    connections: int
    rate: int | None
    """Call number i is due i / rate seconds after the start. With None, each is sent as soon as it can be."""
    deadline_s: float
    """No call is sent later."""
    reply_s: float
    """How much longer the calls under way are waited for."""


@dataclass(slots=True)
class Sent:
    """What became of the calls that were sent, which are always the first of a schedule. Seconds from the start."""

    sent_s: list[float] = field(default_factory=list)
    ended_s: list[float] = field(default_factory=list)
    replies: list[Reply | None] = field(default_factory=list)
    """None for a call that was given up."""
    seconds: float = 0
    lag_s: float = 0
    busy_s: float = 0
    cpu_s: float = 0
    overflowed: bool = False


def generate(
    endpoint: Endpoint, schedule: Schedule, check: Callable[[], None], companion: Companion | None = None
) -> Sent:
    """`check` is called ten times a second, and raises to end the trial.

    A `companion` runs beside the schedule on a further connection, and no call is sent once it has ended.
    """
    clock = WaitClock()
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _generate_on_a_thread(endpoint, schedule, check, companion)
    with asyncio.Runner(loop_factory=clock.loop) as runner:
        return runner.run(_Generator(schedule, check, clock).run(endpoint, companion))


def _generate_on_a_thread(
    endpoint: Endpoint, schedule: Schedule, check: Callable[[], None], companion: Companion | None
) -> Sent:
    """A notebook's thread has an event loop already. It waits here, and passes an interruption on."""
    left = threading.Event()

    def check_both() -> None:
        if left.is_set():
            raise asyncio.CancelledError
        check()

    with ThreadPoolExecutor(1, "load") as thread:
        try:
            return thread.submit(generate, endpoint, schedule, check_both, companion).result()
        finally:
            left.set()


class _Generator:
    """A connection that is free takes the next call, and holds it until it is due."""

    def __init__(self, schedule: Schedule, check: Callable[[], None], clock: WaitClock) -> None:
        self._schedule, self._check, self._clock = schedule, check, clock
        self._sent = Sent()
        self._start = 0.0
        self._stopped = False
        self._turn = asyncio.Lock()
        self._held: dict[Reply, Reply] = {}
        self._held_bytes = 0

    async def run(self, endpoint: Endpoint, companion: Companion | None) -> Sent:
        schedule, sent, pool = self._schedule, self._sent, Connections(endpoint)
        try:
            # Connecting is off the clock. A connection that fails here is tried again by the call that needs it.
            opening = [pool.call("info") for _ in range(schedule.connections + bool(companion))]
            await self._await(opening, schedule.reply_s)
            waited_s, cpu_s, self._start = self._clock.waited_s, time.thread_time(), time.perf_counter()
            work = [self._send(pool) for _ in range(schedule.connections)]
            work += [self._accompany(companion, pool)] if companion else []
            await self._await(work, schedule.deadline_s + schedule.reply_s)
            sent.seconds, sent.cpu_s = self._now(), time.thread_time() - cpu_s
            sent.busy_s = sent.seconds - (self._clock.waited_s - waited_s)
        finally:
            await pool.close()
        sent.ended_s = [min(ended, sent.seconds) for ended in sent.ended_s]
        return sent

    async def _await(self, work: Sequence[Coroutine[Any, Any, object]], limit_s: float) -> None:
        pending, end = set(map(asyncio.create_task, work)), time.perf_counter() + limit_s
        try:
            while pending and (left := end - time.perf_counter()) > 0:
                done, pending = await asyncio.wait(pending, timeout=min(left, _CHECK_EVERY_S))
                for task in done:
                    task.result()
                self._check()
        finally:
            for task in pending:
                task.cancel()
            await asyncio.gather(*pending, return_exceptions=True)

    async def _accompany(self, companion: Companion, pool: Connections) -> None:
        await companion(pool)
        self._stopped = True

    async def _send(self, pool: Connections) -> None:
        calls, sent = self._schedule.calls, self._sent
        while True:
            if self._schedule.rate:
                await self._until_due(self._schedule.rate)
            number, now = len(sent.sent_s), self._now()
            if number == len(calls) or self._stopped or now > self._schedule.deadline_s:
                return
            sent.sent_s.append(now)
            sent.ended_s.append(math.inf)
            sent.replies.append(None)
            reply = await pool.call(calls[number].route, calls[number].body)
            sent.ended_s[number] = self._now()
            sent.replies[number] = self._hold(reply)

    async def _until_due(self, rate: int) -> None:
        """Free connections wait in line, so that calls leave in their order, and never early."""
        free = self._now()
        async with self._turn:
            if (number := len(self._sent.sent_s)) == len(self._schedule.calls) or self._stopped:
                return
            due = number / rate
            while (early := due - (now := self._now())) > 0:
                await asyncio.sleep(early)
            self._sent.lag_s = max(self._sent.lag_s, now - max(due, free))

    def _hold(self, reply: Reply) -> Reply:
        """Questions repeat, and so do their replies. Each is kept once."""
        held = self._held.setdefault(reply, reply)
        if held is reply:
            self._held_bytes += len(reply.body)
            if self._held_bytes > _MOST_HELD_BYTES:
                self._stopped = self._sent.overflowed = True
        return held

    def _now(self) -> float:
        return time.perf_counter() - self._start
