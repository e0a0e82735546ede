"""Reading memories out of a server's reply, as the mapping says. What does not fit is an error, never an empty list."""

import json
from dataclasses import dataclass
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from memcurve_adapters.products.mapped.calls import Calls, Finding, MappingError

_EXPRESSIONS = ("hits", "text", "id", "score", "next", "ok")


@dataclass(frozen=True)
class Reply:
    text: str
    data: Any
    """None if it is prose."""


@dataclass(frozen=True)
class Found:
    """One memory, with the ids that the server gives it."""

    text: str
    ids: list[str]
    score: float | None


def check_expressions(calls: Calls[Any, Any, Any]) -> None:
    for name, call in calls.mapped.items():
        for key in _EXPRESSIONS:
            try:
                if (expression := getattr(call, key, None)) is not None:
                    jmespath.compile(expression)
            except JMESPathError:
                fault = f"{calls.KEY}.{name}.{key}: {expression!r} is no JMESPath expression"
                raise MappingError(f"{fault}. Write one such as results or memory.text.") from None


def look_up(expression: str | None, data: Any) -> Any:
    return jmespath.search(expression, data) if expression else None


def ids_in(expression: str | None, data: Any) -> list[str]:
    found = look_up(expression, data)
    return [str(one) for one in (found if isinstance(found, list) else [found]) if one is not None]


def memories_in(reply: Reply, call: Finding) -> list[Found]:
    """Raises ValueError, saying what to map."""
    if call.pattern:
        named = {key: key for key in ("text", "id", "score") if key in call.pattern.groupindex}
        by_group = call.model_copy(update=named)
        return [_memory(match.groupdict(), by_group) for match in call.pattern.finditer(reply.text)]
    return [_memory(item, call) for item in _items(reply, call)]


def _items(reply: Reply, call: Finding) -> list[Any]:
    if (data := reply.data) is None:
        if call.empty and call.empty.search(reply.text):
            return []
        raise ValueError("is no JSON. Map a `pattern` for its hits, or `empty` if this means that there are none")
    if call.hits:
        # Many servers leave an empty list out. A misspelt expression fails store-then-find.
        lists = [[] if (hits := look_up(call.hits, data)) is None else hits]
    elif _is_one_hit(data, call):
        lists = [[data]]
    else:
        lists = [one for one in data.values() if isinstance(one, list)] if isinstance(data, dict) else [data]
    if len(lists) != 1 or not isinstance(lists[0], list):
        raise ValueError("has no one list of hits. Say where it is with `hits`")
    return lists[0]


def _is_one_hit(data: Any, call: Finding) -> bool:
    """As from a server that sends a block for each. A list inside it, such as its tags, is then no list of hits."""
    if not (isinstance(data, dict) and ids_in(call.id, data) and isinstance(look_up(call.text, data), str)):
        return False
    inside = (item for one in data.values() if isinstance(one, list) for item in one)
    return not any(look_up(call.text, item) for item in inside)


def _memory(item: Any, call: Finding) -> Found:
    if not call.text:
        text = item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
    elif isinstance(text := look_up(call.text, item), list) and all(isinstance(line, str) for line in text):
        text = "\n".join(text)
    if not isinstance(text, str):
        raise ValueError(f"has a hit with no string at {call.text}. Correct `text`")
    score = look_up(call.score, item)
    try:
        return Found(text, ids_in(call.id, item), None if score is None else float(score))
    except (TypeError, ValueError):
        raise ValueError(f"has a hit with no number at {call.score}. Correct `score`") from None
