"""What this suite may do with a system, beyond what a cell offers."""

from contextlib import AbstractContextManager
from typing import Literal, Protocol

from memcurve_contract.client import Client
from memcurve_suites.api import Advance, Cell
from memcurve_suites.durability.samples import Increments


class KillableSystem(Protocol):
    """One cell's system, over all of its starts."""

    @property
    def cell(self) -> Cell:
        """Of the latest start."""

    @property
    def can_be_killed(self) -> bool:
        """False where the lab did not start all of it. The next three are then not to be called."""

    def kill(self) -> None:
        """From any thread: SIGKILL for all of its processes, back ends too. Returns once they are gone."""

    def restart(self) -> float:
        """On the data that the kill left. Gives the seconds until it was ready, or raises CellFailedError."""

    def start_fresh(self) -> None:
        """Discards the system with its data, and starts an empty one."""

    def connect(self) -> Client:
        """A further connection, which the caller closes."""

    def increment(self, stage: int, way: Literal["naive", "safe"], processes: int, each: int) -> Increments:
        """Has processes add to one counter, on the kind of storage that the system is built on."""

    def task(self, label: str, steps: int, unit: str) -> AbstractContextManager[Advance]:
        """Shows progress."""
