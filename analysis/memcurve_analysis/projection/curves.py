"""One curve, carried on to a size that was not measured, and what is known of the amount there."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import expm1, inf, log
from statistics import fmean

from memcurve_analysis.formatting import counted
from memcurve_analysis.growth import Growth, fit_growth
from memcurve_analysis.intervals import repeats_interval

WIDEST = 2
"""No figure is given where the top of its range is more than this many times the bottom."""

LEAST_MARGIN = 0.02
"""A few sizes can lie on a curve by luck, so each end of a range away from them is moved out by at least this share."""

_SIZES_NEEDED, _SPAN_NEEDED = 3, 4
_SURE_SHARE = 0.8
_EXPONENT_RANGE = (-2.0, 4.0)
_Point = tuple[float, float]


class ProjectionError(ValueError):
    """Runs that cannot be projected. The message names the cause and the remedy."""


@dataclass(frozen=True, slots=True)
class Amount:
    """The range from `low` to `high`, and the best guess in it. Equal ends mean that there is no range."""

    guess: float
    low: float
    high: float
    basis: str = ""
    doubt: str = ""
    """Why the guess may not be shown. The range still holds."""

    @property
    def value(self) -> float | None:
        return None if self.doubt else self.guess

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        """None for an end that is unknown, and for both where a figure has no range."""
        if self.low == self.high:
            return None, None
        return (self.low, self.high) if self.high < inf else (self.low or None, None)

    def times(self, factor: float) -> "Amount":
        if not factor:
            return exactly(0)
        return replace(self, guess=self.guess * factor, low=self.low * factor, high=self.high * factor)

    def doubted_if_wide(self, why: str) -> "Amount":
        return replace(self, doubt=why) if not self.doubt and self.high > WIDEST * self.low else self


def exactly(value: float, basis: str = "") -> Amount:
    return Amount(value, value, value, basis)


def unknown(why: str) -> Amount:
    return Amount(0, 0, inf, doubt=why)


def spanning(guess: float, others: Iterable[float], basis: str = "") -> Amount:
    """No size, count or price is below zero."""
    values = [max(value, 0.0) for value in (guess, *others)]
    return Amount(values[0], min(values), max(values), basis)


def total(amounts: Iterable[Amount]) -> Amount:
    """Ends are added to ends, as the parts' errors need not be independent."""
    parts = list(amounts)
    doubt = next((part.doubt for part in parts if part.doubt), "")
    return Amount(sum(p.guess for p in parts), sum(p.low for p in parts), sum(p.high for p in parts), doubt=doubt)


class Curve:
    """A cost against a size, which is a number of events or of agents."""

    def __init__(self, readings: Mapping[float, Mapping[Hashable, float]], *, fills_up: bool = False) -> None:
        """By size, each repeat's value. A cost that `fills_up`, as caches do, may stop growing once it has slowed."""
        self.sizes = sorted(readings)
        self._readings, self._fills_up = readings, fills_up
        self._points = [(size, fmean(readings[size].values())) for size in self.sizes]
        first = readings[self.sizes[0]] if readings else {}
        self._repeats = [repeat for repeat in first if all(repeat in values for values in readings.values())]

    @property
    def slopes(self) -> list[float]:
        """From each size to the next."""
        return [_slope(*step) for step in pairwise(self._points)]

    @property
    def floor(self) -> float:
        """The first step carried back to nothing: the cost that is shared. 0 where one size cannot tell."""
        if not self.slopes:
            return 0
        size, level = self._points[0]
        return min(max(level - self.slopes[0] * size, 0), level)

    def surely_reaches(self, size: float) -> float:
        """Well under what it was seen to take by that size. Only a linear law is carried on, and at half its slope."""
        if not (seen := [(at, min(self._readings[at].values())) for at in self.sizes if at <= size]):
            return 0
        last, level = seen[-1]
        slope = max(min(self.slopes), 0) / 2 if self.growth.law == "linear" else 0
        return _SURE_SHARE * level + slope * (size - last)

    @property
    def can_go_beyond(self) -> bool:
        return len(self.sizes) >= _SIZES_NEEDED and self.sizes[-1] >= _SPAN_NEEDED * self.sizes[0]

    def at(self, size: float) -> Amount:
        if size in self._readings:
            values = list(self._readings[size].values())
            basis = f"measured, {counted(len(values), 'repeat', 'repeats')}"
            return spanning(fmean(values), repeats_interval(values) or values, basis)
        if not self.sizes:
            return unknown("it was not measured")
        if size < self.sizes[0]:
            return self._below(size)
        if size < self.sizes[-1]:
            return self._between(size)
        if not self.can_go_beyond:
            return unknown(f"a law needs {_SIZES_NEEDED} sizes, the last {_SPAN_NEEDED} times the first")
        return self._beyond(size)

    @cached_property
    def growth(self) -> Growth:
        return fit_growth([(size, value) for size in self.sizes for value in self._in_order(size)])

    def _in_order(self, size: float) -> list[float]:
        values = self._readings[size]
        return [values[repeat] for repeat in dict.fromkeys([*self._repeats, *values])]

    def _below(self, size: float) -> Amount:
        """From the share of the first size's cost that proportion would give, to all of it."""
        first, level = self._points[0]
        least = max(self.floor + (level - self.floor) * size / first, 0)
        amount = _widened(spanning(least, [self.at(first).high], "below the smallest size"), 0)
        return amount.doubted_if_wide("it lies below the smallest size measured")

    def _between(self, size: float) -> Amount:
        place = bisect_left(self.sizes, size)
        step = self._points[place - 1], self._points[place]
        if len(self.sizes) < _SIZES_NEEDED:
            guess, others = _along(*step, 1, size), [level for _, level in step]
        else:
            start = min(place - 1, len(self.sizes) - _SIZES_NEEDED)
            bend = _bend(*self._points[start : start + _SIZES_NEEDED])
            guess, others = _along(*step, bend, size), [_along(*step, 1, size)]
        amount = spanning(guess, others, "between measured sizes")
        amount = _widened(amount, self._repeats_margin(self.sizes[place - 1 : place + 1], size))
        return amount.doubted_if_wide("the measured sizes on each side lie too far apart")

    def _beyond(self, size: float) -> Amount:
        """The named law, in a range that also holds whatever else the last sizes allow."""
        step, level = (self._points[-2], self._points[-1]), self._points[-1][1]
        bend, law = _bend(*self._points[-3:]), self.growth.law
        bending, straight = _along(*step, bend, size), _along(*step, 1, size)
        # `constant` speaks of the measured range alone: a few percent on a high floor may be a steep line.
        named = list(self._by_law(size)) if law and law != "constant" else []
        guess, others = (named or [bending])[0], [*named, bending]
        # A curve that slows may hide a straight part, which cannot be steeper than the last step.
        if not (law == "power" and bend > 1):
            others.append(straight)
        # A fall is noise or a clean-up, and is not carried on.
        guess, others = max(guess, level), [max(other, level) for other in others]
        if self._fills_up and bend < 1 and law != "linear":
            others.append(level)
        # A last step that happened to be flat says little where the one before it rose.
        if straight <= level and not named:
            others.append(_along(self._points[-3], step[1], 1, size))
        basis = f"{law} law" if named else "no named law: the bend of the last three sizes"
        amount = _widened(spanning(guess, others, basis), self._repeats_margin(self.sizes[-2:], size))
        if law == "linear":
            return amount.doubted_if_wide("its slope is too unsure")
        shape = "flattens" if bend < 1 else "steepens"
        return amount.doubted_if_wide(f"the cost {shape}, and the fit cannot tell how it goes on")

    def _by_law(self, size: float) -> Iterator[float]:
        """From the last size on, with the law's own figure and then with each end of its interval."""
        growth, (last, level) = self.growth, self._points[-1]
        for figure in (growth.value, growth.low, growth.high):
            if figure is None:
                continue
            if growth.law == "power":
                exponent = min(max(figure, _EXPONENT_RANGE[0]), _EXPONENT_RANGE[1])
                yield _along(self._points[-2], self._points[-1], exponent, size)
            else:
                yield level + figure * (size - last if growth.law == "linear" else log(size / last, 10))

    def _repeats_margin(self, step: list[float], size: float) -> float:
        """Each whole repeat draws its own line. Two have no interval, but show at least their difference."""
        lines = [
            _along((step[0], self._readings[step[0]][one]), (step[1], self._readings[step[1]][one]), 1, size)
            for one in self._repeats
        ]
        ends = repeats_interval(lines) or lines or [0]
        return (max(ends) - min(ends)) / 2


def across(amounts: Mapping[float, Amount], size: float, *, fills_up: bool = False) -> Amount:
    """The curve through amounts that are projections themselves, so that their ranges carry over."""
    if size in amounts:
        return amounts[size]
    guess, low, high = (
        Curve({at: {0: getattr(amount, end)} for at, amount in amounts.items()}, fills_up=fills_up).at(size)
        for end in ("guess", "low", "high")
    )
    ends = [guess.low, guess.high, low.low, high.high]
    doubt = guess.doubt or next((amount.doubt for amount in amounts.values() if amount.doubt), "")
    return replace(guess, low=min(ends), high=max(ends), doubt=doubt).doubted_if_wide("its slope is too unsure")


def _widened(amount: Amount, margin: float) -> Amount:
    if not (amount.high or margin):
        return exactly(0, amount.basis)
    low, high = (max(margin, LEAST_MARGIN * end) for end in (amount.low, amount.high))
    return replace(amount, low=max(amount.low - low, 0), high=amount.high + high)


def _slope(a: _Point, b: _Point) -> float:
    return (b[1] - a[1]) / (b[0] - a[0])


def _along(a: _Point, b: _Point, exponent: float, size: float) -> float:
    """The law `floor + slope * size ** exponent` through two points, where the exponent 0 is the logarithm."""
    if exponent == 1:
        return a[1] + _slope(a, b) * (size - a[0])
    power = exponent if abs(exponent) > 1e-9 else 1e-9
    return a[1] + (b[1] - a[1]) * expm1(power * log(size / a[0])) / expm1(power * log(b[0] / a[0]))


def _bend(a: _Point, b: _Point, c: _Point) -> float:
    """The exponent of the law through three points. 1 where the first step does not rise, which says nothing of it."""
    if b[1] <= a[1]:
        return 1
    low, high = _EXPONENT_RANGE
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _along(a, b, middle, c[0]) < c[1] else (low, middle)
    return low
