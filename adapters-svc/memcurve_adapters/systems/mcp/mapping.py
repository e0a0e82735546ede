"""Which of a server's tools stands for each call of the contract, and with which arguments."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
_MAY_USE = {
    "store": ("agent", "id", "text", "time", "session", "source"),
    "search": ("agent", "query", "k", "time"),
    "list": ("agent", "cursor"),
    "forget": ("agent", "id"),
    "clear": ("agent",),
    "consolidate": ("agent",),
}
_MUST_USE = {"store": "text", "search": "query", "forget": "id"}


class MappingError(Exception):
    """The bridge is set up wrongly. The message names the place and the remedy, and quotes no secret."""


class Tool(BaseModel):
    """One tool's call."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    tool: str
    arguments: dict[str, Any] = {}
    empty: re.Pattern[str] | None = None
    """Found in an error, or in prose where JSON is due, it means that there is nothing."""

    def filled(self, values: Mapping[str, object]) -> dict[str, Any]:
        """An argument whose value is None, as the first page's cursor is, is left out."""
        return {name: value for name, one in self.arguments.items() if (value := fill(one, values)) is not None}


class Storing(Tool):
    id: str | None = None
    """Where the reply has the server's own id for the new memory, or a list of them."""


class Finding(Tool):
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


class Tools(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    store: Storing
    search: Finding
    list: Finding | None = None
    forget: Tool | None = None
    clear: Tool | None = None
    consolidate: Tool | None = None

    @property
    def mapped(self) -> dict[str, Tool]:
        return {call: tool for call, tool in self if tool}


def read_tools(written: Mapping[str, Any], per_agent: bool) -> Tools:
    try:
        tools = Tools.model_validate(written)
    except ValidationError as error:
        raise MappingError(f"{describe(error, 'tools.')} See docs/mcp.md.") from None
    for call, tool in tools.mapped.items():
        place = f"tools.{call}.arguments"
        used = set(_placeholders(tool.arguments, place))
        if unknown := used - set(_MAY_USE[call]):
            known = ", ".join(f"{{{name}}}" for name in _MAY_USE[call])
            raise MappingError(f"{place}: {{{min(unknown)}}} means nothing here. Use {known}.")
        if call in _MUST_USE and _MUST_USE[call] not in used:
            raise MappingError(f'{place}: no argument carries "{{{_MUST_USE[call]}}}". Add one.')
        if isinstance(tool, Finding) and call == "list" and bool(tool.next) != ("cursor" in used):
            raise MappingError('tools.list: paging takes both `next` and an argument with "{cursor}". Add the other.')
        # Without it, a clear would erase whatever else the server holds.
        if not per_agent and call != "forget" and "agent" not in used:
            raise MappingError(f'{place}: nothing keeps agents apart. Pass "{{agent}}", or set per_agent: true.')
    return tools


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


def _placeholders(template: Any, place: str) -> Iterator[str]:
    if isinstance(template, str):
        yield from _PLACEHOLDER.findall(template)
    elif isinstance(template, list):
        for one in template:
            yield from _placeholders(one, place)
    elif isinstance(template, dict):
        for key, one in template.items():
            if one is None and len(template) == 1 and any(key in names for names in _MAY_USE.values()):
                raise MappingError(f'{place}: YAML reads {{{key}}} as a mapping. Write "{{{key}}}", in quotes.')
            yield from _placeholders(one, place)
