"""Counts and sizes as a person writes them, such as 10k and 2GB."""

import re
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator

_COUNT = re.compile(r"(\d[\d_]*(?:\.\d+)?(?:e\+?\d{1,2})?)\s*([km]?)", re.IGNORECASE)


def parse_count(given: Any) -> int:
    match = None if isinstance(given, bool) else _COUNT.fullmatch(str(given).strip())
    number = Decimal(match[1]) * {"": 1, "k": 1000, "m": 1_000_000}[match[2].lower()] if match else Decimal(0)
    if number < 1 or number != int(number):
        raise ValueError(f"{given!r} is no count. Write a whole number above 0, such as 500, 10k or 1M, with no commas")
    return int(number)


def parse_size(given: Any) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?)b|b|)", str(given).strip(), re.IGNORECASE)
    if not match or not float(match[1]):
        raise ValueError(f"{given!r} is no size. Write it with its unit, such as 512MiB or 2GB")
    return int(Decimal(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index((match[2] or " ").lower()))


Count = Annotated[int, BeforeValidator(parse_count)]
Size = Annotated[int, BeforeValidator(parse_size)]
