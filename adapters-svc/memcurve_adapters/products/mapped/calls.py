"""Which of a server's calls stands for each call of the contract, with what in it, and where its reply has what."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from memcurve_adapters.installing import MissingError

_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
_MAY_USE = {
    "store": ("agent", "id", "text", "time", "time_ms", "session", "source", "role", "request"),
    "search": ("agent", "query", "k", "time", "time_ms", "request"),
    "list": ("agent", "cursor", "request"),
    "forget": ("agent", "id", "request"),
    "clear": ("agent", "request"),
    "consolidate": ("agent", "request"),
}
_MUST_USE = {"store": "text", "search": "query", "forget": "id"}


class MappingError(MissingError):
    """The mapping is wrong. The message names the place and the remedy, and quotes no secret."""


class Call(BaseModel):
    """One call of the server."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    TEMPLATES: ClassVar[tuple[str, ...]]
    """The keys in which placeholders are filled in."""
    empty: re.Pattern[str] | None = None
    """Found in an error, or in prose where JSON is due, it means that there is nothing."""

    @property
    def name(self) -> str:
        """As errors give it."""
        raise NotImplementedError


class Storing(Call):
    id: str | None = None
    """Where the reply has the server's own id for the new memory, or a list of them."""


class Finding(Call):
    """`hits` and `next` are JMESPath expressions on the reply, and `text`, `id` and `score` on each hit."""

    hits: str | None = None
    pattern: re.Pattern[str] | None = None
    """For a reply in prose: each match is a hit, whose fields are the named groups."""
    text: str | None = None
    id: str | None = None
    score: str | None = None
    next: str | None = None

    @model_validator(mode="after")
    def _pattern_has_text(self) -> Self:
        if self.pattern and (self.hits or "text" not in self.pattern.groupindex):
            raise ValueError("a pattern takes the place of hits, and needs a group (?P<text>…)")
        return self


Plain = TypeVar("Plain", bound=Call)
Store = TypeVar("Store", bound=Storing)
Find = TypeVar("Find", bound=Finding)


class Calls(BaseModel, Generic[Plain, Store, Find]):
    model_config = ConfigDict(extra="forbid", frozen=True)

    KEY: ClassVar[str]
    """The parameter that holds them."""
    PAGE: ClassVar[str]
    OR_ELSE: ClassVar[str] = ""
    """Another way to keep agents apart than to pass their names."""

    store: Store
    search: Find
    list: Find | None = None
    forget: Plain | None = None
    clear: Plain | None = None
    consolidate: Plain | None = None

    @property
    def mapped(self) -> dict[str, Call]:
        return {name: call for name, call in self if call}

    @classmethod
    def read(cls, written: Mapping[str, Any], *, per_agent: bool = False) -> Self:
        """Raises MappingError."""
        try:
            calls = cls.model_validate(written)
        except ValidationError as error:
            raise MappingError(f"{describe(error, f'{cls.KEY}.')} See {cls.PAGE}.") from None
        for name, call in calls.mapped.items():
            place, used = f"{cls.KEY}.{name}", set[str]()
            for key in call.TEMPLATES:
                used.update(placeholders(getattr(call, key), f"{place}.{key}"))
                if unknown := used - set(_MAY_USE[name]):
                    known = ", ".join(f"{{{one}}}" for one in _MAY_USE[name])
                    raise MappingError(f"{place}.{key}: {{{min(unknown)}}} means nothing here. Use {known}.")
            if isinstance(call, Finding) and name == "list" and bool(call.next) != ("cursor" in used):
                raise MappingError(f'{place}: paging takes both `next` and "{{cursor}}". Add the other.')
            if len(call.TEMPLATES) == 1:
                place += f".{call.TEMPLATES[0]}"
            if name in _MUST_USE and _MUST_USE[name] not in used:
                raise MappingError(f'{place}: no argument carries "{{{_MUST_USE[name]}}}". Add one.')
            # Without it, a clear would erase whatever else the server holds.
            if not per_agent and name != "forget" and "agent" not in used:
                raise MappingError(f'{place}: nothing keeps agents apart. Pass "{{agent}}"{cls.OR_ELSE}.')
        return calls


def laid_over(given: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Each call's keys in `changes` take the place of those given."""
    both = {name for name, keys in changes.items() if isinstance(keys, dict) and isinstance(given.get(name), dict)}
    return {**given, **changes, **{name: given[name] | changes[name] for name in both}}


def filled(arguments: Mapping[str, Any], values: Mapping[str, object]) -> dict[str, Any]:
    """An argument whose value is None, as the first page's cursor is, is left out."""
    return {name: value for name, one in arguments.items() if (value := fill(one, values)) is not None}


def fill(template: Any, values: Mapping[str, object]) -> Any:
    """In one pass, so that braces in an event stay as they are. A placeholder on its own keeps its value's type."""
    if isinstance(template, dict):
        return {key: fill(one, values) for key, one in template.items()}
    if isinstance(template, list):
        return [fill(one, values) for one in template]
    if not isinstance(template, str):
        return template
    if whole := _PLACEHOLDER.fullmatch(template):
        return values.get(whole[1], template)
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)


def describe(error: ValidationError, prefix: str) -> str:
    """The first fault, without the value."""
    fault = min(error.errors(include_input=False), key=lambda one: one["type"] != "extra_forbidden")
    remedies = {
        "missing": "this key is missing. Add it",
        "extra_forbidden": "unknown key. Correct or remove it",
        "model_type": "this should be keys with values",
    }
    cause = remedies.get(fault["type"], fault["msg"].removeprefix("Value error, ").replace("Input should", "it should"))
    return f"{prefix}{'.'.join(map(str, fault['loc']))}: {cause}."


def placeholders(template: Any, place: str) -> Iterator[str]:
    if isinstance(template, str):
        yield from _PLACEHOLDER.findall(template)
    elif isinstance(template, list):
        for one in template:
            yield from placeholders(one, place)
    elif isinstance(template, dict):
        for key, one in template.items():
            if one is None and len(template) == 1 and any(key in names for names in _MAY_USE.values()):
                raise MappingError(f'{place}: YAML reads {{{key}}} as a mapping. Write "{{{key}}}", in quotes.')
            yield from placeholders(one, place)
