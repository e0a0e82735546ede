"""The bridge's settings: which of a server's tools stands for each call of the contract, and with which arguments.

They may also come from a `NAME-adapter.json` file of Memstate's benchmark.
"""

import json
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from memcurve_adapters.products.mapped.calls import Call, Calls, Finding, MappingError, Storing, describe, laid_over

_SHORTEST_SECRET = 4


class Tool(Call):
    TEMPLATES = ("arguments",)

    tool: str
    arguments: dict[str, Any] = Field(default={})

    @property
    def name(self) -> str:
        return self.tool


class StoreTool(Tool, Storing):
    pass


class SearchTool(Tool, Finding):
    pass


class Tools(Calls[Tool, StoreTool, SearchTool]):
    KEY, PAGE, OR_ELSE = "tools", "docs/mcp.md", ", or set per_agent: true"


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
        tools = Tools.read(laid_over(file.tools(), written), per_agent=per_agent)
        return BridgeSettings(tools, file.words, file.env, file.secrets)
    try:
        words = shlex.split(settings["command"])
    except ValueError:
        raise MappingError("command: a quote is not closed. Close it.") from None
    if not (words or settings["url"] or settings["image"]):
        raise MappingError("There is no server to call. Set command, config, url or image.")
    if per_agent and not words:
        raise MappingError("per_agent starts a server for each agent, so it needs a command. Remove it.")
    tools = Tools.read(written, per_agent=per_agent)
    # A server that the lab starts goes with its cell, and all that it holds with it.
    if settings["url"] and not tools.clear:
        raise MappingError("tools.clear: nothing would erase an agent from a running server. Map a tool that does.")
    return BridgeSettings(tools, words)
