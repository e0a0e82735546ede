"""An event as one line of Markdown, so that a line that ripgrep finds is a whole event."""

import re
from collections.abc import Iterable, Iterator

import orjson

from memcurve_adapters.designs.files import Row
from memcurve_adapters.storage import event_row
from memcurve_contract.wire import Event

_ESCAPES = {"\\": "\\\\", "<": "\\<", "\n": "\\n", "\r": "\\r", "\0": "\\0"}
_ESCAPING = str.maketrans(_ESCAPES)
_MEANINGS = {escape: character for character, escape in _ESCAPES.items()}
_OPENING, _CLOSING = b" <!-- ", b" -->"


def line_of(event: Event) -> bytes:
    """A list item, with all but the text in a comment. No text or metadata can open or close that."""
    event_id, text, *rest = event_row(event)
    about = orjson.dumps([event_id, *rest]).replace(b"<", rb"\u003c").replace(b">", rb"\u003e")
    return b"- " + text.translate(_ESCAPING).encode() + _OPENING + about + _CLOSING + b"\n"


def rows_of(lines: Iterable[bytes]) -> Iterator[Row]:
    """Without those that a kill cut short, which were never acknowledged."""
    for line in lines:
        item, opened, about = line.rstrip(b"\n").partition(_OPENING)
        if opened and about.endswith(_CLOSING):
            event_id, *rest = orjson.loads(about.removesuffix(_CLOSING))
            yield [event_id, re.sub(r"\\.", lambda escape: _MEANINGS[escape[0]], item[2:].decode()), *rest]


def mark_of(event_id: str) -> str:
    """What stands in this event's line alone."""
    return f'{_OPENING.decode()}["{event_id}",'
