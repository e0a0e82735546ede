"""How a figure is written for a person, and how the samples that a report quotes are chosen and clipped."""

import heapq
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from math import floor, log10
from typing import TypeVar

_CONTROL = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_Item = TypeVar("_Item")


def format_value(value: float, unit: str) -> str:
    """Three significant digits, with the unit where a heading would not give it away."""
    if unit in ("share", "score"):
        return _share(value)
    if unit.startswith("bytes"):
        return format_bytes(value)
    if unit == "factor":
        return f"\N{MULTIPLICATION SIGN}{_three_digits(value)}"
    if unit in ("ms", "s"):
        return f"{_three_digits(value)} {unit}"
    return f"{value:,.0f}" if value == int(value) else _three_digits(value)


def format_bytes(value: float) -> str:
    """In powers of 1,000."""
    for prefix in ("", "k", "M", "G"):
        if abs(value) < 999.5:
            return f"{value:.3g} {prefix}B"
        value /= 1000
    return f"{_three_digits(value)} TB"


def format_count(count: int) -> str:
    """1k or 1M where that is exact, as in a plan."""
    for size, suffix in ((1_000_000, "M"), (1000, "k")):
        if count and count % size == 0:
            return f"{count // size}{suffix}"
    return f"{count:,}"


def series_label(system: str, params: str, modes_off: Iterable[str] = ()) -> str:
    """A system, with the modes that were off, and the settings that tell it from others of its name."""
    name = ", ".join([system, *(words for words in modes_off if words.replace(" ", "-") not in system)])
    return f"{name} ({params})" if params else name


def counted(count: int, singular: str, plural: str) -> str:
    """A number with the words that agree with it."""
    return f"{count:,} {singular if count == 1 else plural}"


def capitalized(text: str) -> str:
    """Only its first letter changes."""
    return text[:1].upper() + text[1:]


def listed(items: Iterable[str], joint: str = "and") -> str:
    *others, last = items
    # Or "mem0, no extraction" would read as two items.
    separator = "; " if any(", no " in item for item in (*others, last)) else ", "
    return f"{separator.join(others)} {joint} {last}" if others else last


def named(names: Iterable[str], most: int = 3) -> str:
    """The first few, and a count of the rest."""
    names = list(names)
    return listed(names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} others"])


def join_remarks(*remarks: str) -> str:
    """A row's note: each remark once."""
    return "; ".join(dict.fromkeys(part for remark in remarks for part in remark.split("; ") if part))


def printable(text: str) -> str:
    """Text from a system, without anything that would steer the terminal."""
    return _CONTROL.sub("", text)


def _share(value: float) -> str:
    """With more than three decimals where it would otherwise pass for none or for all."""
    gap = min(abs(value), abs(1 - value))
    return f"{value:.{1 - floor(log10(gap))}f}" if 1e-12 < gap <= 0.0005 else f"{value:z.3f}"


def _three_digits(value: float) -> str:
    return f"{value:,.{max(0, 2 - floor(log10(abs(value))))}f}" if value else "0"


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most].rstrip()}… [{len(text):,} characters]"


def in_turn(items: Iterable[_Item], group: Callable[[_Item], Hashable], most: int) -> tuple[list[_Item], int]:
    """The first of each group, then the second of each, and so on; and how many there were in all."""
    counts: Counter[Hashable] = Counter()

    def turn(item: _Item) -> int:
        counts[group(item)] += 1
        return counts[group(item)]

    return heapq.nsmallest(most, items, key=turn), counts.total()
