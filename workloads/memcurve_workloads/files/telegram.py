"""Telegram Desktop's result.json, of one chat or of a whole account. It is one object, read a message at a time."""

import re
from collections.abc import Iterator
from datetime import timedelta, timezone
from itertools import count

from pydantic import BaseModel, Field

from memcurve_workloads.files import chats
from memcurve_workloads.files.columns import Columns
from memcurve_workloads.files.formats import ChatFormat, TextFormat
from memcurve_workloads.files.json_records import Cursor
from memcurve_workloads.files.records import RESTORE, Record, TextFile
from memcurve_workloads.files.store import Store
from memcurve_workloads.files.times import rfc3339

_OPENING = re.compile(
    r'\s*\{(\s*"about"\s*:\s*"[^"]*Telegram'
    r'|.*?"messages"\s*:\s*\[\s*\{(?=[^{}]*"date(_unixtime)?"\s*:)[^{}]*"(from_id|actor_id)"\s*:)',
    re.DOTALL,
)
_LISTS_OF_CHATS = ("chats", "left_chats", "list")
_MEDIA = ("photo", "file", "poll", "location_information", "contact_information")
_QUARTER_HOUR = timedelta(minutes=15)


class _Piece(BaseModel):
    text: str = ""


class _Message(BaseModel):
    telegram_chat: str
    bot: str | None
    type: str = "message"
    date: chats.Time = None
    """By the clock of the computer that exported it."""
    date_unixtime: chats.Time = None
    speaker: str | None = Field(None, alias="from")
    from_id: str | int | None = None
    text: str | list[str | _Piece] = ""


def _read(file: TextFile, _: Columns) -> Iterator[Record]:
    cursor, numbers = Cursor(file), count(1)

    def within(depth: int) -> Iterator[Record]:
        about: dict[str, object] = {}
        for key in cursor.keys():  # noqa: SIM118
            if key == "messages":
                chat = f"{file.member.path if file.member else ''} {next(numbers)}"
                bot = f"user{about.get('id')}" if about.get("type") == "bot_chat" else None
                for _ in cursor.steps("[]"):
                    if not isinstance(message := cursor.value(), dict):
                        raise cursor.error(f"this message is not an object. {RESTORE}")
                    yield file.record(cursor.place, message | {"telegram_chat": chat, "bot": bot})
            elif key in _LISTS_OF_CHATS and depth < 2:
                for _ in cursor.steps("[]") if cursor.peek() == "[" else [0]:
                    yield from within(depth + 1)
            else:
                about[key] = cursor.value()

    while cursor.peek():
        yield from within(0)


def rows(records: Iterator[Record], _: Columns, store: Store) -> Iterator[Record]:
    return chats.in_time_order(filter(None, map(_row, records)), store)


def _row(record: Record) -> Record | None:
    repairs, message = record.file.repairs, record.validate(_Message)
    if message.type == "service":
        repairs[chats.NOTICES] += 1
        return None
    repairs[chats.FILES] += any(key in record.fields for key in _MEDIA)
    pieces = [message.text] if isinstance(message.text, str) else message.text
    if not (text := "".join(piece if isinstance(piece, str) else piece.text for piece in pieces)).strip():
        repairs[chats.EMPTY_MESSAGES] += 1
        return None
    speaker = message.speaker or message.from_id
    source = "assistant" if message.bot and message.from_id == message.bot else "user"
    text = f"{speaker}: {text}" if speaker else text
    return chats.row(record, text, source, message.telegram_chat, _time(message, record))


def _time(message: _Message, record: Record) -> chats.Time:
    """The difference between its two times is the offset."""
    if not (message.date and message.date_unixtime):
        return message.date or message.date_unixtime
    moment = record.time(str(message.date_unixtime))
    offset = round((record.time(str(message.date)) - moment) / _QUARTER_HOUR) * _QUARTER_HOUR
    return rfc3339(moment.astimezone(timezone(offset)) if abs(offset) < timedelta(days=1) else moment)


FORMAT = ChatFormat("telegram", lambda first: "telegram_chat" in first, rows, text=TextFormat(_OPENING, _read))
