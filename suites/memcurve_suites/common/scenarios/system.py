"""What the engine may do with a system, beyond what a cell offers."""

from collections.abc import Collection
from typing import Protocol

from memcurve_suites.api import Cell


class NotMeasurableError(Exception):
    """The lab cannot do or see this, through no fault of the system's."""


class ScenarioSystem(Protocol):
    """One fresh start of a system, and its restarts."""

    @property
    def cell(self) -> Cell:
        """Of the latest start."""

    @property
    def can_restart(self) -> bool: ...

    def restart(self) -> None:
        """Kills it, and returns once it is ready on the same data. Raises CellFailedError."""

    def on_disk(self, texts: Collection[str]) -> set[str]:
        """Those that its files hold, in any case. Raises NotMeasurableError."""
