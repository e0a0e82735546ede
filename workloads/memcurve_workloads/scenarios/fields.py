"""A scenario's file, what its parts share, and how their faults are told."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from difflib import get_close_matches
from pathlib import Path
from re import _parser  # type: ignore[attr-defined]
from typing import Annotated, Any, TypeVar, get_args

import regex
import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from memcurve_workloads.files.times import parse_time
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.yaml_file import Bounds, Place, YamlFile

_BOUNDS = Bounds("scenario", size=8_000_000, values=100_000, characters=2_000_000, remedy="Split it, or use `filler`.")
FLAGS = regex.IGNORECASE | regex.DOTALL
_LONGEST = 500
_MOST_REPEATS = 1000
_FEW = 10
_REPEATS = (_parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT)
_TRIAL_CHARACTERS = 150
_TRIAL_S = 0.5
"""Of CPU time, so that a busy machine refuses no more than a quiet one."""
_RUNAWAY = "it can match one text in so many ways that a search may never end. Simplify it, such as (a+)+ to a+"
Item = TypeVar("Item")
Model = TypeVar("Model", bound=BaseModel)
_MINUTES = {"m": 1, "h": 60, "d": 24 * 60, "w": 7 * 24 * 60}
_MOST_FAULTS = 10
Several = Annotated[list[Item], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]
"""A list, or one item alone."""


class Document(YamlFile):
    """Its scalars stay text, since a check must look for what its author wrote. A key without a value has None."""

    def __init__(self, path: Path) -> None:
        try:
            super().__init__(path, _BOUNDS)
        except OSError as error:
            raise WorkloadError(f"{path}: {error.strerror}. Name a scenario's file, or a folder of them.") from None
        if not isinstance(self.content, dict):
            raise self.error((), "it holds no keys. A scenario has `title`, `category` and `steps`.")

    def find(self, within: Place, key: str) -> Place | None:
        """The first place at which a key stands, at any depth."""
        return next((one for one in self._lines if one[: len(within)] == within and one[-1:] == (key,)), None)

    def _scalar(self, text: str, node: yaml.ScalarNode, place: Place) -> str | None:
        of_a_key = place and isinstance(place[-1], str)
        return None if of_a_key and not node.style and text in ("", "~", "null") else text


def checked_pattern(pattern: str) -> str:
    """Raises ValueError. A search that runs away all the same is cut off when it is made."""
    if fault := _fault(pattern):
        raise ValueError(f"the pattern {pattern[:80]!r} cannot be used: {fault}")
    return pattern


def _fault(pattern: str) -> str:
    if len(pattern) > _LONGEST:
        return f"it has over {_LONGEST} characters. Split it"
    try:
        tree = _parser.parse(pattern)
        # Checked before compiling, which spells out every repetition that must be there.
        if _repetitions(tree) > _MOST_REPEATS:
            return f"it asks for over {_MOST_REPEATS} repetitions. Lower its counts"
        compiled = regex.compile(pattern, FLAGS)
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        return f"{error}. Write it in Python's syntax, or look for plain text"
    if any(map(_repeats_a_repeat, _repeats(tree))):
        return _RUNAWAY
    letters = "".join(re.findall(r"(?<!\\)\w", pattern))
    try:
        for unit in {*letters, *re.findall(r"\w+", pattern), letters, "a", "1", " ", "a "} - {""}:
            # The pattern's own letters follow, or a search for them would end the trial at once.
            compiled.search(f"{(unit * _TRIAL_CHARACTERS)[:_TRIAL_CHARACTERS]}\0{letters}\0", timeout=_TRIAL_S)
    except TimeoutError:
        return _RUNAWAY
    return ""


def _is_repeat(part: Any) -> bool:
    return isinstance(part, tuple) and bool(part) and any(part[0] is kind for kind in _REPEATS)


def _repeats(part: Any) -> Iterator[Any]:
    """Each repetition at any depth, as (least, most, body)."""
    if _is_repeat(part):
        yield part[1]
    if isinstance(part, tuple | list | _parser.SubPattern):
        for inner in part:
            yield from _repeats(inner)


def _repetitions(part: Any) -> int:
    """The most that must be there, with nested counts multiplied."""
    if _is_repeat(part):
        return max(int(part[1][0]), 1) * _repetitions(part[1][2])
    return max(map(_repetitions, part), default=1) if isinstance(part, tuple | list | _parser.SubPattern) else 1


def _repeats_a_repeat(repeat: Any) -> bool:
    """Whether its body needs nothing beside repetitions of one thing, so that a text can be split at any place."""
    needed: Counter[str] = Counter()
    for least, most, body in _repeats(repeat[2]):
        if most > max(least, _FEW):
            needed[repr(body)] += least * body.getwidth()[0]
    return repeat[1] > _FEW and any(width >= repeat[2].getwidth()[0] for width in needed.values())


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
