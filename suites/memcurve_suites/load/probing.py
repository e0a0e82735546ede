"""Writing a note under load, and asking for it until it is found."""

import asyncio
import time
from collections.abc import Sequence

from pydantic import ValidationError

from memcurve_contract.wire import RetrieveReply
from memcurve_suites.load.calls import Note, encoded
from memcurve_suites.load.replies import succeeded
from memcurve_suites.load.samples import Probe
from memcurve_suites.load.transport import Connections, Reply

_SHORTEST_POLL_S = 0.005
_POLL_SHARE_OF_WAIT = 0.05
_PACE = 0.8
"""The last note is due at this share of the time, so that a prompt system gets them all."""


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
