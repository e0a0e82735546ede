"""Asking after a stage has been measured: for a bounded time, and without ever failing the cell."""

import time

from memcurve_analysis.asking_samples import Attempt
from memcurve_analysis.samples import ReturnedHit
from memcurve_contract.client import CallError, ConnectionLostError
from memcurve_contract.wire import RetrieveRequest
from memcurve_suites.cell import Cell, CellFailedError


class Aside:
    """One series of such queries. It ends when its time is up, or once the system hangs, dies or passes its budget."""

    def __init__(self, cell: Cell, limit_s: float) -> None:
        self._cell = cell
        self._limit_s = limit_s
        self._spent_s = 0.0
        self._broken = False

    @property
    def over(self) -> bool:
        return self._broken or self._spent_s >= self._limit_s

    def retrieve(self, request: RetrieveRequest, attempt: Attempt) -> list[ReturnedHit] | None:
        """The first k hits. After a failure, None, and the attempt says why."""
        start = time.monotonic()
        try:
            hits = self._cell.client.retrieve(request).reply.hits[: request.k]
        except (CallError, CellFailedError) as error:
            attempt.outcome, attempt.note = error.outcome, str(error)
            self._broken = error.outcome != "error" or isinstance(error, ConnectionLostError)
            return None
        finally:
            self._spent_s += time.monotonic() - start
        return [ReturnedHit(text=hit.text, event_ids=hit.event_ids) for hit in hits]
