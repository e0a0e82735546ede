"""The formats of files. Each is a module of this package with a `FORMAT`, and is known by a file's content."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple, TypeVar

from memcurve_workloads import files
from memcurve_workloads.files import csv_records
from memcurve_workloads.files.archives import LINKS, Member
from memcurve_workloads.files.columns import Columns, reached
from memcurve_workloads.files.records import InputFile, Record, TextFile, quoted
from memcurve_workloads.files.store import Store
from memcurve_workloads.model import WorkloadError

Format = TypeVar("Format")
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
# Claude Code saves long results of tools beside its logs, and those may look like any format.
_TOOL_RESULTS = "tool-results"
_CHAT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".txt")
_TABLE_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")


class BinaryFormat(NamedTuple):
    """A way to hold rows that is no text."""

    recognises: Callable[[InputFile], bool]
    read: Callable[[InputFile, Columns], Iterator[Record]]


class TextFormat(NamedTuple):
    """A way to write rows as text. Text that has no format's opening is read as CSV."""

    opening: re.Pattern[str]
    read: Callable[[TextFile, Columns], Iterator[Record]]


class ChatFormat(NamedTuple):
    """A shape of items that hold messages, whichever format the items are written in."""

    name: str
    recognises: Callable[[Mapping[str, object]], bool]
    """Given the first item, with its keys in lower case."""
    rows: Callable[[Iterator[Record], Columns, Store], Iterator[Record]]
    """The messages, with the columns of a user's events."""
    columns: Collection[str] = ()
    """Those that a plan may rename."""
    text: TextFormat | None = None
    """Where its items are written in a way of their own."""
    is_general: bool = False
    """Whether other formats, which are tried first, have its keys too."""


@cache
def _all() -> list[object]:
    modules = (import_module(f"{files.__name__}.{module.name}") for module in iter_modules(files.__path__))
    return [getattr(module, "FORMAT", None) for module in modules]


def formats(kind: type[Format]) -> list[Format]:
    return [found for found in _all() if isinstance(found, kind)]


def chat_format(first: Record) -> ChatFormat | None:
    fields = {key.strip().lower(): value for key, value in first.fields.items()}
    found = [one for one in formats(ChatFormat) if one.recognises(fields)]
    return min(found, key=lambda one: one.is_general, default=None)


def read_records(file: InputFile, columns: Columns) -> Iterator[Record]:
    """A file's rows or items, whichever format holds them."""
    if columns.sheet and not file.is_workbook:
        raise file.error(f"options.{columns.prefix}sheet names a sheet, but this is no xlsx workbook. Remove it.")
    items = file.sampled(_items(file, columns))
    return reached(items, columns) if columns.records or columns.paths else items


def _items(file: InputFile, columns: Columns) -> Iterator[Record]:
    for binary in formats(BinaryFormat):
        if binary.recognises(file):
            yield from binary.read(file, columns)
            return
    for member in [None] if file.members is None else _to_read(file, file.members, columns):
        yield from read_member(file, member, columns)


def read_member(file: InputFile, member: Member | None, columns: Columns) -> Iterator[Record]:
    """The rows or items of one text file."""
    text = TextFile(file, member)
    return _reader(text, exports=not (columns.is_mapped or columns.records))(text, columns)


def _reader(text: TextFile, *, exports: bool) -> Callable[[TextFile, Columns], Iterator[Record]]:
    known = [one.text for one in formats(ChatFormat) if exports and one.text] + formats(TextFormat)
    return next((one.read for one in known if one.opening.match(text.start)), csv_records.read)


def table_format(file: InputFile) -> str:
    """What holds a user's own events, by the name of the module that reads it."""
    reader = next((one.read for one in formats(BinaryFormat) if one.recognises(file)), None)
    member = file.members and (_tables_among(file.members) or file.members)[0]
    module = (reader or _reader(TextFile(file, member or None), exports=False)).__module__
    return module.rpartition(".")[2].removesuffix("_records")


def _to_read(file: InputFile, members: Sequence[Member], columns: Columns) -> Sequence[Member]:
    """Of a folder or an archive: its one file, those that the plan describes, or else those that hold chats."""
    if exported := [member for member in members if _CONVERSATIONS.fullmatch(member.path.name)]:
        # A whole beside its numbered parts, or a second folder, would give conversations twice.
        if len({(member.path.parent, "-" in member.path.name) for member in exported}) > 1:
            raise file.error("it holds several exports, which would give conversations twice. Name one of them.")
        return exported
    if len(members) == 1:
        return members
    is_described = columns.is_mapped or columns.records
    chats = _tables_among(members) if is_described else _chats_among(file.uncounted(), members, columns)
    if not chats:
        links = " Its links are not followed." * bool(file.repairs[LINKS])
        raise file.error(
            f"it is neither an xlsx workbook, nor an export of chats, logs or traces, nor one file.{links} Name the "
            "file to read, unpacked. If it is another kind of spreadsheet, save it as xlsx or CSV."
        )
    suffixes = Counter(member.path.suffix.lower() for member in members)
    for suffix, count in (suffixes - Counter(member.path.suffix.lower() for member in chats)).items():
        file.repairs[f"other files, of the type {quoted(suffix)}, ignored"] += count
    return chats


def _tables_among(members: Sequence[Member]) -> list[Member]:
    """Those with the commonest of the tables' suffixes."""
    tables = [[one for one in members if one.size and one.path.suffix.lower() == suffix] for suffix in _TABLE_SUFFIXES]
    return max(tables, key=len)


def _chats_among(file: InputFile, members: Sequence[Member], columns: Columns) -> list[Member]:
    found: dict[str, list[Member]] = {}
    faults: dict[str, WorkloadError] = {}
    for member in file.sampled(members):
        suffix = member.path.suffix.lower()
        if not member.size or suffix not in _CHAT_SUFFIXES or member.path.parent.name == _TOOL_RESULTS:
            continue
        try:
            first = next(read_member(file, member, columns), None)
        except WorkloadError as fault:
            # Any text may be attached to a chat.
            if suffix != ".txt":
                faults.setdefault(suffix, fault)
            continue
        if first and (chat := chat_format(first)):
            found.setdefault(chat.name, []).append(member)
    if len(found) > 1:
        kinds = " and ".join(f"{name} ({quoted(first.path)})" for name, (first, *_) in found.items())
        raise file.error(f"it holds several formats: {kinds}. Name a file, or a folder that holds one format.")
    chats = next(iter(found.values()), [])
    for suffix, error in faults.items():
        # One that cannot be read may be a part of the export.
        if not chats or any(member.path.suffix.lower() == suffix for member in chats):
            raise error
    return chats
