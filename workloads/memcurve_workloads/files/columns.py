"""The columns of a user's events or questions: what a plan says of them, and a record seen through them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from memcurve_workloads.files import limits
from memcurve_workloads.files.records import Record, number_text, quoted
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.text import lookup

HEADER_WITHIN_ROWS = 30
_IGNORED_COLUMNS_NAMED = 20
_ID_LIKE = re.compile(r"(message|msg|event|memory|note|turn|doc|document|record|item|entry|row)?[ _-]?(id|uuid|key)")
EventColumn = Literal["text", "id", "time", "agent", "session", "source"]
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
    """What the events' file calls each column that it names otherwise."""
    question_columns: dict[QuestionColumn, _Name] = Field(default_factory=dict)
    """The same for the questions' file."""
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
        self, noun: str, columns: Sequence[str], renamed: Iterable[tuple[str, str]], sheet: str | None, prefix: str
    ) -> None:
        self.noun = noun
        self.renamed: Mapping[str, str] = dict(renamed)
        self.sheet = sheet
        self.sheet_option = f"{prefix}sheet"
        self._option = f"{prefix}columns"
        self.first = columns[0]
        self.required = self.renamed.get(self.first, self.first)
        """What the file calls the first column, which it must have."""
        self.by_name = {column: column for column in columns if column not in self.renamed}
        """Each column, by the file's name for it in lower case."""
        self.by_name |= {name.lower(): column for column, name in self.renamed.items()}
        self.remedy = (
            f"The columns are {', '.join(columns)}; if yours have other names, say so in the plan: "
            f"options: {{{self._option}: {{{self.first}: NAME}}}}."
        )

    @classmethod
    def of_events(cls, options: ReadOptions) -> Self:
        return cls("events", get_args(EventColumn), options.columns.items(), options.sheet, "")

    @classmethod
    def of_questions(cls, options: ReadOptions) -> Self:
        renamed = options.question_columns.items()
        return cls("questions", get_args(QuestionColumn), renamed, options.question_sheet, "question_")

    def in_header(self, cells: Iterable[str]) -> int:
        """How many columns a row names, or 0 if it lacks the required one."""
        named = self.by_name.keys() & {cell.strip().lower() for cell in cells}
        return len(named) if self.required.lower() in named else 0

    def header_names(self, titles: Sequence[str], header: Record) -> list[str]:
        """A name for each cell of a table's header."""
        names = [title.strip() or f"unnamed {number}" for number, title in enumerate(titles, 1)]
        lowered = [name.lower() for name in names]
        for name, column in self.by_name.items():
            if lowered.count(name) > 1:
                raise header.error(f"two columns are named {quoted(name)}. Rename or remove one.")
            if column in self.renamed and name not in lowered:
                raise self.absent(column, Record(header.file, header.place, dict.fromkeys(names)))
        return names

    def absent(self, column: str, example: Record) -> WorkloadError:
        """For a renamed column that the file never has: a slip in the plan must not pass for a default."""
        return example.error(
            f"options.{self._option}.{column} is {quoted(self.renamed[column])}, but the file has no such column; "
            f"here it has {quoted(', '.join(example.fields))}. Correct the name."
        )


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
