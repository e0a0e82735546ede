"""The value axis that some charts share."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

from matplotlib.ticker import MaxNLocator

from memcurve_analysis.formatting import format_bytes
from memcurve_analysis.results import FULL_SCALES, Reading

_SPREAD_FOR_LOG = 10
_MOST_DECADES_LABELLED = 6
_ZERO_BAND = 0.16
"""The room between a log axis and its zero, as a share of that axis."""


@dataclass(frozen=True, slots=True)
class Scale:
    """A linear axis that includes zero, or a log axis that has a place for it below a break."""

    ticks: tuple[float, ...]
    log: bool = False

    @property
    def broken(self) -> bool:
        return self.log and self.ticks[0] == 0

    def position(self, value: float) -> float:
        """From 0 at the lowest tick to 1 at the highest. An interval that runs off the axis ends at its edge."""
        if not self.log:
            return max(value - self.ticks[0], 0) / (self.ticks[-1] - self.ticks[0])
        lowest = self.ticks[1] if self.broken else self.ticks[0]
        if value <= 0:
            return 0
        share = max(log10(value / lowest) / log10(self.ticks[-1] / lowest), 0)
        return _ZERO_BAND + (1 - _ZERO_BAND) * share if self.broken else share


def fit_scale(readings: Sequence[Reading], *, allow_log: bool) -> Scale:
    """The axis for readings of one unit."""
    values = [reading.value for reading in readings if reading.value is not None]
    if full := FULL_SCALES.get(readings[0].unit):
        return Scale(tuple(full * quarter / 4 for quarter in range(5)))
    if not any(values):
        return Scale((0, 1))
    highest = max(values + [reading.interval[1] for reading in readings if reading.interval])
    positive = [value for value in values if value > 0]
    # A disk that shrank has a slope below zero, for which a log axis has no place.
    if allow_log and min(values) >= 0 and max(positive) >= _SPREAD_FOR_LOG * min(positive):
        ticks = _log_ticks(min(positive), highest)
        return Scale((0, *ticks) if 0 in values else ticks, log=True)
    return Scale(tuple(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(min(0, *values), max(0, highest))))


def _log_ticks(lowest: float, highest: float) -> tuple[float, ...]:
    first, last = floor(log10(lowest)), ceil(log10(highest))
    step = ceil((last - first) / _MOST_DECADES_LABELLED)
    # Whole decades alone would leave most of a short axis empty.
    multiples = (1, 3) if last - first <= 3 else (1,)
    ticks = [multiple * 10.0**power for power in range(first, last + step, step) for multiple in multiples]
    return tuple(ticks[max(bisect_right(ticks, lowest) - 1, 0) : bisect_left(ticks, highest) + 1])


def tick_label(value: float, unit: str) -> str:
    """A round number, kept short."""
    if value and unit.startswith("bytes"):
        return format_bytes(value)
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
