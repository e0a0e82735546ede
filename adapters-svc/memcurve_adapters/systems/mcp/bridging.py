"""The bridge's settings, checked and put together."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memcurve_adapters.systems.mcp.mapping import MappingError, Tools, read_tools
from memcurve_adapters.systems.mcp.memstate_file import read_memstate_file


@dataclass(frozen=True)
class Bridging:
    """`words` is empty for a server that is reached over HTTP."""

    tools: Tools
    words: Sequence[str] = field(repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: Collection[str] = field(default=(), repr=False)


def read_bridging(settings: Mapping[str, Any]) -> Bridging:
    """Raises MappingError."""
    per_agent, written = settings["per_agent"], settings["tools"]
    if settings["config"]:
        file = read_memstate_file(Path(settings["config"]))
        return Bridging(read_tools(_over(file.tools(), written), per_agent), file.words, file.env, file.secrets)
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
    return Bridging(tools, words)


def _over(file: Mapping[str, Any], plan: Mapping[str, Any]) -> dict[str, Any]:
    """The plan's keys of each tool take the place of the file's."""
    changed = {call: file.get(call, {}) | keys if isinstance(keys, dict) else keys for call, keys in plan.items()}
    return {**file, **changed}
