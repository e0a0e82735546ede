"""Which law a curve follows, as its `growth` row. methodology/statistics.md gives the reasons.

Every law is `floor + slope * events ** exponent`, where the exponent 0 stands for the logarithm.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import gcd, inf, log, sqrt
from statistics import fmean
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from memcurve_analysis.catalogue import metrics_by_name
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.intervals import Interval, critical_t, repeats_interval
from memcurve_analysis.measurements import ALL, PANEL, Facts, Measurement, join_pairs, without_cutoff
from memcurve_analysis.metric import PERCENTILES, Metric
from memcurve_analysis.noise import NOISY
from memcurve_analysis.suites import DEFAULT_SUITE
from memcurve_analysis.tenfold import rounded

Law = Literal["constant", "log", "linear", "power"]
_Array = NDArray[np.float64]

CONSTANT_WITHIN = 0.1
"""A constant curve is shown to change by less than this share of its mean, over all of its stages."""

_STAGES_NEEDED = 3
_SPAN_NEEDED = 4
_EXPONENTS: dict[Law, float] = {"log": 0, "linear": 1}
_EXPONENT_RANGE = (-2.0, 4.0)
_RIVAL = 0.5
"""A law is named only if the exponents this far to each side of its own fit clearly worse."""
_NEAR = 0.1
"""An exponent this close to 0 or 1 is called log or linear."""
_WORST_SCATTER = 0.1
_FINEST_DIFFERENCE = 0.02
"""Few stages can lie on a curve by luck, so a gain in fit never counts below this share of a value or of the spread."""
_BLOCK = 4096

GROWTH = "growth"
CANNOT_TELL = "cannot tell"

_CURVES = {
    "disk_without_logs_bytes", "disk_bytes_per_event", "retained_bytes_per_agent", "state_bytes", "serving_ram_bytes",
    "ram_ingest_peak_bytes", "ram_idle_bytes", "ram_query_peak_bytes", "ram_after_query_bytes", "mapped_file_bytes",
    "vram_ingest_peak_bytes", "vram_query_peak_bytes", "ingest_events_per_s", "transport_ms_p50",
    *(f"{stem}_p{percentile}" for stem in ("context_tokens", "write_ms", "retrieve_ms") for percentile in PERCENTILES),
}  # fmt: skip
_UNITS: dict[Law | None, str] = {
    None: "{}", "constant": "share", "log": "{}/tenfold", "linear": "{}/event", "power": "exponent",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Growth:
    """A named law, or the reason why none can be."""

    law: Law | None
    stages: int
    value: float | None = None
    """Constant: the change over all stages, as a share of the mean. Log: the change for ten times the events.
    Linear: the change for one event. Power: the exponent."""
    low: float | None = None
    high: float | None = None
    """With `over_repeats`, the 95% interval. Otherwise the stages' scatter about the law, which covers far less."""
    over_repeats: bool = False
    note: str = ""
    """Why no law is named."""


def fit_growth(points: Sequence[tuple[float, float]]) -> Growth:
    """From the (events, value) of every repeat. At each stage, the repeats must come in the same order."""
    stages: dict[float, list[float]] = defaultdict(list)
    for events, value in points:
        stages[events].append(value)
    sizes = sorted(stages)
    if len(sizes) < _STAGES_NEEDED:
        return Growth(None, len(sizes), note=f"a law needs {_STAGES_NEEDED} stages")
    if not 0 < sizes[0] * _SPAN_NEEDED <= sizes[-1]:
        return Growth(None, len(sizes), note=f"the last stage must be {_SPAN_NEEDED} times the first")
    means = np.array([fmean(stages[size]) for size in sizes])
    curve = _Curve(np.array(sizes, dtype=float), means, _scales(means, [value for _, value in points]))
    law = _law_of(curve)
    if law is None:
        return Growth(None, len(sizes), note=_why_none(curve))
    value, margin = curve.estimate(law)
    if interval := _between_repeats(curve, law, [stages[size] for size in sizes]):
        margin = (interval[1] - interval[0]) / 2
    low, high = value - margin, value + margin
    if law == "constant" and max(-low, high) > CONSTANT_WITHIN:
        return Growth(None, len(sizes), note="the repeats disagree on whether it grows")
    return Growth(law, len(sizes), value, low, high, over_repeats=interval is not None)


@dataclass(frozen=True, slots=True)
class _Curve:
    """One value for each stage. Residuals count as shares of `scales`, or the largest stage would decide alone."""

    events: _Array
    values: _Array
    scales: _Array

    def spread(self) -> float:
        """From the lowest value to the highest, as a share of the mean."""
        return float(np.ptp(self.values) / self.scales.mean())

    def shape(self, exponent: float | _Array) -> _Array:
        """Box and Cox's form of the power, which passes smoothly through the logarithm."""
        logs = np.log(self.events / self.events[0])
        power = np.where(np.abs(exponent) < 1e-9, 1e-9, exponent)[..., None]
        return np.asarray(np.expm1(power * logs) / power)

    def centred(self, columns: _Array) -> _Array:
        """Less the floor, and scaled."""
        weights = self.scales**-2
        return np.asarray((columns - (columns @ weights / weights.sum())[..., None]) / self.scales)

    def misfit(self, exponent: float | _Array) -> _Array:
        """The sum of squared residuals, for one exponent or for each of many."""
        return np.asarray((_regress(self.centred(self.shape(exponent)), self.centred(self.values))[1] ** 2).sum(-1))

    def best_exponent(self) -> float:
        low, high = _EXPONENT_RANGE
        for _ in range(4):
            grid = np.linspace(low, high, 121)
            best = int(np.argmin(self.misfit(grid)))
            low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        return float(grid[best])

    def slope(self, exponent: float) -> tuple[float, float]:
        """With its margin."""
        shape, freedom = self.centred(self.shape(exponent)), len(self.events) - 2
        slope, residuals = _regress(shape, self.centred(self.values))
        return float(slope), critical_t(freedom) * sqrt(residuals @ residuals / freedom / (shape @ shape))

    def change(self, exponent: float) -> tuple[float, float]:
        """From the first stage to the last, as a share of the mean, with its margin."""
        per_slope = float(self.shape(exponent)[-1] / self.scales.mean())
        slope, margin = self.slope(exponent)
        return slope * per_slope, margin * per_slope

    def exponent(self) -> tuple[float, float]:
        """With its margin, from the law made linear about its best fit."""
        best, freedom, step = self.best_exponent(), len(self.events) - 3, 1e-4
        derivative = self.slope(best)[0] * (self.shape(best + step) - self.shape(best - step)) / (2 * step)
        _, own = _regress(self.centred(self.shape(best)), self.centred(derivative))
        if not own.any() or min(abs(best - end) for end in _EXPONENT_RANGE) < step:
            return best, inf
        return best, critical_t(freedom) * sqrt(self.misfit(best) / freedom / (own @ own))

    def estimate(self, law: Law) -> tuple[float, float]:
        """`Growth.value`, with its margin."""
        if law == "constant":
            return self.change(0)
        if law == "power":
            return self.exponent()
        slope, margin = self.slope(_EXPONENTS[law])
        unit = log(10) if law == "log" else 1 / float(self.events[0])
        return slope * unit, margin * unit


def _regress(shapes: _Array, values: _Array) -> tuple[_Array, _Array]:
    """Slopes through the origin, and their residuals."""
    slopes = shapes @ values / (shapes**2).sum(-1)
    return slopes, values - slopes[..., None] * shapes


def _scales(means: _Array, values: Sequence[float]) -> _Array:
    """Noise is taken as proportional to the value, but as no less than rounding to blocks would cause."""
    sizes = np.abs(means)
    if not sizes.any():
        return np.ones_like(sizes)
    sizes = np.maximum(sizes, sizes[sizes > 0].min())
    in_blocks = all(value == int(value) for value in values) and gcd(_BLOCK, *map(int, values)) == _BLOCK
    return np.asarray(np.maximum(sizes, _BLOCK / _WORST_SCATTER) if in_blocks and np.ptp(means) > _BLOCK else sizes)


def _law_of(curve: _Curve) -> Law | None:
    if _is_constant(curve):
        return "constant"
    for law, exponent in _EXPONENTS.items():
        if _follows(curve, exponent):
            return law
    return "power" if _is_power(curve) else None


def _clear_gain(curve: _Curve, misfit: float, freedom: int) -> float:
    """By how much another fit must be worse than this one to be ruled out."""
    finest = _FINEST_DIFFERENCE * min(curve.spread(), 1)
    return max(critical_t(freedom) ** 2 * misfit / freedom, finest**2)


def _fits(curve: _Curve, exponent: float, parameters: int) -> bool:
    return bool(curve.misfit(exponent) / (len(curve.events) - parameters) <= _WORST_SCATTER**2)


def _beats_rivals(curve: _Curve, exponent: float, parameters: int) -> bool:
    misfit = float(curve.misfit(exponent))
    rivals = curve.misfit(np.array([exponent - _RIVAL, exponent + _RIVAL]))
    return bool(rivals.min() - misfit > _clear_gain(curve, misfit, len(curve.events) - parameters))


def _follows(curve: _Curve, exponent: float) -> bool:
    if not (_fits(curve, exponent, 2) and _beats_rivals(curve, exponent, 2)):
        return False
    best, freedom = curve.best_exponent(), len(curve.events) - 3
    if abs(best - exponent) <= _NEAR:
        return True
    least = float(curve.misfit(best))
    return freedom > 0 and float(curve.misfit(exponent)) - least <= _clear_gain(curve, least, freedom)


def _is_constant(curve: _Curve) -> bool:
    """Growth could be spread over the stages or lie in the last, so it has to be bounded under both laws."""
    changes = [curve.change(exponent) for exponent in _EXPONENTS.values()]
    widest = max(curve.spread(), *(abs(change) + margin for change, margin in changes))
    return widest <= CONSTANT_WITHIN


def _is_power(curve: _Curve) -> bool:
    if len(curve.events) <= _STAGES_NEEDED:
        return False
    best, margin = curve.exponent()
    apart = all(abs(best - exponent) > max(margin, _NEAR) for exponent in _EXPONENTS.values())
    return apart and margin < _RIVAL and _fits(curve, best, 3) and _beats_rivals(curve, best, 3)


def _why_none(curve: _Curve) -> str:
    if any(_fits(curve, exponent, 2) for exponent in _EXPONENTS.values()):
        return "rival laws fit alike"
    if len(curve.events) <= _STAGES_NEEDED:
        return f"neither log nor linear fits, and a power law needs {_STAGES_NEEDED + 1} stages"
    return "a power law fits, but its exponent is unsure" if _fits(curve, curve.best_exponent(), 3) else "no law fits"


def _between_repeats(curve: _Curve, law: Law, stages: Sequence[Sequence[float]]) -> Interval | None:
    """A repeat's points share its luck, so each whole repeat gives one estimate. None where they cannot tell."""
    if len({len(values) for values in stages}) > 1:
        return None
    estimates = [_Curve(curve.events, values, curve.scales).estimate(law)[0] for values in np.array(stages, float).T]
    return repeats_interval(estimates) if len(set(estimates)) > 1 else None


def curve_slice(metric: str) -> str:
    """The slice of the `growth` row that describes a metric. Disk is fitted without its logs."""
    return join_pairs({"curve": "disk_without_logs_bytes" if metric == "disk_bytes" else metric})


def law_of(row: Measurement) -> str:
    """The law that a `growth` row names, or `CANNOT_TELL`."""
    return row.facts.law or CANNOT_TELL


def across_stages(rows: Iterable[Measurement], k: int, suite: str = DEFAULT_SUITE) -> list[Measurement]:
    """One row, with `stage` and `repeat` empty, for each curve that has values at two stages or more."""
    metrics, rows = metrics_by_name(k, suite), list(rows)
    asked = PANEL if any(row.slice == PANEL for row in rows) else ALL
    curves: dict[tuple[str, str, str], list[Measurement]] = defaultdict(list)
    for row in rows:
        wanted = (row.slice == ALL and row.metric in _CURVES) or (row.slice, row.metric) == (asked, f"recall@{k}")
        # A latency that timeouts have capped would read as one that has stopped growing.
        if wanted and row.repeat and row.value is not None and not row.facts.lower_bound:
            curves[row.system, row.params, row.metric].append(row)
    return [
        _fit(sorted(points, key=lambda row: (row.events, row.repeat)), metrics[metric])
        for (_, params, metric), points in sorted(curves.items())
        if params == without_cutoff(params) and len({row.stage for row in points}) > 1
    ]


def _fit(points: Sequence[Measurement], metric: Metric) -> Measurement:
    growth = fit_growth([(row.events, row.value) for row in points if row.value is not None])
    first, last = points[0], points[-1]
    # Repeats share their questions, so their spread leaves out most of a score's uncertainty.
    sure = growth.over_repeats and not metric.of_questions
    basis = "interval from fresh repeats" if sure else "interval not estimable"
    said = f"{growth.law}: from {first.events:,} to {last.events:,} events, {basis}"
    noisy = any(row.facts.noisy for row in points)
    return replace(
        last,
        repeat=None,
        stage=None,
        slice=curve_slice(last.metric),
        metric=GROWTH,
        source="reported" if any(row.source == "reported" for row in points) else "measured",
        value=rounded(growth.value),
        low=rounded(growth.low) if sure else None,
        high=rounded(growth.high) if sure else None,
        unit=_UNITS[growth.law].format(last.unit),
        n=growth.stages,
        outcome="ok" if growth.law else "not_measurable",
        note=join_remarks(
            said if growth.law else f"{CANNOT_TELL}: {growth.note}",
            "on the same questions at every size" * (last.slice == PANEL),
            NOISY if noisy else "",
        ),
        facts=Facts(law=growth.law or "", noisy=noisy),
    )
