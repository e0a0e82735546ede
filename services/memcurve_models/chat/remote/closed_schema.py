"""A JSON schema in the subset that Anthropic's structured output enforces."""

import json
from typing import Any

_KEPT = ("type", "$ref", "enum", "const", "title", "description", "required")
_CHOICES = {"anyOf": "anyOf", "oneOf": "anyOf", "allOf": "allOf"}


class _OpenEndedError(Exception):
    pass


def closed_schema(schema: dict[str, Any]) -> dict[str, Any] | None:
    """None if some value may have any type, or any keys: closing such a schema would forbid what it asks for."""
    try:
        return _closed(schema)
    except _OpenEndedError:
        return None


def _closed(schema: Any) -> dict[str, Any]:
    if not isinstance(schema, dict) or not schema.keys() & {"type", "$ref", "enum", "const", *_CHOICES}:
        raise _OpenEndedError
    closed, asked = {}, {}
    for key, value in schema.items():
        if key in _KEPT:
            closed[key] = value
        elif key in _CHOICES:
            closed[_CHOICES[key]] = list(map(_closed, value))
        elif key in ("properties", "$defs", "definitions"):
            closed[key] = {name: _closed(inner) for name, inner in value.items()}
        elif key == "items":
            closed[key] = _closed(value)
        elif key != "additionalProperties":
            asked[key] = value
    kinds = schema.get("type", [])
    if "object" in kinds:
        if schema.get("additionalProperties", not schema.get("properties")) is not False:
            raise _OpenEndedError
        closed |= {"properties": closed.get("properties", {}), "additionalProperties": False}
    if asked:
        # Such as a minimum or a pattern: the model reads them, and nothing enforces them.
        closed["description"] = f"{closed.get('description', '')} {json.dumps(asked)}".strip()
    return closed
