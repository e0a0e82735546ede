"""Taking out of a run whatever would tell where it was measured."""

import getpass
import re
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

from memcurve_analysis.redaction.rules import LEFT_OUT

_URL = r"\b[a-z][a-z0-9+.-]*://[^\s'\")]+"
_HOST = r"\b(?:[a-z0-9-]+\.)+(?:com|org|net|io|co|dev|internal|local)\b(?![.\w-]*\w)"
_ADDRESS = r"(?<![\w.])(?!127\.0\.0\.1\b)\d{1,3}(?:\.\d{1,3}){3}(?![\w.]*\d)"
# The contract's routes, and names such as pulsar/tg/flow, are no paths.
_PATH = r"(?<![\w/.)])~?(?!/v1/)(?:/[\w.@+-]*[\w@+-]){2,}"
PLACE = re.compile("|".join((_URL, _HOST, _ADDRESS, _PATH)))
"""What no kept file may hold."""


def own_names() -> list[str]:
    """Of this machine, its user and their home."""
    names = [str(Path.home()), socket.gethostname()]
    with suppress(KeyError, OSError):
        names.append(getpass.getuser())
    return [name for name in names if len(name) > 1]


class Scrubber:
    """A name may be any word, even a system's, so names are sought only in notes, which quote errors."""

    def __init__(self, names: list[str]) -> None:
        self._names = re.compile("|".join(rf"(?<![\w-]){re.escape(name)}(?![\w-])" for name in names) or "(?!)")

    def note(self, text: str) -> str:
        return self._names.sub(LEFT_OUT, self.text(text))

    @staticmethod
    def text(text: str) -> str:
        return PLACE.sub(LEFT_OUT, text)

    def content(self, content: Any, key: str = "") -> Any:
        """A manifest as JSON has it."""
        if isinstance(content, dict):
            return {self.text(name): self.content(value, name) for name, value in content.items()}
        if isinstance(content, list):
            return [self.content(value, key) for value in content]
        if not isinstance(content, str):
            return content
        if key in ("log_tail", "out"):
            return "" if key == "log_tail" else None
        return self.note(content) if key in ("note", "notes") else self.text(content)
