"""Holding a run's figures against what was planted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memcurve.calibration.workload import notes_plan
from memcurve_analysis.measurements import ALL, Measurement

# A machine may hide these from the lab. Any other figure that is missing is a fault.
_MAY_BE_HIDDEN = ("ram_", "disk_")

PlanKeys = Callable[[Path], dict[str, object]]
"""A plan less its systems, given a folder for its inputs."""


class _NoFigureError(Exception):
    def __init__(self, reason: str, *, hidden: bool = False) -> None:
        super().__init__(reason)
        self.hidden = hidden


@dataclass(frozen=True, slots=True)
class Figures:
    """The rows of a run with one repeat, as one of its systems is checked."""

    rows: Sequence[Measurement]
    system: str

    def row(self, metric: str, stage: int | None, slice: str = ALL) -> Measurement:
        for row in self.rows:
            if (row.system, row.stage, row.metric, row.slice) == (self.system, stage, metric, slice):
                return row
        raise _NoFigureError(f"the run has no {metric} for {self.system}")

    def value(self, metric: str, stage: int, slice: str = ALL) -> float:
        row = self.row(metric, stage, slice)
        if row.value is None:
            raise _NoFigureError(row.note, hidden=row.outcome == "not_measurable" and metric.startswith(_MAY_BE_HIDDEN))
        return row.value

    def of(self, system: str) -> "Figures":
        return Figures(self.rows, system)


@dataclass(frozen=True, slots=True)
class Calibrated:
    """How a check came out. Where there is no figure, `note` says why."""

    check: "Expectation"
    verdict: Literal["held", "off", "not measurable"]
    measured: float | str | None
    note: str = ""


@dataclass(frozen=True, slots=True)
class Expectation:
    """One figure of one planted system, and what it must read."""

    name: str
    system: str
    read: Callable[[Figures], float | str]
    planted: float | str
    tolerance: float = 0
    unit: str = ""
    beside: str | None = None
    """Another system whose figures it reads."""
    plan: PlanKeys = notes_plan
    """That of the run in which it is measured."""

    @property
    def is_timing(self) -> bool:
        return self.unit in ("ms", "s")

    def judge(self, rows: Sequence[Measurement]) -> Calibrated:
        try:
            measured = self.read(Figures(rows, self.system))
        except _NoFigureError as error:
            return Calibrated(self, "not measurable" if error.hidden else "off", None, str(error))
        if isinstance(measured, str) or isinstance(self.planted, str):
            held = measured == self.planted
        else:
            # Exact means as far as floating point goes.
            held = abs(measured - self.planted) <= max(self.tolerance, 1e-12)
        return Calibrated(self, "held" if held else "off", measured)
