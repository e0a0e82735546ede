"""Reading memories out of a tool's reply, as the mapping says. What does not fit is an error, never an empty list."""

import json
from dataclasses import dataclass
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from memcurve_adapters.products.mcp_session import ToolResult
from memcurve_adapters.systems.mcp.mapping import MappingError, SearchTool, Tools

_EXPRESSIONS = ("hits", "text", "id", "score", "next")


@dataclass(frozen=True)
class Found:
    """One memory, with the ids that the server gives it."""

    text: str
    ids: list[str]
    score: float | None


def check_expressions(tools: Tools) -> None:
    for call, tool in tools.mapped.items():
        for key in _EXPRESSIONS:
            try:
                if (expression := getattr(tool, key, None)) is not None:
                    jmespath.compile(expression)
            except JMESPathError:
                remedy = "Write one such as results or memory.text"
                raise MappingError(f"tools.{call}.{key}: {expression!r} is no JMESPath expression. {remedy}.") from None


def look_up(expression: str | None, data: Any) -> Any:
    return jmespath.search(expression, data) if expression else None


def ids_in(expression: str | None, data: Any) -> list[str]:
    found = look_up(expression, data)
    return [str(one) for one in (found if isinstance(found, list) else [found]) if one is not None]


def memories_in(reply: ToolResult, tool: SearchTool) -> list[Found]:
    """Raises ValueError, saying what to map."""
    if tool.pattern:
        named = {key: key for key in ("text", "id", "score") if key in tool.pattern.groupindex}
        by_group = tool.model_copy(update=named)
        return [_memory(match.groupdict(), by_group) for match in tool.pattern.finditer(reply.text)]
    return [_memory(item, tool) for item in _items(reply, tool)]


def _items(reply: ToolResult, tool: SearchTool) -> list[Any]:
    if (data := reply.data) is None:
        if tool.empty and tool.empty.search(reply.text):
            return []
        raise ValueError("is no JSON. Map a `pattern` for its hits, or `empty` if this means that there are none")
    if tool.hits:
        # Many servers leave an empty list out. A misspelt expression fails store-then-find.
        lists = [[] if (hits := look_up(tool.hits, data)) is None else hits]
    elif _is_one_hit(data, tool):
        lists = [[data]]
    else:
        lists = [one for one in data.values() if isinstance(one, list)] if isinstance(data, dict) else [data]
    if len(lists) != 1 or not isinstance(lists[0], list):
        raise ValueError("has no one list of hits. Say where it is with `hits`")
    return lists[0]


def _is_one_hit(data: Any, tool: SearchTool) -> bool:
    """As from a server that sends a block for each. A list inside it, such as its tags, is then no list of hits."""
    if not (isinstance(data, dict) and ids_in(tool.id, data) and isinstance(look_up(tool.text, data), str)):
        return False
    inside = (item for one in data.values() if isinstance(one, list) for item in one)
    return not any(look_up(tool.text, item) for item in inside)


def _memory(item: Any, tool: SearchTool) -> Found:
    if not tool.text:
        text = item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
    elif isinstance(text := look_up(tool.text, item), list) and all(isinstance(line, str) for line in text):
        text = "\n".join(text)
    if not isinstance(text, str):
        raise ValueError(f"has a hit with no string at {tool.text}. Correct `text`")
    score = look_up(tool.score, item)
    try:
        return Found(text, ids_in(tool.id, item), None if score is None else float(score))
    except (TypeError, ValueError):
        raise ValueError(f"has a hit with no number at {tool.score}. Correct `score`") from None
