"""What the parts of a scenario's file share, and how their faults are told."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from memcurve_workloads.files.times import parse_time
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.scenarios.document import Document
from memcurve_workloads.scenarios.patterns import checked_pattern
from memcurve_workloads.yaml_file import Place

Item = TypeVar("Item")
Model = TypeVar("Model", bound=BaseModel)

_MINUTES = {"m": 1, "h": 60, "d": 24 * 60, "w": 7 * 24 * 60}
_MOST_FAULTS = 10


class Part(BaseModel):
    """A part of a scenario. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _duration(given: Any) -> timedelta:
    if not (match := re.fullmatch(r"(\d{1,4}) ?([mhdw])", str(given))):
        raise ValueError(f"{given!r} is no duration. Write one such as 30m, 2h, 3d or 6w")
    return timedelta(minutes=int(match[1]) * _MINUTES[match[2]])


def _moment(given: Any) -> datetime:
    try:
        moment = parse_time(str(given), None)
    except ValueError:
        moment = None
    if moment is None or not 1970 <= moment.year < 3000:
        raise ValueError(f"{given!r} is no clear time. Write it as 2025-04-03 or 2025-04-03T14:30:00Z")
    return moment


def _label(given: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", given):
        raise ValueError(f"{given!r} cannot be a name. Use letters, digits and _ . -")
    return given


def _not_blank(given: str) -> str:
    if not given.strip():
        raise ValueError("this is blank. Write some text, or remove it")
    return given


Several = Annotated[list[Item], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]
"""A list, or one item alone."""
Text = Annotated[str, AfterValidator(_not_blank)]
Label = Annotated[str, AfterValidator(_label)]
Pattern = Annotated[Text, AfterValidator(checked_pattern)]
Duration = Annotated[timedelta, BeforeValidator(_duration)]
Moment = Annotated[datetime, BeforeValidator(_moment)]


def validated(model: type[Model], given: Any, document: Document, place: Place = ()) -> Model:
    """Raises WorkloadError, with a line for each fault."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        faults = [
            document.remark(_written(document, [*place, *fault["loc"]]), _explained(fault, model))
            for fault in error.errors()[:_MOST_FAULTS]
        ]
        raise WorkloadError("\n".join(faults)) from None


def suggestion(given: str, known: Sequence[str]) -> str:
    close = get_close_matches(given.lower(), known, n=1)
    return (f"Did you mean {close[0]}? " if close else "") + f"Choose from: {', '.join(known)}."


def keys_of(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def _written(document: Document, location: Sequence[str | int]) -> Place:
    """Without the index that pydantic gives to an item that stands alone."""
    place: Place = ()
    content: Any = document.content
    for part in location:
        if (isinstance(content, list) and isinstance(part, int)) or (isinstance(content, dict) and part in content):
            place, content = (*place, part), content[part]  # type: ignore[index]
    return place


def _explained(fault: ErrorDetails, model: type[BaseModel]) -> str:
    *parents, key = [part for part in fault["loc"] if isinstance(part, str)] or ["this"]
    if fault["type"] == "extra_forbidden":
        for parent in parents:
            model = (
                next(_models_in(model.model_fields[parent].annotation), model) if parent in keys_of(model) else model
            )
        return f"unknown key {key}. {suggestion(key, keys_of(model))}"
    if fault["type"] == "missing":
        return f"{key} is missing. Add it."
    if fault["type"] == "value_error":
        return fault["msg"].removeprefix("Value error, ") + "."
    if fault["type"] in ("model_type", "dict_type"):
        return f"{key} should hold keys with values. Correct it."
    return f"{key}: {fault['msg'].replace('Input should', 'this should')}. Correct it."


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _models_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
