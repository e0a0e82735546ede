"""A value that fits a JSON schema, made from a text."""

import math
from collections.abc import Mapping
from typing import Any

_FORMATS = {
    "date-time": "2000-01-01T00:00:00Z",
    "date": "2000-01-01",
    "time": "00:00:00Z",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "email": "someone@example.com",
    "uri": "https://example.com/",
}
_DEEPEST = 8


def fill(schema: Mapping[str, Any], text: str) -> Any:
    """Strings are the text, lists have one item, choices are the first, and what may be left out or null is.

    A `pattern` is not looked at.
    """
    return _value(schema, schema, text, 0)


def _value(schema: Any, root: Mapping[str, Any], text: str, depth: int) -> Any:
    if not isinstance(schema, Mapping):
        return text
    if depth > 8 * _DEEPEST:
        return None
    if "$ref" in schema:
        return _value(_referred(schema["$ref"], root), root, text, depth + 1)
    if "const" in schema:
        return schema["const"]
    if schema.get("enum"):
        return schema["enum"][0]
    if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return None if {"type": "null"} in options else _value(options[0], root, text, depth + 1)
    return _of_type(schema, root, text, depth)


def _of_type(schema: Mapping[str, Any], root: Mapping[str, Any], text: str, depth: int) -> Any:
    kinds = schema.get("type") or ("object" if "properties" in schema or schema is root else "string")
    match kinds if isinstance(kinds, str) else "null" if "null" in kinds else kinds[0]:
        case "object":
            properties = schema.get("properties", {})
            # Where nothing is required, an empty object would fit and say nothing.
            wanted = schema.get("required") or (properties if depth < _DEEPEST else ())
            return {name: _value(properties.get(name), root, text, depth + 1) for name in wanted}
        case "array":
            if "prefixItems" in schema:
                return [_value(item, root, text, depth + 1) for item in schema["prefixItems"]]
            count = min(max(schema.get("minItems", 0), int(depth < _DEEPEST)), schema.get("maxItems", 1000))
            return [_value(schema.get("items"), root, text, depth + 1) for _ in range(count)]
        case "string":
            whole = _FORMATS.get(schema.get("format", "")) or text.ljust(schema.get("minLength", 0), ".")
            return whole[: schema.get("maxLength")]
        case "integer" | "number" as kind:
            return _number(schema, whole=kind == "integer")
        case "boolean":
            return False
    return None


def _number(schema: Mapping[str, Any], *, whole: bool) -> float:
    """The one nearest to 0."""
    low = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf))
    high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
    step = 1 if whole else min(1, (high - low) / 2)
    low += step if low == schema.get("exclusiveMinimum") else 0
    high -= step if high == schema.get("exclusiveMaximum") else 0
    nearest: float = min(max(0, low), high)
    return (math.ceil(nearest) if nearest > 0 else math.floor(nearest)) if whole else nearest


def _referred(reference: str, root: Mapping[str, Any]) -> Any:
    found: Any = root
    for step in reference.split("/")[1:]:
        found = found.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(found, Mapping) else None
    return found
