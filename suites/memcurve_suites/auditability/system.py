"""What this suite may do with a system, beyond what a cell offers."""

from typing import Protocol

from memcurve_suites.api import Cell


class AuditedSystem(Protocol):
    """One cell's system, over all of its starts."""

    @property
    def cell(self) -> Cell:
        """Of the latest start."""

    @property
    def can_be_killed(self) -> bool:
        """False where the lab did not start all of it. It is then neither killed nor restarted."""

    @property
    def can_be_edited(self) -> bool:
        """Whether it can be killed, and its files are in the lab's reach."""

    def kill(self) -> None:
        """Returns once all of its processes are gone."""

    def edit(self, old: bytes, new: bytes) -> int:
        """While it is down: overwrites these bytes in its files with as many others. Gives the number of places."""

    def restart(self) -> float:
        """On the same data. Raises CellFailedError."""
