"""The errors that end a command with a message."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import TypeVar

Value = TypeVar("Value")


class InputError(ValueError):
    """Bad usage or input, found before anything starts. The message names the place, the cause and the remedy."""


class CutShortError(Exception):
    """The lab's own disk or database failed during a run, which can be resumed."""


def suggest(given: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the known ones."""
    names = sorted(known)
    close = get_close_matches(given.lower(), names, n=1)
    return (f"Did you mean {close[0]}? " if close else "") + f"Choose from: {', '.join(names)}."


def read_flag(flag: str, parse: Callable[[str], Value], text: str) -> Value:
    """`parse` raises ValueError, with the cause and the remedy."""
    try:
        return parse(text)
    except ValueError as error:
        raise InputError(f"{flag}: {error}.") from None
