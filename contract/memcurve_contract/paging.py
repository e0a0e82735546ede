"""Reading a list that comes in pages, and that may never end."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


def paged(
    read: Callable[[Any], tuple[Sequence[Item], Any]],
    endless: Callable[[], Exception],
    *,
    most_pages: float = math.inf,
    most_items: float = math.inf,
) -> Iterator[Item]:
    """`read` gives the items at a cursor, and the next cursor: None is the first and follows the last.

    An empty page need not be the last, and counts as one item. Raises `endless()` at a limit, or if a page comes again.
    """
    cursor = None
    starts: dict[Any, Sequence[Item]] = {}
    while True:
        items, cursor = read(cursor)
        yield from items
        if cursor is None:
            return
        most_pages, most_items = most_pages - 1, most_items - max(len(items), 1)
        # The cursor alone does not tell: a server that keeps the position itself may give the same one throughout.
        if most_pages <= 0 or most_items < 0 or starts.get(cursor) == items[:1]:
            raise endless()
        starts[cursor] = items[:1]
