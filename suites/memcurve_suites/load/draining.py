"""Waiting until a system is at rest again, so that one trial's backlog is not charged to the next."""

import math
import time
from collections.abc import Sequence
from statistics import median

from memcurve_contract.client import CallError
from memcurve_contract.wire import RetrieveRequest
from memcurve_suites.api import Cell, CellFailedError
from memcurve_suites.common.writing import settle

COLLAPSED = "it collapsed under load"

_QUERIES_AT_REST = 3
_SLOWER_THAN_AT_REST = 3
_SLACK_MS = 20
_PAUSE_S = 0.1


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
