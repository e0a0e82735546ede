"""Counts as a plan writes them, such as 500 or 10k."""

import re
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

_COUNT = re.compile(r"(\d[\d_]*(?:\.\d+)?(?:e\+?\d{1,2})?)\s*([km]?)", re.IGNORECASE)


def _count(given: Any) -> int:
    match = None if isinstance(given, bool) else _COUNT.fullmatch(str(given).strip())
    number = Decimal(match[1]) * {"": 1, "k": 1000, "m": 1_000_000}[match[2].lower()] if match else Decimal(0)
    if number < 1 or number != int(number):
        raise ValueError(f"{given!r} is no count. Write a whole number above 0, such as 500, 10k or 1M, with no commas")
    return int(number)


def _split(given: Any) -> Any:
    return given.split(",") if isinstance(given, str) else given if isinstance(given, list) else [given]


def _rising(counts: list[int]) -> list[int]:
    if any(earlier >= later for earlier, later in pairwise(counts)):
        raise ValueError("each count must be larger than the one before. Write them as 10,100,1k")
    return counts


Count = Annotated[int, BeforeValidator(_count)]
RisingCounts = Annotated[
    list[Count], Field(min_length=1, max_length=100), BeforeValidator(_split), AfterValidator(_rising)
]
