"""Copying a model by an allow-list: a field that can hold text passes only as its rule says."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel

LEFT_OUT = "(left out)"

Model = TypeVar("Model", bound=BaseModel)
Rule = Callable[[Any], Any]
"""From the model that holds a field to the field's new value."""
Rules = Mapping[type[BaseModel], Mapping[str, Rule | None]]
"""By the class that declares the field. None keeps a field that only the lab writes."""


class Aliases:
    """Numbers names in the order in which they first appear, which says nothing of their spelling."""

    def __init__(self, stem: str) -> None:
        self._stem = stem
        self._given: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        return name and self._given.setdefault(name, f"{self._stem}-{len(self._given) + 1}")


def redact(model: Model, rules: Rules) -> Model:
    """A text field with no rule falls back to its default, so that a new one cannot leak."""
    kind, changes = type(model), dict[str, Any]()
    judged = rules_of(kind, rules)
    for name, value in model:
        if name in judged:
            changes[name] = rule(model) if (rule := judged[name]) else value
        elif name in text_fields(kind):
            field = kind.model_fields[name]
            changes[name] = (
                _without_text(value, rules) if field.is_required() else field.get_default(call_default_factory=True)
            )
        elif isinstance(value, BaseModel):
            changes[name] = redact(value, rules)
        elif isinstance(value, list):
            changes[name] = [redact(item, rules) if isinstance(item, BaseModel) else item for item in value]
    return model.model_copy(update=changes)


def _without_text(value: Any, rules: Rules) -> Any:
    """Of the same type, so that it can be read again. A mapping's keys are text too."""
    if isinstance(value, BaseModel):
        return redact(value, rules)
    if isinstance(value, list | tuple | set | frozenset):
        return type(value)(_without_text(item, rules) for item in value)
    if isinstance(value, Mapping):
        return {key: _without_text(item, rules) for key, item in value.items() if isinstance(key, int)}
    return value if isinstance(value, int | float | None) else LEFT_OUT


def rules_of(kind: type[BaseModel], rules: Rules) -> dict[str, Rule | None]:
    return {name: rule for base in reversed(kind.__mro__) for name, rule in rules.get(base, {}).items()}


@cache
def text_fields(kind: type[BaseModel]) -> frozenset[str]:
    """Those that can hold free text themselves, and not only inside another model."""
    return frozenset(name for name, field in kind.model_fields.items() if _holds_text(field.annotation))


def _holds_text(annotation: Any) -> bool:
    if get_origin(annotation) is Literal:
        return False
    if arguments := get_args(annotation):
        return get_origin(annotation) in (dict, tuple) or any(map(_holds_text, arguments))
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return False
    return annotation not in (int, float, bool, type(None), datetime)
