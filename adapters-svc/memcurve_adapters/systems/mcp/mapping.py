"""The bridge's settings: which of a server's tools stands for each call of the contract, and with which arguments.

They may also come from a `NAME-adapter.json` file of Memstate's benchmark.
"""

import json
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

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

_SHORTEST_SECRET = 4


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


class StoreTool(Tool):
    id: str | None = None
    """Where the reply has the server's own id for the new memory, or a list of them."""


class SearchTool(Tool):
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

    store: StoreTool
    search: SearchTool
    list: SearchTool | None = None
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
        if isinstance(tool, SearchTool) and call == "list" and bool(tool.next) != ("cursor" in used):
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


class _Section(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True, frozen=True)


class _ToolNames(_Section):
    store: str
    search: str
    delete: str | None = None
    delete_project: str | None = None


class _ArgumentNames(_Section):
    project: str = "project_id"
    key: str = "key"
    value: str = "value"
    query: str = "query"


class MemstateFile(_Section):
    """Its other keys serve that benchmark's agent, and are ignored."""

    command: str = Field(pattern=r"\S", repr=False)
    args: list[str] = Field(default=[], repr=False)
    env: dict[str, str] = Field(default={}, repr=False)
    tool_mapping: _ToolNames
    param_mapping: _ArgumentNames = _ArgumentNames()
    project_param: str | None = None

    @property
    def words(self) -> list[str]:
        whole = Path(self.command).is_absolute() and Path(self.command).exists()
        return [*([self.command] if whole else shlex.split(self.command)), *self.args]

    @property
    def secrets(self) -> set[str]:
        """All that may be one: the variables' values, and the arguments that are neither flags nor files."""
        values = [word.partition("=")[2] if word.startswith("-") else word for word in self.words[1:]]
        values = [value for value in values if not (value.startswith("/") and Path(value).exists())]
        return {value for value in (*self.env.values(), *values) if len(value) >= _SHORTEST_SECRET}

    def tools(self) -> dict[str, dict[str, Any]]:
        """As a plan would map them. An event's id is the key under which it is stored."""
        tools, names = self.tool_mapping, self.param_mapping
        project = {self.project_param or names.project: "{agent}"}
        key = json.dumps(names.key)
        mapped: dict[str, dict[str, Any]] = {
            "store": {"tool": tools.store, "arguments": project | {names.key: "{id}", names.value: "{text}"}},
            "search": {
                "tool": tools.search,
                "arguments": project | {names.query: "{query}"},
                "id": f"{key} || memory.{key}",
            },
        }
        if tools.delete:
            mapped["forget"] = {"tool": tools.delete, "arguments": project | {names.key: "{id}"}}
        if tools.delete_project:
            mapped["clear"] = {"tool": tools.delete_project, "arguments": project}
        return mapped


def read_memstate_file(path: Path) -> MemstateFile:
    try:
        written = json.loads(path.read_bytes())
    except OSError as error:
        raise MappingError(f"{path}: {error.strerror}. Name a NAME-adapter.json file as config.") from None
    except json.JSONDecodeError as error:
        raise MappingError(f"{path}, line {error.lineno}: {error.msg}. Make it valid JSON.") from None
    except (UnicodeDecodeError, RecursionError):
        raise MappingError(f"{path}: this is no JSON text. Save it as UTF-8.") from None
    if not isinstance(written, dict):
        raise MappingError(f"{path}: this is no JSON object. Write the keys command and toolMapping.")
    try:
        file = MemstateFile.model_validate({key: value for key, value in written.items() if value is not None})
        _ = file.words
    except ValidationError as error:
        raise MappingError(describe(error, f"{path}, ")) from None
    except ValueError:
        raise MappingError(f"{path}, command: a quote is not closed. Close it.") from None
    return file


@dataclass(frozen=True)
class BridgeSettings:
    """`words` is empty for a server that is reached over HTTP."""

    tools: Tools
    words: Sequence[str] = field(repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: Collection[str] = field(default=(), repr=False)


def read_bridge_settings(settings: Mapping[str, Any]) -> BridgeSettings:
    """Raises MappingError."""
    per_agent, written = settings["per_agent"], settings["tools"]
    if settings["config"]:
        file = read_memstate_file(Path(settings["config"]))
        return BridgeSettings(read_tools(_over(file.tools(), written), per_agent), file.words, file.env, file.secrets)
    try:
        words = shlex.split(settings["command"])
    except ValueError:
        raise MappingError("command: a quote is not closed. Close it.") from None
    if not (words or settings["url"] or settings["image"]):
        raise MappingError("There is no server to call. Set command, config, url or image.")
    if per_agent and not words:
        raise MappingError("per_agent starts a server for each agent, so it needs a command. Remove it.")
    tools = read_tools(written, per_agent)
    # A server that the lab starts goes with its cell, and all that it holds with it.
    if settings["url"] and not tools.clear:
        raise MappingError("tools.clear: nothing would erase an agent from a running server. Map a tool that does.")
    return BridgeSettings(tools, words)


def _over(file: Mapping[str, Any], plan: Mapping[str, Any]) -> dict[str, Any]:
    """The plan's keys of each tool take the place of the file's."""
    changed = {call: file.get(call, {}) | keys if isinstance(keys, dict) else keys for call, keys in plan.items()}
    return {**file, **changed}
