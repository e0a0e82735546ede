"""The formats of files. Each is a module of this package with a `FORMAT`, and is known by a file's content."""

import re
from collections.abc import Callable, Collection, Iterator, Set
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple, TypeVar

from memcurve_workloads import files
from memcurve_workloads.files import csv_records
from memcurve_workloads.files.columns import Columns
from memcurve_workloads.files.records import InputFile, Record, TextFile
from memcurve_workloads.files.store import Store

Format = TypeVar("Format")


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
    keys: Set[str]
    """The first item has one of them, in any case."""
    rows: Callable[[Iterator[Record], Columns, Store], Iterator[Record]]
    """The messages, with the columns of a user's events."""
    columns: Collection[str] = ()
    """Those that a plan may rename."""


def formats(kind: type[Format]) -> list[Format]:
    modules = (import_module(f"{files.__name__}.{module.name}") for module in iter_modules(files.__path__))
    return [found for module in modules if isinstance(found := getattr(module, "FORMAT", None), kind)]


def read_records(file: InputFile, columns: Columns) -> Iterator[Record]:
    """A file's rows or items, whichever format holds them."""
    if columns.sheet and not file.is_workbook:
        raise file.error(f"options.{columns.sheet_option} names a sheet, but this is no xlsx workbook. Remove it.")
    for binary in formats(BinaryFormat):
        if binary.recognises(file):
            yield from binary.read(file, columns)
            return
    for member in file.members or (None,):
        text = TextFile(file, member)
        read = next((one.read for one in formats(TextFormat) if one.opening.match(text.start)), csv_records.read)
        yield from read(text, columns)
