"""A suite's tables and charts."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Views:
    """A suite's tables and charts."""
