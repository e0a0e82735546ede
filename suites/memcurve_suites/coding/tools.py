"""A memory as the tools that a model is offered. They are the same for every system."""

import json
from collections.abc import Collection
from typing import Any

from memcurve_suites.coding.samples import ToolUse
from memcurve_suites.common.scenarios.judging import first_tokens_of
from memcurve_suites.common.scenarios.play import Play
from memcurve_workloads.scenarios.model import Utterance

_TOOLS = {
    "search": ("Search the memory. Gives numbered notes, the best first.", "query", "string"),
    "remember": ("Save one note for later sessions.", "note", "string"),
    "forget": ("Delete a note, by the number that a search gave it.", "number", "integer"),
}


class Tools:
    """Those of one conversation."""

    def __init__(self, play: Play, offered: Collection[str], *, wait: bool, within: int | None) -> None:
        self._play, self._offered, self._wait, self._within = play, offered, wait, within
        self._shown: list[list[Utterance]] = []
        """For each numbered note, the scenario's events that it names."""

    @property
    def schemas(self) -> list[dict[str, Any]]:
        return [
            {
                "type": "function",
                "function": {
                    "name": name,
                    "description": purpose,
                    "parameters": {"type": "object", "properties": {key: {"type": kind}}, "required": [key]},
                },
            }
            for name, (purpose, key, kind) in _TOOLS.items()
            if name in self._offered
        ]

    def perform(self, use: ToolUse) -> None:
        """Fills in its result. The model's own mistake is told to it, and the memory's raises CallError."""
        try:
            given = self._argument(use)
        except ValueError as error:
            use.valid, use.result = False, f"Error: {error}."
            return
        if isinstance(given, int):
            # What is still being indexed could come back after it was forgotten.
            self._play.settle()
            self._play.forget(self._shown[given - 1])
            use.result = "Deleted."
        elif use.tool == "search":
            use.result = self._search(given)
        else:
            # As the user's, since some products take facts from no other source.
            self._play.store([self._play.improvise(given, "user")])
            use.result = "Saved."

    def _argument(self, use: ToolUse) -> str | int:
        if use.tool not in self._offered:
            raise ValueError(f"there is no such tool. Use one of: {', '.join(self._offered)}")
        _, key, kind = _TOOLS[use.tool]
        try:
            given = json.loads(use.arguments)[key]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise ValueError(f"give a JSON object with {key}") from None
        if kind == "integer":
            if type(given) is not int or not 1 <= given <= len(self._shown) or not self._shown[given - 1]:
                raise ValueError("no note that can be deleted has this number")
            return given
        if not isinstance(given, str) or not given.strip() or any(map(_is_no_text, given)):
            raise ValueError(f"give {key} as text")
        return given

    def _search(self, query: str) -> str:
        play, lines = self._play, []
        own = {play.event_id(said): said for said in play.said if said.agent == play.cue.agent}
        for hit in first_tokens_of(play.retrieve(query, wait=self._wait).hits, self._within):
            if hit.text.strip():
                self._shown.append(origins := [own[one] for one in hit.event_ids if one in own])
                date = f"{origins[0].time:%Y-%m-%d}" if origins else "no date"
                lines.append(f"[{len(self._shown)}] ({date}) {' '.join(hit.text.split())}")
        return "\n".join(lines) or "Nothing was found."


def _is_no_text(character: str) -> bool:
    """JSON can spell these, but a memory must not be blamed for refusing them."""
    return character == "\0" or "\ud800" <= character <= "\udfff"
