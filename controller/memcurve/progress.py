"""How a run tells of its progress. This base class stays silent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from memcurve_analysis.manifest import CellRecord

if TYPE_CHECKING:
    from memcurve_suites.api import Advance


class Progress:
    """Called on the measuring thread, between timed calls, so that drawing never falls inside one."""

    @contextmanager
    def task(self, label: str, steps: int | None, unit: str) -> Iterator["Advance"]:
        """A piece of work of so many steps, or of an unknown number."""
        yield lambda steps: None

    def cell_started(self, cell: CellRecord, of: int) -> None:
        pass

    def cell_ended(self, cell: CellRecord) -> None:
        pass

    def warn(self, message: str) -> None:
        pass

    def note(self, message: str) -> None:
        pass

    def show_task(self, label: str, done: int, steps: int | None, unit: str, per_second: float | None) -> None:
        """For a task that is counted elsewhere."""

    def erase(self) -> None:
        """Takes away the line of the task in hand."""


def by_totals(advance: "Advance") -> Callable[[int], None]:
    """For work that tells how much it has done so far, and not how much more."""
    told = 0

    def tell(total: int) -> None:
        nonlocal told
        advance(total - told)
        told = total

    return tell
