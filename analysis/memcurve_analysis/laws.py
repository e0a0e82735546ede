"""A curve's growth law in words."""

from collections.abc import Iterator
from dataclasses import dataclass

from memcurve_analysis.charts import Chart
from memcurve_analysis.fits import law_of
from memcurve_analysis.formatting import format_value
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_analysis.noise import NOISY
from memcurve_analysis.notes import remarks_of
from memcurve_analysis.results import Results, Series

_EVENTS = 1000
"""A change in anything but bytes is too small to read for a single event."""


@dataclass(frozen=True, slots=True)
class Law:
    """How one series grows."""

    series: Series
    law: str
    detail: str
    """The slope with its interval and n, or why there is none."""


def laws_of(results: Results, metric: str) -> list[Law]:
    """For each series that has a fit. A run that is still going has none."""
    rows = {series: results.growth(metric, series) for series in results.series}
    unit = results.metrics[metric].unit
    return [Law(series, law_of(row), ", ".join(_details(row, unit))) for series, row in rows.items() if row]


def chart_laws(results: Results, chart: Chart) -> list[Law]:
    """Only a whole metric has a fit, and only over the run's own stages."""
    return laws_of(results, chart.metric) if chart.slice == ALL and not chart.stages else []


def _details(row: Measurement, unit: str) -> Iterator[str]:
    if row.value is None:
        yield from (*remarks_of(row.note), *[NOISY] * row.facts.noisy)
    else:
        yield from (slope_words(row, unit), f"{row.n} stages", *[NOISY] * row.facts.noisy)


def slope_words(fit: Measurement, unit: str) -> str:
    """A fit's value, with its interval where it has one. `unit` is its curve's."""
    law, numbers = fit.facts.law, [number for number in (fit.value, fit.low, fit.high) if number is not None]
    if law == "power":
        words, (value, *ends) = "exponent {}", (f"{number:.2f}" for number in numbers)
    elif not any(numbers):
        return "no change"
    elif law == "constant":
        words, (value, *ends) = "{} in all", (f"{number:+z.1%}" for number in numbers)
    else:
        scale = 1 if law == "log" or unit.startswith("bytes") else _EVENTS
        step = "tenfold" if law == "log" else "event" if scale == 1 else f"{_EVENTS:,} events"
        words = f"{'+' if numbers[0] > 0 else ''}{{}} per {step}"
        value, *ends = (format_value(scale * number, unit) for number in numbers)
    return words.format(value) + (f" ({' to '.join(ends)})" if ends else "")
