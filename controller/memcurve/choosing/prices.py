"""Prices from a small file, under the flags that override it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from memcurve.errors import InputError, suggest
from memcurve.plans.text import PlanText
from memcurve_analysis.projection.evidence import Prices

_NAMES = [field.name for field in fields(Prices)]
_NUMBER = re.compile(r"\+?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_MOST = 1e15

_Entry = tuple[str, str, object]
"""Its place, its name and its value."""


def read_prices(path: Path | None, flags: Sequence[str]) -> Prices | None:
    """None where none is given."""
    entries = [*(_in_file(path) if path else ()), *map(_in_flag, flags)]
    return Prices(**{name: _price(place, name, given) for place, name, given in entries}) if entries else None


def _in_flag(text: str) -> _Entry:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--price {text}: write NAME=N, such as machine_month=120.")
    return f"--price {name}", name.strip().replace("-", "_"), value


def _in_file(path: Path) -> Iterator[_Entry]:
    try:
        file = PlanText(path, _NAMES, "price list")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a file of prices, or give --price NAME=N.") from None
    if not file.content or not isinstance(file.content, dict):
        raise InputError(f"{path}: it holds no prices. Write one a line, such as `machine_month: 120`.")
    for name, value in file.content.items():
        yield f"{path}, line {file.line([name])}, {name}", name, value


def _price(place: str, name: str, given: object) -> float:
    if name not in _NAMES:
        raise InputError(f"{place}: unknown price. {suggest(name, _NAMES)}")
    text = "" if given is None else str(given).strip()
    if not _NUMBER.fullmatch(text) or float(text) > _MOST:
        raise InputError(
            f"{place}: {text[:40]!r} is no price. Write a number from 0 up, such as 1200 or 0.02, "
            "with no comma and no currency."
        )
    return float(text)
