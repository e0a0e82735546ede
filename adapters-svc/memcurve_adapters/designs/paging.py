"""Pages of `list`. A cursor is the number from which the next page goes on."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from memcurve_adapters.memory import RefusalError
from memcurve_contract.wire import ListedMemory, ListReply

PAGE = 1000


def resume_at(cursor: str | None) -> int:
    if cursor is not None and not re.fullmatch("[0-9]{1,18}", cursor):
        raise RefusalError("cursor: this system gave no such cursor. Send null, or the one in the last reply.")
    return int(cursor or 0)


def page_of(events: Iterable[Sequence[Any]]) -> ListReply:
    """From each event's rising number and the start of its `event_row`. The one after the page gives the cursor."""
    rows = list(islice(events, PAGE + 1))
    memories = [_listed(*row[:6]) for row in rows[:PAGE]]
    return ListReply(memories=memories, cursor=str(rows[PAGE][0]) if len(rows) > PAGE else None)


def _listed(
    number: int, event_id: str, text: str, time: float | None = None, session: str | None = None, source: Any = None
) -> ListedMemory:
    moment = None
    # With its offset taken off, a time may lie outside the years 1 to 9999.
    with suppress(ValueError, OverflowError):
        moment = None if time is None else datetime.fromtimestamp(time, UTC)
    return ListedMemory(id=str(number), text=text, event_ids=[event_id], time=moment, session=session, source=source)
