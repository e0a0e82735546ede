"""Calls beside a load: looking for its writes, and waiting until its backlog has drained."""

import asyncio
import math
import time
from collections.abc import Sequence
from statistics import median

from pydantic import ValidationError

from memcurve_contract.client import CallError
from memcurve_contract.wire import RetrieveReply, RetrieveRequest
from memcurve_suites.api import Cell, CellFailedError
from memcurve_suites.common.storing import settle
from memcurve_suites.load.calls import Note, encoded
from memcurve_suites.load.replies import succeeded
from memcurve_suites.load.samples import Probe
from memcurve_suites.load.transport import Connections, Reply

_SHORTEST_POLL_S = 0.005
_POLL_SHARE_OF_WAIT = 0.05
_PACE = 0.8
"""The last note is due at this share of the time, so that a prompt system gets them all."""
COLLAPSED = "it collapsed under load"

_QUERIES_AT_REST = 3
_SLOWER_THAN_AT_REST = 3
_SLACK_MS = 20
_PAUSE_S = 0.1


class Prober:
    """One note at a time, so that it adds one call to those under way, however slow the system is."""

    def __init__(self, notes: Sequence[Note], within_s: float, timeout_s: float) -> None:
        self._bodies = [(note, note.store.body, encoded(note.query)) for note in notes]
        self._within_s, self._timeout_s = within_s, timeout_s
        self.probes: list[Probe] = []
        """For the first so many notes. Each is brought up to date as it goes, since a trial may end at any point."""

    async def __call__(self, pool: Connections) -> None:
        start = time.perf_counter()
        for number, (note, store, query) in enumerate(self._bodies):
            due = start + _PACE * self._within_s * (number + 1) / len(self._bodies)
            await asyncio.sleep(due - time.perf_counter())
            if self.probes and time.perf_counter() - start > self._within_s:
                return
            self.probes.append(probe := Probe(outcome="unwritten"))
            if succeeded(await pool.call("store", store)):
                await self._look_for(note, query, probe, pool)

    async def _look_for(self, note: Note, query: bytes, probe: Probe, pool: Connections) -> None:
        probe.outcome, acknowledged = "unfound", time.perf_counter()
        try:
            while (asked_s := time.perf_counter() - acknowledged) < self._timeout_s:
                reply = await pool.call("retrieve", query)
                probe.ms = 1000 * (time.perf_counter() - acknowledged)
                if (hits := _hits(reply)) is not None:
                    if note.is_among(hits):
                        probe.outcome = "found"
                        return
                    probe.absent_ms = 1000 * asked_s
                await asyncio.sleep(max(_SHORTEST_POLL_S, _POLL_SHARE_OF_WAIT * asked_s))
        finally:
            if probe.outcome == "unfound":
                probe.ms = 1000 * (time.perf_counter() - acknowledged)


def _hits(reply: Reply) -> list[tuple[str, list[str]]] | None:
    """None for a query that failed, which does not show that the note was absent."""
    try:
        found = RetrieveReply.model_validate_json(reply.body) if succeeded(reply) else None
    except ValidationError:
        return None
    return [(hit.text, hit.event_ids) for hit in found.hits] if found else None


class Drain:
    """Made while the system is at rest, to learn how promptly it then answers."""

    def __init__(self, cell: Cell, query: RetrieveRequest, target_ms: float, limit_s: float) -> None:
        """`query` must share no word with what the loads write, or they would make it slower for good."""
        self._cell, self._query, self._target_ms, self._limit_s = cell, query, target_ms, limit_s
        self._at_rest_ms = median(cell.client.retrieve(query).ms for _ in range(_QUERIES_AT_REST))

    def wait(self, written_to: Sequence[str], growth: float, settle_limit_s: float) -> float:
        """Gives the seconds until it had settled. A system that does not come back has given a result.

        `growth` is the history's size over that at rest. One that scans it all is that much slower with no backlog.
        """
        prompt_ms = max(_SLOWER_THAN_AT_REST * growth * self._at_rest_ms + _SLACK_MS, self._target_ms)
        start = time.perf_counter()
        try:
            self._until_answered(math.inf)
            settled = written_to and settle(self._cell, written_to, settle_limit_s)
            settle_s = time.perf_counter() - start if settled else 0
            self._until_answered(prompt_ms)
        except (CallError, CellFailedError) as error:
            if error is self._cell.client.aborted:
                raise
            raise CellFailedError(f"{COLLAPSED}: {error}", "stopped") from error
        return settle_s

    def _until_answered(self, within_ms: float) -> None:
        end = time.perf_counter() + self._limit_s
        while True:
            try:
                if (ms := self._cell.client.retrieve(self._query).ms) <= within_ms:
                    return
                trouble = f"a query took {ms:,.0f} ms"
            except CallError as error:
                self._cell.ensure_alive(error)
                trouble = str(error)
            if time.perf_counter() > end:
                raise CellFailedError(f"it had not recovered after {self._limit_s:g} s (options.timeout_s): {trouble}")
            time.sleep(_PAUSE_S)
