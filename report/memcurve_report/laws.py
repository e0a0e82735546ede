"""A curve's growth law in words, and the recall that chance would give."""

from collections.abc import Iterator
from dataclasses import dataclass

from memcurve_analysis.fits import law_of
from memcurve_analysis.formatting import format_value
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.noise import NOISY
from memcurve_report.view import RunView, Series

_EVENTS = 1000
"""A change in anything but bytes is too small to read for a single event."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """How one series grows."""

    series: Series
    law: str
    detail: str
    """The slope with its interval and n, or why there is none."""


def verdicts(view: RunView, metric: str) -> list[Verdict]:
    """For each series that has a fit. A run that is still going has none."""
    rows = {series: view.growth(metric, series) for series in view.series}
    unit = view.metrics[metric].unit
    return [Verdict(series, law_of(row), ", ".join(_details(row, unit))) for series, row in rows.items() if row]


def chance(view: RunView) -> str:
    """The random baseline for recall at each stage."""
    agents = view.manifest.workload.agents
    return ", ".join(
        f"{format_value(min(view.k * (stage.agents or agents) / stage.events, 1), 'share')} at {stage.label}"
        for stage in view.stages
        if stage.events
    )


def _details(row: Measurement, unit: str) -> Iterator[str]:
    if row.value is None or row.low is None or row.high is None:
        yield row.note.partition(": ")[2].partition(";")[0]
    else:
        yield slope_words(law_of(row), unit, (row.value, row.low, row.high))
        yield f"{row.n} stages"
    if NOISY in row.note:
        yield NOISY


def slope_words(law: str, unit: str, numbers: tuple[float, float, float]) -> str:
    """From a fit's value and the ends of its interval."""
    if law == "power":
        return "exponent {:.2f} ({:.2f} to {:.2f})".format(*numbers)
    if not any(numbers):
        return "no change"
    if law == "constant":
        return "{:+z.1%} in all ({:+z.1%} to {:+z.1%})".format(*numbers)
    if law == "log":
        scale, step = 1, "per tenfold"
    else:
        scale, step = (1, "per event") if unit.startswith("bytes") else (_EVENTS, f"per {_EVENTS:,} events")
    value, low, high = (format_value(scale * number, unit) for number in numbers)
    return f"{'+' if numbers[0] > 0 else ''}{value} {step} ({low} to {high})"
