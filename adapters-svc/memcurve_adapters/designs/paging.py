"""Pages of `list`. A cursor is the number from which the next page goes on."""

import re
from collections.abc import Iterable
from itertools import islice

from memcurve_adapters.memory import RefusalError
from memcurve_contract.wire import ListedMemory, ListReply

PAGE = 1000


def resume_at(cursor: str | None) -> int:
    if cursor is not None and not re.fullmatch("[0-9]{1,18}", cursor):
        raise RefusalError("cursor: this system gave no such cursor. Send null, or the one in the last reply.")
    return int(cursor or 0)


def page_of(events: Iterable[tuple[int, str, str]]) -> ListReply:
    """From each event's rising number, its id and its text. The one after the page gives the cursor."""
    rows = list(islice(events, PAGE + 1))
    memories = [ListedMemory(id=str(number), text=text, event_ids=[event_id]) for number, event_id, text in rows[:PAGE]]
    return ListReply(memories=memories, cursor=str(rows[PAGE][0]) if len(rows) > PAGE else None)
