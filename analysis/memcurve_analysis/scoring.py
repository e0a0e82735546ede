"""How a suite gets from samples to measurements."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Scoring:
    """How a suite gets from samples to measurements."""
