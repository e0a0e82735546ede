"""The errors that end a command with a message."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad usage or input, found before anything starts. The message names the place, the cause and the remedy."""


class CutShortError(Exception):
    """The lab's own disk or database failed during a run, which can be resumed."""


def suggest(given: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the known ones."""
    names = sorted(known)
    close = get_close_matches(given.lower(), names, n=1)
    return (f"Did you mean {close[0]}? " if close else "") + f"Choose from: {', '.join(names)}."
