"""A record of a user's file, seen through the columns that memcurve knows."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from memcurve_workloads.files import limits
from memcurve_workloads.files.columns import Columns
from memcurve_workloads.files.records import Record, number_text, quoted

_IGNORED_COLUMNS_NAMED = 20
_ID_LIKE = re.compile(r"(message|msg|event|memory|note|turn|doc|document|record|item|entry|row)?[ _-]?(id|uuid|key)")


def rows(records: Iterable[Record], columns: Columns) -> Iterator[Record]:
    """The records with their known columns alone, under memcurve's names. The required column must have a value."""
    named: set[str] = set()
    unseen = dict(columns.renamed)
    record = None
    for record in records:
        row = Record(record.file, record.place, _known_fields(record, columns, named))
        if columns.first not in row.fields:
            raise row.error(
                f"there is no {quoted(columns.required)} among {quoted(', '.join(record.fields))}. "
                f"Give each of the {columns.noun} its own line or array item. {columns.remedy}"
            )
        if not label(row, columns.first):
            raise row.error(f"the {columns.first} is empty. Fill it in, or remove the row.")
        if unseen:
            unseen = {column: name for column, name in unseen.items() if column not in row.fields}
        yield row
    if record and unseen:
        raise columns.absent(next(iter(unseen)), record)


def ignored_id_column(record: Record, columns: Columns) -> str | None:
    """A column such as `message_id`, in a record that has no `id`."""
    names = {key: key.strip().lower() for key in record.fields}
    if any(columns.by_name.get(name) == "id" for name in names.values()):
        return None
    return next((key for key, name in names.items() if name not in columns.by_name and _ID_LIKE.fullmatch(name)), None)


def _known_fields(record: Record, columns: Columns, named: set[str]) -> dict[str, object]:
    """`named` gathers the ignored columns that are counted by name."""
    fields: dict[str, object] = {}
    for key, value in record.fields.items():
        if column := columns.by_name.get(key.strip().lower()):
            if column in fields:
                raise record.error(f"{quoted(key.strip().lower())} is given twice. Rename or remove one.")
            fields[column] = value
        elif value not in (None, ""):
            if len(named) < _IGNORED_COLUMNS_NAMED:
                named.add(key)
            which = f"column {quoted(key)}" if key in named else "further columns"
            record.file.repairs[f"values in the {columns.noun}' {which}, ignored"] += 1
    return fields


def text(row: Record, column: str) -> str:
    """A value as it was written; empty where there is none."""
    return as_text(row.fields.get(column), row, column)


def label(row: Record, column: str) -> str:
    return as_label(row.fields.get(column), row, column)


def as_text(value: object, row: Record, column: str) -> str:
    if isinstance(value, str):
        if len(value) > limits.TEXT_CHARACTERS:
            raise row.error(
                f"the {column} has {len(value):,} characters, and the limit is {limits.TEXT_CHARACTERS:,}. "
                "Shorten it, or split it."
            )
        return value
    if isinstance(value, list | dict):
        raise row.error(f"{column} holds a list or an object. Write it as one string.")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return number_text(value)
    return "" if value is None else str(value)


def as_label(value: object, row: Record, column: str) -> str:
    """A name or an id, where outer spaces do not count and the JSON numbers 7 and 7.0 are both "7"."""
    written = as_text(value, row, column).strip()
    return written.removesuffix(".0") if isinstance(value, Decimal) else written
