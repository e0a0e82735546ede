"""The columns of a user's events or questions: what a plan says of them, and a record seen through them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from memcurve_workloads.files import limits, paths
from memcurve_workloads.files.records import Record, number_text, quoted
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.text import lookup

HEADER_WITHIN_ROWS = 30
_IGNORED_COLUMNS_NAMED = 20
_WITHOUT_COLUMN_AT_MOST = 10_000
ID_LIKE = re.compile(r"(message|msg|event|memory|note|turn|doc|document|record|item|entry|row)?[ _-]?(id|uuid|key)")
EventColumn = Literal["text", "id", "time", "agent", "session", "source", "reply"]
QuestionColumn = Literal["question", "evidence", "answer", "agent", "class", "time"]
# YAML reads a name such as 2025 as a number.
_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), Field(coerce_numbers_to_str=True)]


class ReadOptions(BaseModel):
    """How to read a user's own files."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    encoding: _Name | None = Field(default=None, exclude_if=lambda name: name is None)
    """Of the files that have no byte-order mark, where it is not UTF-8."""
    day_first: bool | None = None
    """How the files write dates such as 03/04/2025."""
    columns: dict[EventColumn, _Name] = Field(default_factory=dict)
    """What the events' file calls each column that it names otherwise, or the path to it. `reply` is a second event."""
    question_columns: dict[QuestionColumn, _Name] = Field(default_factory=dict)
    """The same for the questions' file."""
    records: _Name | None = Field(default=None, exclude_if=lambda path: path is None)
    """The path to the events, where they are nested, such as `tickets.comments`."""
    question_records: _Name | None = Field(default=None, exclude_if=lambda path: path is None)
    """The same for the questions."""
    values: dict[Literal["source", "agent", "session"], dict[_Name, _Name]] = Field(
        default_factory=dict, exclude_if=lambda values: not values
    )
    """For a column of the events, what to read in place of each value. `*` stands for all that are not listed."""
    sheet: _Name | None = None
    """The events' sheet, in a workbook with several that could be it."""
    question_sheet: _Name | None = None
    """The same for the questions."""

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, name: str | None) -> str | None:
        try:
            return name and lookup(name).name
        except (LookupError, ValueError):
            raise ValueError("this is no known encoding. Name one such as windows-1250, macintosh or gbk") from None

    @field_validator("columns", "question_columns")
    @classmethod
    def _names_differ(cls, names: dict[str, str]) -> dict[str, str]:
        if len({name.lower() for name in names.values()}) < len(names):
            raise ValueError("two columns are given the same name. Give each its own")
        return names


class Columns:
    def __init__(
        self,
        noun: str,
        columns: Sequence[str],
        renamed: Iterable[tuple[str, str]],
        sheet: str | None,
        records: str | None,
        prefix: str,
    ) -> None:
        self.noun = noun
        self.renamed: Mapping[str, str] = dict(renamed)
        self.sheet = sheet
        self.records = (records or "").lower()
        self.prefix = prefix
        """Of the options that describe this file."""
        self.first = columns[0]
        self.required = records or self.renamed.get(self.first, self.first)
        """What the file calls the first column, which it must have."""
        self.by_name = {column: column for column in columns if column not in self.renamed}
        """Each column, by the file's name for it in lower case."""
        self.by_name |= {name.lower(): column for column, name in self.renamed.items()}
        self.paths = [name for name in self.by_name if "." in name or "[" in name]
        self.remedy = (
            f"The columns are {', '.join(columns)}; if yours have other names, say so with "
            f"--{prefix.replace('_', '-')}column {self.first}=NAME, "
            f"or in the plan: options: {{{prefix}columns: {{{self.first}: NAME}}}}."
        )

    @classmethod
    def of_events(cls, options: ReadOptions) -> Self:
        # Only a plan makes a second event of a column.
        columns = [column for column in get_args(EventColumn) if column != "reply"]
        return cls("events", columns, options.columns.items(), options.sheet, options.records, "")

    @classmethod
    def of_questions(cls, options: ReadOptions) -> Self:
        renamed, sheet, records = options.question_columns.items(), options.question_sheet, options.question_records
        return cls("questions", get_args(QuestionColumn), renamed, sheet, records, "question_")

    @property
    def is_mapped(self) -> bool:
        """Whether the plan says where the text is, so that the file is read as no export."""
        return self.first in self.renamed or "reply" in self.renamed

    def in_header(self, cells: Iterable[str]) -> int:
        """How many columns a row names, or 0 if it lacks the required one."""
        names = {cell.strip().lower() for cell in cells}
        return max(len(self.by_name.keys() & names), 1) if _leads_to(names, self.required) else 0

    def header_names(self, titles: Sequence[str], header: Record) -> list[str]:
        """A name for each cell of a table's header."""
        names = [title.strip() or f"unnamed {number}" for number, title in enumerate(titles, 1)]
        lowered = [name.lower() for name in names]
        for name, column in self.by_name.items():
            if lowered.count(name) > 1:
                raise header.error(f"two columns are named {quoted(name)}. Rename or remove one.")
            if column in self.renamed and not self.records and not _leads_to(lowered, name):
                raise self.absent(column, Record(header.file, header.place, dict.fromkeys(names)))
        return names

    def absent(self, column: str, example: Record) -> WorkloadError:
        """For a renamed column that the file never has: a slip in the plan must not pass for a default."""
        return example.error(
            f"options.{self.prefix}columns.{column} is {quoted(self.renamed[column])}, but the file has no such "
            f"column; here it has {quoted(', '.join(example.fields))}. Correct the name."
        )


def _leads_to(names: Iterable[str], path: str) -> bool:
    return any(paths.after(name, path.lower()) is not None for name in names)


def reached(items: Iterable[Record], columns: Columns) -> Iterator[Record]:
    """The records that the plan points to, with the value at each of its paths added under that name."""
    item = record = None
    for item in items:
        for record in paths.records_at(item, columns.records):
            found = dict(_at_paths(record, columns))
            fields = {key: one for key, one in record.fields.items() if key.strip().lower() not in found}
            fields.pop(paths.OUTER, None)
            yield Record(record.file, record.place, fields | found, record.member)
    if item and not record:
        raise item.file.error(
            f"options.{columns.prefix}records is {quoted(columns.records)}, and there are no objects at that path. "
            "Correct it."
        )


def _at_paths(record: Record, columns: Columns) -> Iterator[tuple[str, object]]:
    for path in columns.paths:
        value, column = paths.find(record.fields, path), columns.by_name[path]
        if isinstance(value, list) and column in ("text", "reply"):
            value = "\n".join(filter(None, (as_text(part, record, column) for part in value)))
        if value is not paths.MISSING:
            yield path, value


def rows(records: Iterable[Record], columns: Columns) -> Iterator[Record]:
    """The records with their known columns alone, under memcurve's names. Some must have the required column."""
    layout = lru_cache(maxsize=256)(_Layouts(columns).of)
    unseen, first, record = dict(columns.renamed), None, None
    is_found = False
    for number, record in enumerate(records, 1):
        try:
            names, ignored = layout(keys := tuple(record.fields))
        except KeyError as twice:
            raise record.error(f"{quoted(twice.args[0])} is given twice. Rename or remove one.") from None
        for key, phrase in ignored:
            if record.fields[key] not in (None, ""):
                record.file.repairs[phrase] += 1
        if not is_found:
            first, is_found = first or record, columns.first in names
            # An event may lack its text, but a question may not.
            if not is_found and (number == _WITHOUT_COLUMN_AT_MOST or columns.prefix):
                break
        if unseen:
            unseen = {column: name for column, name in unseen.items() if column not in names}
        if names == keys:
            yield record
        else:
            yield Record(record.file, record.place, dict(zip(names, record.fields.values(), strict=True)))
    if first and not is_found:
        raise first.error(
            f"there is no {quoted(columns.renamed.get(columns.first, columns.first))} among "
            f"{quoted(', '.join(first.fields))}. If the {columns.noun} are in a list there, name it with "
            f"--{columns.prefix.replace('_', '-')}records PATH. {columns.remedy}"
        )
    if record and unseen:
        raise columns.absent(next(iter(unseen)), record)


class _Layouts:
    """Most records have the same keys, so what those mean is worked out once."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._named: set[str] = set()

    def of(self, keys: Sequence[str]) -> tuple[tuple[str, ...], list[tuple[str, str]]]:
        """Each key's column, or none; and each ignored key with its phrase. Raises KeyError for a repeated name."""
        columns, ignored = self._columns, []
        names = [columns.by_name.get(key.strip().lower(), "") for key in keys]
        for at, (key, name) in enumerate(zip(keys, names, strict=True)):
            if name and name in names[:at]:
                raise KeyError(key.strip().lower())
            if not name and key != paths.EACH and not any(_leads_to([key], path) for path in columns.paths):
                if len(self._named) < _IGNORED_COLUMNS_NAMED:
                    self._named.add(key)
                which = f"column {quoted(key)}" if key in self._named else "further columns"
                ignored.append((key, f"values in the {columns.noun}' {which}, ignored"))
        return tuple(names), ignored


def ignored_id_column(record: Record, columns: Columns) -> str | None:
    """A column such as `message_id`, in a record that has no `id`."""
    names = {key: key.strip().lower() for key in record.fields}
    if any(columns.by_name.get(name) == "id" for name in names.values()):
        return None
    return next((key for key, name in names.items() if name not in columns.by_name and ID_LIKE.fullmatch(name)), None)


def text(row: Record, column: str) -> str:
    """A value as it was written; empty where there is none."""
    return as_text(row.fields.get(column), row, column)


def label(row: Record, column: str) -> str:
    value = row.fields.get(column)
    if type(value) is str and len(value) <= limits.TEXT_CHARACTERS:
        return value.strip()
    return str(value) if type(value) is int else as_label(value, row, column)


def as_text(value: object, row: Record, column: str) -> str:
    if isinstance(value, str):
        if len(value) > limits.TEXT_CHARACTERS:
            raise row.error(
                f"the {column} has {len(value):,} characters, and the limit is {limits.TEXT_CHARACTERS:,}. "
                "Shorten it, or split it."
            )
        return value
    if isinstance(value, list | dict):
        raise row.error(f"{column} holds a list or an object. Write it as one string, or give the path to one.")
    if isinstance(value, bytes):
        try:
            return as_text(value.decode(), row, column)
        except UnicodeDecodeError:
            raise row.error(f"{column} holds bytes that are not UTF-8. Save the column as text.") from None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return number_text(value)
    return "" if value is None else str(value)


def as_label(value: object, row: Record, column: str) -> str:
    """A name or an id, where outer spaces do not count and the JSON numbers 7 and 7.0 are both "7"."""
    written = as_text(value, row, column).strip()
    return written.removesuffix(".0") if isinstance(value, Decimal) else written
