"""What a rule is given, and what it may answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Turn(NamedTuple):
    role: str
    """`system`, `user`, `assistant` or `tool`."""
    text: str
    calls: Sequence[str] = ()
    """The tools that an assistant's turn called."""


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call."""

    name: str
    arguments: Mapping[str, Any]


Answer = str | Mapping[str, Any] | Call | Sequence[Call]
"""Text, an object that is sent as JSON, or tool calls."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Prompt:
    turns: Sequence[Turn]
    wants_json: bool = False
    schema: Mapping[str, Any] | None = None
    """Of `response_format`, if that has one."""
    tools: Mapping[str, Mapping[str, Any]]
    """Each tool that may be called, with the schema of its arguments."""
    must_call: bool = False

    @property
    def system(self) -> str:
        return "\n".join(turn.text for turn in self.turns if turn.role == "system")

    @property
    def user(self) -> str:
        """The last user turn."""
        return next((turn.text for turn in reversed(self.turns) if turn.role == "user"), "")

    @property
    def text(self) -> str:
        """All turns."""
        return "\n".join(turn.text for turn in self.turns)

    @property
    def titles(self) -> set[str]:
        """The names of the tools, and the title of the schema: often all that is needed to know a caller."""
        return {*self.tools, *([str(self.schema["title"])] if self.schema and "title" in self.schema else [])}
