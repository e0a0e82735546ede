"""Refusing a regular expression that is malformed, or whose search could take very long."""

import re
from collections import Counter
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import regex

FLAGS = regex.IGNORECASE | regex.DOTALL

_LONGEST = 500
_MOST_REPEATS = 1000
_FEW = 10
_REPEATS = (_parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT)
_TRIAL_CHARACTERS = 150
_TRIAL_S = 0.5
"""Of CPU time, so that a busy machine refuses no more than a quiet one."""
_RUNAWAY = "it can match one text in so many ways that a search may never end. Simplify it, such as (a+)+ to a+"


def checked_pattern(pattern: str) -> str:
    """Raises ValueError. A search that runs away all the same is cut off when it is made."""
    if fault := _fault(pattern):
        raise ValueError(f"the pattern {pattern[:80]!r} cannot be used: {fault}")
    return pattern


def _fault(pattern: str) -> str:
    if len(pattern) > _LONGEST:
        return f"it has over {_LONGEST} characters. Split it"
    try:
        tree = _parser.parse(pattern)
        # Checked before compiling, which spells out every repetition that must be there.
        if _repetitions(tree) > _MOST_REPEATS:
            return f"it asks for over {_MOST_REPEATS} repetitions. Lower its counts"
        compiled = regex.compile(pattern, FLAGS)
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        return f"{error}. Write it in Python's syntax, or look for plain text"
    if any(map(_repeats_a_repeat, _repeats(tree))):
        return _RUNAWAY
    letters = "".join(re.findall(r"(?<!\\)\w", pattern))
    try:
        for unit in {*letters, *re.findall(r"\w+", pattern), letters, "a", "1", " ", "a "} - {""}:
            # The pattern's own letters follow, or a search for them would end the trial at once.
            compiled.search(f"{(unit * _TRIAL_CHARACTERS)[:_TRIAL_CHARACTERS]}\0{letters}\0", timeout=_TRIAL_S)
    except TimeoutError:
        return _RUNAWAY
    return ""


def _is_repeat(part: Any) -> bool:
    return isinstance(part, tuple) and bool(part) and any(part[0] is kind for kind in _REPEATS)


def _repeats(part: Any) -> Iterator[Any]:
    """Each repetition at any depth, as (least, most, body)."""
    if _is_repeat(part):
        yield part[1]
    if isinstance(part, tuple | list | _parser.SubPattern):
        for inner in part:
            yield from _repeats(inner)


def _repetitions(part: Any) -> int:
    """The most that must be there, with nested counts multiplied."""
    if _is_repeat(part):
        return max(int(part[1][0]), 1) * _repetitions(part[1][2])
    return max(map(_repetitions, part), default=1) if isinstance(part, tuple | list | _parser.SubPattern) else 1


def _repeats_a_repeat(repeat: Any) -> bool:
    """Whether its body needs nothing beside repetitions of one thing, so that a text can be split at any place."""
    needed: Counter[str] = Counter()
    for least, most, body in _repeats(repeat[2]):
        if most > max(least, _FEW):
            needed[repr(body)] += least * body.getwidth()[0]
    return repeat[1] > _FEW and any(width >= repeat[2].getwidth()[0] for width in needed.values())
