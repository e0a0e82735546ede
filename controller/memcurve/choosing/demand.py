"""From the flags of `memcurve estimate` to what is asked for, and to prices. Flags override a file of prices."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from memcurve.errors import InputError, read_flag, suggest
from memcurve.plans.text import PlanText
from memcurve_analysis.projection.evidence import SECONDS_A_MONTH, Demand, Prices
from memcurve_analysis.quantities import parse_count, parse_size

_RATE = re.compile(r"(\d{1,15}(?:\.\d+)?)\s*([km]?)\s*(?:/\s*([a-z]+))?", re.IGNORECASE)
_SECONDS = {"s": 1, "min": 60, "h": 3600, "day": 86_400, "month": SECONDS_A_MONTH}
_MOST = 10**12
_LEAST_MACHINE = 10**6

_NAMES = [field.name for field in fields(Prices)]
_NUMBER = re.compile(r"\+?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_HIGHEST_PRICE = 1e15

_Entry = tuple[str, str, object]
"""Its place, its name and its value."""


def demand_from(
    agents: str | None,
    events: str | None,
    writes: str | None,
    queries: str | None,
    machine_ram: str | None,
    machine_disk: str | None,
) -> Demand:
    if events is None:
        raise InputError("--events is missing. Say how long each agent's history is, such as --agents 50k --events 2k.")
    return Demand(
        agents=1 if agents is None else _count("--agents", agents),
        events=_count("--events", events),
        writes_per_s=_rate("--writes", writes),
        queries_per_s=_rate("--queries", queries),
        machine_ram_bytes=_size("--machine-ram", machine_ram),
        machine_disk_bytes=_size("--machine-disk", machine_disk),
    )


def _count(flag: str, text: str) -> int:
    if (count := read_flag(flag, parse_count, text)) > _MOST:
        raise InputError(f"{flag}: {text} is too many. Give at most {_MOST:,}.")
    return count


def _size(flag: str, text: str | None) -> int | None:
    if text is None:
        return None
    if (size := read_flag(flag, parse_size, text)) < _LEAST_MACHINE:
        raise InputError(f"{flag}: {text} is {size:,} bytes. Write it with its unit, such as 64GB.")
    return size


def _rate(flag: str, text: str | None) -> float:
    if text is None:
        return 0
    match = _RATE.fullmatch(text.strip())
    if not match or (period := (match[3] or "s").lower()) not in _SECONDS:
        periods = ", ".join(f"/{name}" for name in _SECONDS)
        raise InputError(f"{flag}: {text!r} is no rate. Write one such as 0.5, 50/s or 2M/day, with one of {periods}.")
    return float(match[1]) * {"": 1, "k": 1e3, "m": 1e6}[match[2].lower()] / _SECONDS[period]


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
    if not _NUMBER.fullmatch(text) or float(text) > _HIGHEST_PRICE:
        raise InputError(
            f"{place}: {text[:40]!r} is no price. Write a number from 0 up, such as 1200 or 0.02, "
            "with no comma and no currency."
        )
    return float(text)
