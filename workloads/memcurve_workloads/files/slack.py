"""A Slack export: a folder for each channel, with a file for each day, beside users.json."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import chain

from pydantic import BaseModel

from memcurve_workloads.files import chats
from memcurve_workloads.files.columns import Columns
from memcurve_workloads.files.formats import ChatFormat, read_member
from memcurve_workloads.files.records import InputFile, Record, quoted
from memcurve_workloads.files.store import Store

_SPOKEN = (None, "bot_message", "me_message", "thread_broadcast", "reply_broadcast", "file_share", "file_comment")
_STAMP = re.compile(r"\d{10}\.\d+")
_MARKUP = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")


class _Profile(BaseModel):
    real_name: str | None = None
    name: str | None = None

    @property
    def called(self) -> str | None:
        return self.real_name or self.name


class _User(_Profile):
    id: str
    profile: _Profile = _Profile()


class _Message(BaseModel):
    ts: str | Decimal | int
    subtype: str | None = None
    text: str | None = None
    user: str | None = None
    username: str | None = None
    user_profile: _Profile | None = None
    bot_id: str | None = None
    bot_profile: _Profile | None = None
    files: list[object] | None = None
    file: object = None
    attachments: list[object] | None = None


def rows(records: Iterator[Record], columns: Columns, store: Store) -> Iterator[Record]:
    first = next(records)
    names = _names(first.file, columns)
    said = (row for record in chain([first], records) if (row := _row(record, names)))
    return chats.in_time_order(said, store, within_sessions=True)


def _names(file: InputFile, columns: Columns) -> dict[str, str]:
    lists = [member for member in file.members or () if member.path.name in ("users.json", "org_users.json")]
    users = (record.validate(_User) for member in lists for record in read_member(file, member, columns))
    return {user.id: user.profile.called or user.called or user.id for user in users}


def _row(record: Record, names: Mapping[str, str]) -> Record | None:
    repairs, message = record.file.repairs, record.validate(_Message)
    if message.subtype not in _SPOKEN:
        repairs[f"notices of the type {quoted(message.subtype)}, dropped"] += 1
        return None
    repairs[chats.FILES] += len(message.files or ()) + bool(message.file)
    repairs["link previews and bots' cards, dropped"] += len(message.attachments or ())
    if not (text := _plain(message.text or "", names)).strip():
        repairs[chats.EMPTY_MESSAGES] += 1
        return None
    profile = message.user_profile or message.bot_profile or _Profile()
    speaker = names.get(message.user or "") or message.username or profile.called or message.user or message.bot_id
    source = "assistant" if message.bot_id or message.subtype == "bot_message" else "user"
    channel = record.member.path.parent.name if record.member else ""
    return chats.row(record, f"{speaker}: {text}" if speaker else text, source, channel or "channel", message.ts)


def _plain(text: str, names: Mapping[str, str]) -> str:
    """As Slack shows it."""

    def shown(markup: re.Match[str]) -> str:
        sign, target, label = markup.groups()
        if sign:
            return ("#" if sign == "#" else "@") + (names.get(target) or label or target).removeprefix("@")
        return target if not label else label if target.endswith(label) else f"{label} ({target})"

    return _MARKUP.sub(shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _recognises(first: Mapping[str, object]) -> bool:
    is_message = str(first.get("type")).strip().lower() == "message"
    return is_message and "id" not in first and bool(_STAMP.fullmatch(str(first.get("ts"))))


FORMAT = ChatFormat("slack", _recognises, rows)
