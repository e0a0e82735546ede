"""Which law a curve follows and where it bends, as its `growth` and `bend_events` rows.

Every law is `floor + slope * events ** exponent`, where the exponent 0 stands for the logarithm. It may begin at a
corner, before which the curve is level. methodology/statistics.md gives the reasons.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import gcd, inf, log, sqrt
from statistics import fmean
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from memcurve_analysis.catalogue import metrics_by_name
from memcurve_analysis.formatting import format_count, join_remarks
from memcurve_analysis.interim import interim_name, with_interim
from memcurve_analysis.intervals import Interval, critical_t, repeats_interval
from memcurve_analysis.measurements import ALL, PANEL, Facts, Measurement, flagged, join_pairs, without_cutoff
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
_JITTER_SIZES, _WORST_JITTER, _WORST_SHARED = 6, 0.25, 0.07
"""From so many sizes on, a timing may scatter more, if neighbouring sizes share little of it."""
_FINEST_DIFFERENCE = 0.02
"""Few stages can lie on a curve by luck, so a gain in fit never counts below this share of a value or of the spread."""
_BLOCK = 4096
_LEVEL_SIZES, _RISING_SIZES = 2, 3
"""What a corner needs on its two sides."""
_CORNER_LAWS = np.linspace(0, 2, 21)

GROWTH = "growth"
CANNOT_TELL = "cannot tell"
BEND = Metric(
    "bend_events",
    "growth",
    "events",
    "The size at which a curve's floor gives way to growth, or its growth ends.",
    revised=5,
)
LEVEL_BEFORE, LEVELS_OFF = "level before", "levels off"
"""Flags of a bend that is a corner. At any other, the part that grows has come to equal the floor."""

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
    bend: float | None = None
    """A size within the measured range."""
    corner: str = ""
    """`LEVEL_BEFORE`, where the law holds from the bend on, or `LEVELS_OFF`."""


def fit_growth(points: Sequence[tuple[float, float]], *, timed: bool = False) -> Growth:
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
    scales = _scales(means, [value for _, value in points])
    curve = _Curve(np.array(sizes, dtype=float), means, scales, jitters=timed and len(sizes) >= _JITTER_SIZES)
    whole, (curve, corner) = curve, _with_corner(curve)
    bend = {LEVEL_BEFORE: float(curve.events[0]), LEVELS_OFF: float(curve.events[-1])}.get(corner)
    if corner == LEVELS_OFF:
        return Growth(None, len(sizes), note="it grows, and then is level", bend=bend, corner=corner)
    law = _law_of(curve)
    if law is None:
        return Growth(None, len(sizes), note=_why_none(curve), bend=bend, corner=corner)
    value, margin = curve.estimate(law)
    if interval := _between_repeats(curve, law, [stages[size] for size in sizes]):
        margin = (interval[1] - interval[0]) / 2
    low, high = value - margin, value + margin
    if law == "constant" and max(-low, high) > CONSTANT_WITHIN:
        return Growth(None, len(sizes), note="the repeats disagree on whether it grows")
    if not corner and law in ("linear", "power"):
        bend = whole.floor_equalled(1 if law == "linear" else value)
    return Growth(law, len(sizes), value, low, high, over_repeats=interval is not None, bend=bend, corner=corner)


@dataclass(frozen=True, slots=True)
class _Curve:
    """One value for each stage. Residuals count as shares of `scales`, or the largest stage would decide alone."""

    events: _Array
    values: _Array
    scales: _Array
    jitters: bool = False
    sizes: _Array | None = None
    """The true ones, where `events` are clipped at a corner. That is one more parameter of every law."""

    def freedom(self, parameters: int) -> int:
        return len(self.events) - parameters - (self.sizes is not None)

    def clipped(self, size: float | _Array, corner: str) -> "_Curve":
        """At one size, or at each of many for `misfit` alone."""
        clip = np.maximum if corner == LEVEL_BEFORE else np.minimum
        return replace(self, events=clip(self.events, size), sizes=self.events)

    def floor_equalled(self, exponent: float) -> float | None:
        """The size at which the part that grows is as large as the floor, if that is among the measured ones."""
        slope, weights = self.slope(exponent)[0], self.scales**-2
        if exponent <= 0 or slope <= 0:
            return None
        first = float((self.values - slope * self.shape(exponent)) @ weights / weights.sum())
        ratio = first * exponent / slope - 1
        inside = 1 <= ratio <= (self.events[-1] / self.events[0]) ** exponent
        return float(self.events[0] * ratio ** (1 / exponent)) if inside else None

    def spread(self) -> float:
        """From the lowest value to the highest, as a share of the mean."""
        return float(np.ptp(self.values) / self.scales.mean())

    def shape(self, exponent: float | _Array) -> _Array:
        """Box and Cox's form of the power, which passes smoothly through the logarithm."""
        logs = np.log(self.events / self.events[..., :1])
        power = np.where(np.abs(exponent) < 1e-9, 1e-9, exponent)[..., None]
        return np.asarray(np.expm1(power * logs) / power)

    def centred(self, columns: _Array) -> _Array:
        """Less the floor, and scaled."""
        weights = self.scales**-2
        return np.asarray((columns - (columns @ weights / weights.sum())[..., None]) / self.scales)

    def residuals(self, exponent: float | _Array) -> _Array:
        return _regress(self.centred(self.shape(exponent)), self.centred(self.values))[1]

    def misfit(self, exponent: float | _Array) -> _Array:
        """The sum of squared residuals, for one exponent or for each of many."""
        return np.asarray((self.residuals(exponent) ** 2).sum(-1))

    def best_exponent(self) -> float:
        low, high = _EXPONENT_RANGE
        for _ in range(4):
            grid = np.linspace(low, high, 121)
            best = int(np.argmin(self.misfit(grid)))
            low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        return float(grid[best])

    def slope(self, exponent: float) -> tuple[float, float]:
        """With its margin."""
        shape, freedom = self.centred(self.shape(exponent)), self.freedom(2)
        slope, residuals = _regress(shape, self.centred(self.values))
        return float(slope), critical_t(freedom) * sqrt(residuals @ residuals / freedom / (shape @ shape))

    def change(self, exponent: float) -> tuple[float, float]:
        """From the first stage to the last, as a share of the mean, with its margin."""
        per_slope = float(self.shape(exponent)[-1] / self.scales.mean())
        slope, margin = self.slope(exponent)
        return slope * per_slope, margin * per_slope

    def exponent(self) -> tuple[float, float]:
        """With its margin, from the law made linear about its best fit."""
        best, freedom, step = self.best_exponent(), self.freedom(3), 1e-4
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


def _with_corner(curve: _Curve) -> tuple[_Curve, str]:
    """The curve clipped at a corner, where that fits clearly better than every smooth law. Otherwise as it is."""
    if len(curve.events) < _LEVEL_SIZES + _RISING_SIZES or _is_constant(curve):
        return curve, ""
    smooth = float(curve.misfit(curve.best_exponent()))
    for corner in (LEVEL_BEFORE, LEVELS_OFF):
        # Straight where that will do, since a free exponent and the corner's place can stand in for each other.
        straight, straight_misfit = _best_corner(curve, corner, np.ones(1))
        free, free_misfit = _best_corner(curve, corner, _CORNER_LAWS)
        is_straight = straight_misfit - free_misfit <= _clear_gain(curve, free_misfit, free.freedom(3))
        best, misfit, parameters = (straight, straight_misfit, 2) if is_straight else (free, free_misfit, 3)
        fits = _fits(best, 1 if is_straight else best.best_exponent(), parameters)
        if fits and smooth - misfit > _clear_gain(curve, misfit, best.freedom(parameters)) and best.slope(1)[0] > 0:
            return best, corner
    return curve, ""


def _best_corner(curve: _Curve, corner: str, exponents: _Array) -> tuple[_Curve, float]:
    """Under any of these exponents, with its misfit."""
    before, after = (_LEVEL_SIZES, _RISING_SIZES) if corner == LEVEL_BEFORE else (_RISING_SIZES, _LEVEL_SIZES)
    low, high = curve.events[before - 1], curve.events[-after]
    for _ in range(3):
        grid = np.geomspace(low, high, 17)
        misfits = curve.clipped(grid[:, None, None], corner).misfit(exponents).min(-1)
        best = int(np.argmin(misfits))
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    return curve.clipped(grid[best], corner), float(misfits[best])


def _least_misfit(curve: _Curve, exponent: float) -> float:
    """A rival law may put a corner elsewhere."""
    if curve.sizes is None:
        return float(curve.misfit(exponent))
    return _best_corner(replace(curve, events=curve.sizes), LEVEL_BEFORE, np.array([exponent]))[1]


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
    """Jitter is each reading's own, while neighbouring sizes share what is wrong with a law.

    A free exponent would bend to a cliff until what is left looks like jitter, so it gets no such allowance.
    """
    residuals, freedom = curve.residuals(exponent), curve.freedom(parameters)
    scatter, shared = residuals @ residuals / freedom, residuals[1:] @ residuals[:-1] / freedom
    is_jitter = curve.jitters and parameters == 2 and scatter <= _WORST_JITTER**2 and shared <= _WORST_SHARED**2
    return bool(scatter <= _WORST_SCATTER**2 or is_jitter)


def _beats_rivals(curve: _Curve, exponent: float, parameters: int) -> bool:
    misfit = float(curve.misfit(exponent))
    rival = min(_least_misfit(curve, exponent + step) for step in (-_RIVAL, _RIVAL))
    return rival - misfit > _clear_gain(curve, misfit, curve.freedom(parameters))


def _follows(curve: _Curve, exponent: float) -> bool:
    if not (_fits(curve, exponent, 2) and _beats_rivals(curve, exponent, 2)):
        return False
    best, freedom = curve.best_exponent(), curve.freedom(3)
    if abs(best - exponent) <= _NEAR:
        return True
    least = float(curve.misfit(best))
    return freedom > 0 and float(curve.misfit(exponent)) - least <= _clear_gain(curve, least, freedom)


def _is_constant(curve: _Curve) -> bool:
    """Growth could be spread over the stages or lie in the last, so it has to be bounded under both laws."""
    changes = [curve.change(exponent) for exponent in _EXPONENTS.values()]
    widest = max(0 if curve.jitters else curve.spread(), *(abs(change) + margin for change, margin in changes))
    return widest <= CONSTANT_WITHIN


def _is_power(curve: _Curve) -> bool:
    if curve.freedom(3) < 1:
        return False
    best, margin = curve.exponent()
    apart = all(abs(best - exponent) > max(margin, _NEAR) for exponent in _EXPONENTS.values())
    if not (apart and margin < _RIVAL and _fits(curve, best, 3) and _beats_rivals(curve, best, 3)):
        return False
    if best < 1 or len(curve.events) < _LEVEL_SIZES + _RISING_SIZES:
        return True
    # A floor that gives way to a straight line curves upward too.
    misfit, whole = float(curve.misfit(best)), curve.events if curve.sizes is None else curve.sizes
    straight = _least_misfit(replace(curve, sizes=whole), 1)
    return straight - misfit > _clear_gain(curve, misfit, curve.freedom(3))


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
    estimates = [replace(curve, values=values).estimate(law)[0] for values in np.array(stages, float).T]
    return repeats_interval(estimates) if len(set(estimates)) > 1 else None


def curve_slice(metric: str) -> str:
    """The slice of the `growth` row that describes a metric. Disk is fitted without its logs."""
    return join_pairs({"curve": "disk_without_logs_bytes" if metric == "disk_bytes" else metric})


def law_of(row: Measurement) -> str:
    """The law that a `growth` row names, or `CANNOT_TELL`."""
    return row.facts.law or CANNOT_TELL


def across_stages(rows: Iterable[Measurement], k: int, suite: str = DEFAULT_SUITE) -> list[Measurement]:
    """With `stage` and `repeat` empty: a row for each curve that has values at two stages or more, and its bend."""
    metrics, rows = metrics_by_name(k, suite), list(rows)
    asked = PANEL if any(row.slice == PANEL for row in rows) else ALL
    curves: dict[tuple[str, str, str], list[Measurement]] = defaultdict(list)
    between: dict[tuple[str, str, str], list[Measurement]] = defaultdict(list)
    interim = {interim_name(name): name for name in _CURVES}
    for row in sorted(rows, key=lambda row: (row.events, row.repeat or 0)):
        # A latency that timeouts have capped would read as one that has stopped growing.
        if not row.repeat or row.value is None or row.facts.lower_bound:
            continue
        if (row.slice == ALL and row.metric in _CURVES) or (row.slice, row.metric) == (asked, f"recall@{k}"):
            curves[row.system, row.params, row.metric].append(row)
        elif row.metric in interim:
            between[row.system, row.params, interim[row.metric]].append(row)
    return [
        row
        for (system, params, metric), points in sorted(curves.items())
        if params == without_cutoff(params) and len({row.stage for row in points}) > 1
        for row in _fit(points, between[system, params, metric], metrics[metric])
        if row.metric == GROWTH or BEND.name in metrics
    ]


def _fit(points: Sequence[Measurement], between: Sequence[Measurement], metric: Metric) -> Iterator[Measurement]:
    denser = with_interim(points, between)
    growth = fit_growth(denser or [(row.events, row.value or 0) for row in points], timed=metric.family == "time")
    first, last = points[0], points[-1]
    # Repeats share their questions, so their spread leaves out most of a score's uncertainty.
    sure = growth.over_repeats and not metric.of_questions
    basis = "interval from fresh repeats" if sure else "interval not estimable"
    start = round(growth.bend) if growth.bend and growth.corner else first.events
    said = f"{growth.law}: from {start:,} to {last.events:,} events, {basis}"
    noisy = any(row.facts.noisy for row in (*points, *(between if denser else ())))
    fit = replace(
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
            "with readings between stages" * bool(denser),
            "on the same questions at every size" * (last.slice == PANEL),
            NOISY if noisy else "",
        ),
        facts=Facts(law=growth.law or "", noisy=noisy),
    )
    yield fit
    if growth.bend:
        size = float(f"{growth.bend:.2g}")
        yield replace(
            fit,
            metric=BEND.name,
            value=size,
            low=None,
            high=None,
            unit=BEND.unit,
            outcome="ok",
            note=join_remarks(bend_words(size, growth.corner), NOISY if noisy else ""),
            facts=fit.facts | flagged(growth.corner),
        )


def bend_words(size: float, *flags: str) -> str:
    """From a bend's value and flags."""
    said = "level from" if LEVELS_OFF in flags else "level up to" if LEVEL_BEFORE in flags else "mostly its floor up to"
    return f"{said} about {format_count(round(size))} events"
