"""A projected quantity, with what is known of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf

WIDEST = 2
"""No figure is given where the top of its range is more than this many times the bottom."""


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
