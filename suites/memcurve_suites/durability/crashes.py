"""Killing a system while it is written to, and seeing what it has once it is back."""

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count
from random import Random
from threading import Event
from typing import Any

from memcurve_contract.client import CallError, ConnectionLostError
from memcurve_suites.api import CellFailedError, Lab
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.storing import settle, store
from memcurve_suites.durability.events import KILLED, Diary, batches, look, retrieve, send, store_all
from memcurve_suites.durability.samples import Baseline, Crash, Method, Sighting, as_runs, numbers_in

_REQUESTS_BEFORE = (2, 8)
_REQUEST_SIZES = (1, 1, 1, 2, 5, 20)
_RESET_WAIT_S = 1
_SOUGHT_AT_THE_ENDS = 200
_SOUGHT_AT_EACH_KILL = 20
"""Of the events from before the first kill, so many are looked up. A list shows them all."""


def write_until_killed(lab: Lab[Any], diary: Diary, chance: Random) -> tuple[list[int], Sequence[int]]:
    """The events that were acknowledged, and those in flight.

    Chance decides each request's size, the request with which the kill sets out, and how far into it.
    """
    client, most = lab.cell.client, lab.cell.info.max_batch
    fatal_request, share = chance.randint(*_REQUESTS_BEFORE), chance.random()
    begun, gone, stopped, acknowledged = Event(), Event(), Event(), list[int]()

    def kill(delay_s: float) -> None:
        if stopped.wait(delay_s):
            return
        begun.set()
        try:
            lab.kill()
            gone.set()
        finally:
            # A container's network can vanish before the reset of its connections gets out.
            if not stopped.wait(_RESET_WAIT_S):
                client.abort(ConnectionLostError("the system was killed", 0))

    with ThreadPoolExecutor(1, "kill") as thread:
        killing: Future[None] | None = None
        start = time.perf_counter()
        try:
            for request in count():
                numbers = diary.add_everyday(min(chance.choice(_REQUEST_SIZES), most))
                if request == fatal_request:
                    killing = thread.submit(kill, share * (time.perf_counter() - start) / request)
                after_the_kill = gone.is_set()
                send(client, diary, numbers)
                if after_the_kill:
                    raise CellFailedError(
                        "it still answered after its processes were killed; keep it in the foreground"
                    )
                acknowledged += numbers
        except CallError:
            if not begun.is_set():
                raise
        finally:
            stopped.set()
    assert killing
    killing.result()
    return acknowledged, numbers


class CrashTrials:
    """One agent's history, which grows from kill to kill."""

    def __init__(self, lab: Lab[Any], stage: int, seed: int, kills: int, options: CommonOptions) -> None:
        self._lab, self._stage, self._seed, self._options = lab, stage, seed, options
        self._kills = kills if lab.can_be_killed else 0
        self._diary = Diary(seed, KILLED, lab.cell.agent_salt)
        self._expected = set(self._diary.add_everyday(stage))
        """Acknowledged, less what the system does not show even without a kill."""
        self._since_kill: list[int] = []
        self.method: Method = "list" if "list" in lab.cell.info.capabilities else "lookup"

    def run(self) -> None:
        self._take_baseline()
        with self._lab.task("killing", self._kills, "kills") as advance:
            for number in range(1, self._kills + 1):
                self._trial(number)
                advance(1)

    def _take_baseline(self) -> None:
        cell, diary, stage = self._lab.cell, self._diary, self._stage
        with cell.phase("ingest", stage, stage) as advance:
            for batch in batches(cell, range(stage), self._options):
                store(cell, stage, "batch", diary.agent, diary.encoded(batch))
                advance(len(batch))
            settle(cell, [diary.agent], self._options.settle_timeout_s)
        found = self._look(self._sought(thorough=True))
        if self.method == "list" and found.missing == found.sought:
            self.method = "lookup"
            found = self._look(self._sought(thorough=True))
        self._expected -= numbers_in(found.missing)
        durable = "durable" in cell.info.capabilities
        cell.record(Baseline(stage=stage, durable=durable, kills=self._kills, method=self.method, found=found))

    def _trial(self, number: int) -> None:
        written, in_flight = write_until_killed(self._lab, self._diary, Random(f"{self._seed} kill {number}"))
        acknowledged, self._since_kill = self._since_kill + written, []
        self._expected.update(acknowledged)
        crash = Crash(
            stage=self._stage, number=number, acknowledged=as_runs(acknowledged), in_flight=as_runs(in_flight)
        )
        sought = self._sought(thorough=number == self._kills).union(acknowledged)
        self._recover(crash, sought, in_flight)
        if crash.unreadable or (crash.found and numbers_in(crash.found.missing) & sought):
            crash.control = self._write_again(sought)
        self._lab.cell.record(crash)

    def _recover(self, crash: Crash, sought: set[int], in_flight: Sequence[int]) -> None:
        lab, diary, step = self._lab, self._diary, "did not start"
        try:
            ready_s = lab.restart()
            step, start = "could not be read", time.perf_counter()
            # A system that opens its store only when it is asked has not recovered until then.
            retrieve(lab.cell.client, diary, diary.texts[0], 1)
            crash.recovery_s = ready_s + time.perf_counter() - start
            settle(lab.cell, [diary.agent], self._options.settle_timeout_s)
            crash.found = self._look(sought.union(in_flight))
            step = "could not be written"
            # A client sends an unanswered request again where the system allows it, which is how duplicates arise.
            numbers = in_flight if "idempotent" in lab.cell.info.capabilities else diary.add_everyday(1)
            send(lab.cell.client, diary, numbers)
            self._since_kill += numbers
        except (CallError, CellFailedError) as error:
            if error.outcome == "stopped":
                raise
            crash.unreadable = f"it {step}: {error}"

    def _write_again(self, sought: set[int]) -> Sighting:
        """What is found now, the kill had lost. The next trial goes on from here."""
        self._lab.start()
        cell = self._lab.cell
        with cell.phase("ingest", self._stage, 0):
            store_all(cell, self._diary, self._options)
        found = self._look(sought)
        self._expected -= numbers_in(found.missing)
        return found

    def _sought(self, *, thorough: bool) -> set[int]:
        if self.method == "list":
            return set(self._expected)
        sample = _spread(range(self._stage), _SOUGHT_AT_THE_ENDS)
        if not thorough:
            return set(_spread([number for number in sample if number in self._expected], _SOUGHT_AT_EACH_KILL))
        return self._expected.intersection([*sample, *range(self._stage, len(self._diary.texts))])

    def _look(self, sought: set[int]) -> Sighting:
        return look(self._lab.cell.client, self._diary, sought, self.method)


def _spread(numbers: Sequence[int], most: int) -> Sequence[int]:
    """Evenly, from the first to the last."""
    if len(numbers) <= most:
        return numbers
    return [numbers[place * (len(numbers) - 1) // (most - 1)] for place in range(most)]
