"""What a plan may say about how its files are read."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from memcurve_workloads.text import lookup

EventColumn = Literal["text", "id", "time", "agent", "session", "source"]
QuestionColumn = Literal["question", "evidence", "answer", "agent", "class", "time"]
Granularity = Literal["turn", "session"]
DATA_SET_OPTIONS = {"granularity": "LongMemEval", "user_turns_only": "LongMemEval", "captions": "LoCoMo"}
"""The options that one data set alone takes."""
# YAML reads a name such as 2025 as a number.
_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), Field(coerce_numbers_to_str=True)]


class FileOptions(BaseModel):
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
    granularity: Granularity | None = Field(default=None, exclude_if=lambda unit: unit is None)
    """What one event of LongMemEval is. The suite decides, unless it is set."""
    user_turns_only: bool = Field(default=False, exclude_if=lambda only: not only)
    """Leaves the assistant's turns out of LongMemEval, as its authors' retrieval runs do."""
    captions: bool = Field(default=False, exclude_if=lambda included: not included)
    """Adds the caption of a shared image to its turn of LoCoMo, as its authors' code does."""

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
