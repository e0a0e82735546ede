"""Choosing and clipping the samples that a report quotes."""

import heapq
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most].rstrip()}… [{len(text):,} characters]"


def in_turn(items: Iterable[_Item], group: Callable[[_Item], Hashable], most: int) -> tuple[list[_Item], int]:
    """The first of each group, then the second of each, and so on; and how many there were in all."""
    counts: Counter[Hashable] = Counter()

    def turn(item: _Item) -> int:
        counts[group(item)] += 1
        return counts[group(item)]

    return heapq.nsmallest(most, items, key=turn), counts.total()
