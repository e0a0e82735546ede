"""Paths into nested values, as in `request.messages.0.content`, and the records that lie at one."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal

from memcurve_workloads.files.records import SURROGATE, Record, quoted

OUTER = ".."
"""In a nested record, the key of the object around it."""
EACH = "*"
"""A step to each value of an object. In a record that was reached so, the key of its name."""
MISSING = object()
_PLACE = re.compile(r"(?:\[(-?\d{1,9})\]|(-?\d{1,9})(?=\.|\[|$)|\[\*?\])\.?")


def after(key: str, path: str) -> str | None:
    """The rest of a path in lower case, if it begins with this key. A key may have dots of its own."""
    name = key.strip().lower()
    if not name or not path.startswith(name):
        return None
    rest = path[len(name) :]
    if rest[:1] == ("/" if key == OUTER else "."):
        return rest[1:]
    return rest if rest[:1] in ("", "[") else None


def levels_out(path: str) -> int:
    """How many of the objects around a record the path leaves."""
    return 1 + levels_out(path[3:]) if path.startswith(f"{OUTER}/") else 0


def find(value: object, path: str) -> object:
    """MISSING if there is none. A list with no number after it gives a list, of what each of its items has."""
    if not path:
        return value
    value = unpacked(value)
    if isinstance(value, list):
        place = _PLACE.match(path)
        rest = path[place.end() :] if place else path
        if place and (number := place[1] or place[2]):
            return find(value[int(number)], rest) if -len(value) <= int(number) < len(value) else MISSING
        return [found for item in value if (found := find(item, rest)) is not MISSING] or MISSING
    for key, inner in value.items() if isinstance(value, dict) else ():
        if (left := after(key, path)) is not None and (found := find(inner, left)) is not MISSING:
            return found
    return MISSING


def unpacked(value: object) -> object:
    """Tables and logs keep nested values as JSON in a string."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, ArithmeticError, RecursionError):
            inner = json.loads(value, parse_float=Decimal)
            if "\\ud" in value.lower() and SURROGATE.search(
                written := json.dumps(inner, ensure_ascii=False, default=str)
            ):
                return json.loads(SURROGATE.sub("\ufffd", written))
            return inner
    return value


def records_at(item: Record, path: str) -> Iterator[Record]:
    """The objects at the path, through every list on the way."""
    if not path:
        yield item
        return
    step, _, rest = path.partition(".")
    if step == EACH:
        branches = [(key, rest) for key in item.fields if key not in (OUTER, EACH)]
    else:
        branches = [(key, left) for key in item.fields if (left := after(key, path)) is not None][:1]
    if not branches:
        item.file.repairs[f"items with no {quoted(path)}, skipped"] += 1
    for key, rest in branches:
        value = unpacked(item.fields[key])
        around = {OUTER: item.fields} | ({EACH: key} if step == EACH else {})
        for number, inner in enumerate(value, 1) if isinstance(value, list) else [(0, value)]:
            place = f"{item.place}, {quoted(key)[1:-1]} {number}" if number else item.place
            if isinstance(inner, Mapping):
                record = Record(item.file, place, {**inner, **around}, item.member)
                yield from records_at(record, without_brackets(rest))
            elif isinstance(inner, str) and number and not rest:
                yield Record(item.file, place, {"text": inner, **around}, item.member)
            else:
                item.file.repairs["values among the records that are no objects, skipped"] += inner not in (None, "")


def without_brackets(rest: str) -> str:
    """`tickets[].comments` is `tickets.comments`, as jq and JSONPath write it."""
    return re.sub(r"^\[\*?\]\.?", "", rest)
