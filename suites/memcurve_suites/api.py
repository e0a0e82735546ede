"""What a suite may do with a system. Suites never learn how it was launched."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Literal, Protocol

from memcurve_analysis.samples import Moment, ReportedComponent, Sample
from memcurve_contract.client import CallError, Client
from memcurve_contract.wire import Info

Phase = Literal["warm", "ingest", "write", "idle", "query"]
Advance = Callable[[int], None]


class CellFailedError(Exception):
    """The cell cannot go on. The message completes "stopped at N events, because …"."""

    def __init__(self, reason: str, outcome: Literal["error", "timeout", "stopped"] = "error") -> None:
        super().__init__(reason)
        self.outcome = outcome


class PlanEndsError(CellFailedError):
    """The system has reached its `until`."""

    def __init__(self) -> None:
        super().__init__("the plan ends it there", "stopped")


class Cell(Protocol):
    """One system, started fresh, with the instruments that are on it."""

    @property
    def client(self) -> Client: ...

    @property
    def info(self) -> Info: ...

    @property
    def agent_salt(self) -> str:
        """Makes agent names unique to this cell, where the service outlives it."""

    def uses_embeddings(self) -> bool:
        """Whether the system is known to call the model gateway. Ask once it has stored something."""

    def phase(self, name: Phase, stage: int, steps: int) -> AbstractContextManager[Advance]:
        """Tells the instruments what is going on, and records what they saw once it is complete."""

    def warm_embeddings(self, texts: Sequence[str]) -> None: ...

    def record(self, sample: Sample) -> None: ...

    def record_memory(self, stage: int, moment: Moment) -> None: ...

    def record_size(
        self, stage: int, moment: Moment, components: list[ReportedComponent] | None, components_note: str
    ) -> None:
        """Records the system's own account beside the lab's reading of its disk."""

    def ensure_alive(self, after: CallError) -> None:
        """Raises CellFailedError if a call failed because the system, or a part of it, is gone."""

    def finish_stage(self, stage: int) -> None:
        """Scores the stage and writes its measurements."""
