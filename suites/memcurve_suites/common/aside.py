"""Asking after a stage has been measured: for a bounded time, and without ever failing the cell."""

import time
from collections.abc import Callable

from memcurve_analysis.samples import Attempt, ReturnedHit
from memcurve_contract.client import CallError, ConnectionLostError, Reply, Timed
from memcurve_contract.wire import ListReply, RetrieveRequest
from memcurve_suites.api import Cell, CellFailedError
from memcurve_suites.common.asking import returned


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
        reply = self._call(lambda: self._cell.client.retrieve(request), attempt)
        return None if reply is None else [returned(hit) for hit in reply.hits[: request.k]]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply | None:
        return self._call(lambda: self._cell.client.list_memories(agent, cursor), Attempt())

    def _call(self, call: Callable[[], Timed[Reply]], attempt: Attempt) -> Reply | None:
        start = time.monotonic()
        try:
            return call().reply
        except (CallError, CellFailedError) as error:
            attempt.outcome, attempt.note = error.outcome, str(error)
            self._broken = error.outcome != "error" or isinstance(error, ConnectionLostError)
            return None
        finally:
            self._spent_s += time.monotonic() - start
