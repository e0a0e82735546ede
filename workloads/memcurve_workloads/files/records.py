"""One row or item of a file, which knows where it stands."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, ValidationError

from memcurve_workloads.files import limits
from memcurve_workloads.files.input_file import InputFile
from memcurve_workloads.files.times import parse_time
from memcurve_workloads.model import WorkloadError

Model = TypeVar("Model", bound=BaseModel)
Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)]

RESTORE = "Mend it, or get the file again."
_MOST_ZEROS = 30


@dataclass(frozen=True, slots=True)
class Record:
    file: InputFile
    place: str
    fields: Mapping[str, object]

    def error(self, problem: str) -> WorkloadError:
        return self.file.error(problem, self.place)

    def time(self, value: str, day_first: bool | None = None) -> datetime:
        try:
            return parse_time(value, day_first)
        except ValueError as error:
            raise self.error(f"time {quoted(value)} {error}") from error

    def validate(self, model: type[Model]) -> Model:
        """An item in its published shape."""
        try:
            return model.model_validate(self.fields)
        except ValidationError as error:
            first = error.errors()[0]
            path = ".".join(quoted(step)[1:-1] for step in first["loc"])
            raise self.error(f"{path}: {first['msg']}. {RESTORE}") from error


def number_text(number: Decimal) -> str:
    """0.0000001, which Python would write as 1E-7."""
    return format(number, "f") if abs(number.adjusted()) < _MOST_ZEROS else str(number)


def quoted(value: object) -> str:
    """A value from a file, made fit for a one-line message."""
    text = str(value)
    shown = "".join(character if character.isprintable() else " " for character in text[:60])
    return f'"{shown}…"' if len(text) > 60 else f'"{shown}"'
