"""Several events as one document, for a product that says only which document a memory came from."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from memcurve_adapters.products.conversations import with_speaker
from memcurve_adapters.products.ids import ID_MAP
from memcurve_adapters.products.locking import lock_methods
from memcurve_adapters.products.tracing import closest, marks
from memcurve_contract.wire import Event

_SCHEMA = """
CREATE TABLE IF NOT EXISTS turns (
    agent, document, place, event, time, source, marks, PRIMARY KEY (agent, document, place)
);
CREATE INDEX IF NOT EXISTS turns_by_event ON turns (agent, event);
"""
# A turn's further lines are indented, so that no text can pass for the start of another.
_NEXT_TURN = re.compile(r"\n(?=\[)")


@dataclass(frozen=True)
class Turn:
    """An event as a document has it."""

    event: str
    time: str
    source: str
    marks: list[int]
    line: str = ""


def turns_of(group: Iterable[Event]) -> list[Turn]:
    turns = []
    for event in group:
        time, said = event.time.isoformat(), with_speaker(event).replace("\n", "\n ")
        turns.append(Turn(event.id, time, event.source, sorted(marks(event.text)), f"[{time}] {said}"))
    return turns


def text_of(turns: Iterable[Turn]) -> str:
    return "\n".join(turn.line for turn in turns)


class Transcripts:
    """Which events each document holds, without their text. It lies in the id map's file. Safe on several threads."""

    def __init__(self, data: Path) -> None:
        self._database = sqlite3.connect(data / ID_MAP, check_same_thread=False)
        lock_methods(self, "add", "turns", "clear", "_documents", "_drop")
        self._database.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")

    def add(self, agent: str, document: str, turns: Sequence[Turn]) -> None:
        rows = [
            (agent, document, place, turn.event, turn.time, turn.source, json.dumps(turn.marks))
            for place, turn in enumerate(turns)
        ]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def turns(self, agent: str, document: str) -> list[Turn]:
        """Without their lines."""
        statement = "SELECT event, time, source, marks FROM turns WHERE agent = ? AND document = ? ORDER BY place"
        rows = self._database.execute(statement, (agent, document))
        return [Turn(event, time, source, json.loads(words)) for event, time, source, words in rows]

    def origin(self, agent: str, document: str, memory: str) -> list[Turn]:
        """The one turn to which a memory of this text is credited, or none."""
        turns = self.turns(agent, document)
        places = closest(memory, {str(place): set(turn.marks) for place, turn in enumerate(turns)})
        return [turns[int(place)] for place in places]

    def quoted(self, agent: str, document: str, passage: str) -> list[Turn]:
        """The turns of which a passage of the document is made."""
        return [turn for line in _NEXT_TURN.split(passage) for turn in self.origin(agent, document, line)]

    def forget(
        self,
        agent: str,
        event_ids: Sequence[str],
        *,
        read: Callable[[str], str],
        delete: Callable[[str], object],
        send: Callable[[list[Turn]], object],
    ) -> int:
        """Deletes each document with one of these events, and sends its other turns again. Says how many were held."""
        unwanted, held = set(event_ids), set()
        for document in self._documents(agent, event_ids):
            turns, rest = self.turns(agent, document), []
            if any(turn.event not in unwanted for turn in turns):
                lines = _NEXT_TURN.split(read(document))
                if len(lines) != len(turns):
                    raise RuntimeError(f"Document {document} was sent with {len(turns)} turns, and has {len(lines)}.")
                whole = (replace(turn, line=line) for turn, line in zip(turns, lines, strict=True))
                rest = [turn for turn in whole if turn.event not in unwanted]
            # First, or the product may take the new document's facts for repeats, and delete them with the old.
            delete(document)
            self._drop(agent, document)
            held |= unwanted & {turn.event for turn in turns}
            if rest:
                send(rest)
        return len(held)

    def clear(self, agent: str) -> None:
        with self._database:
            self._database.execute("DELETE FROM turns WHERE agent = ?", (agent,))

    def _documents(self, agent: str, event_ids: Sequence[str]) -> list[str]:
        statement = "SELECT document FROM turns WHERE agent = ? AND event = ?"
        rows = (row for event in event_ids for row in self._database.execute(statement, (agent, event)))
        return list(dict.fromkeys(document for (document,) in rows))

    def _drop(self, agent: str, document: str) -> None:
        with self._database:
            self._database.execute("DELETE FROM turns WHERE agent = ? AND document = ?", (agent, document))
