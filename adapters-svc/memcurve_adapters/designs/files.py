"""Events as rows of JSON in plain files, and search by reading them all."""

import heapq
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson

from memcurve_adapters.designs.words import words_held, words_to_scan_for
from memcurve_adapters.memory import Memory, Query
from memcurve_adapters.storage import agent_path, event_row, file_bytes
from memcurve_contract.wire import Component, Event, Filter, Hit, SizeReply

Row = Sequence[Any]
"""As `event_row` gives it."""


def event_line(event: Event) -> bytes:
    return orjson.dumps(event_row(event), option=orjson.OPT_APPEND_NEWLINE)


def write(path: Path, content: bytes, mode: str, fsync: bool) -> None:
    with path.open(mode) as file:
        is_new = not file.tell()
        file.write(content)
        if fsync:
            file.flush()
            os.fsync(file.fileno())
    if fsync and is_new:
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def whole_lines(path: Path) -> Iterator[bytes]:
    """Without a last one that a kill cut short, which was never acknowledged."""
    if path.exists():
        with path.open("rb") as file:
            yield from (line for line in file if line.endswith(b"\n"))


def scan(rows: Iterable[Row], query: Query) -> list[Hit]:
    """By how many of the query's words each holds. Ties go to the earlier."""
    words = [word.lower() for word in words_to_scan_for(query.text)]
    scored = ((held, row) for row in rows if (held := words_held(words, row[1])))
    best = heapq.nlargest(query.k, scored, key=lambda pair: pair[0])
    return [Hit(text=row[1], event_ids=[row[0]], score=held) for held, row in best]


def admits(limits: Filter, row: Row) -> bool:
    _, _, time, session, _, metadata = row
    return (
        limits.session in (None, session)
        and (limits.after is None or time >= limits.after.timestamp())
        and (limits.before is None or time < limits.before.timestamp())
        and (limits.metadata or {}).items() <= orjson.loads(metadata or "{}").items()
    )


class FileForEachAgent(Memory):
    suffix: str

    def snapshot_size(self, agent: str | None) -> SizeReply:
        paths = self.setup.data.glob(f"*{self.suffix}") if agent is None else [self._path(agent)]
        events = Component(name="events", kind="payload", where="disk", bytes=sum(map(file_bytes, paths)))
        return SizeReply(components=[events], agent=agent)

    def clear(self, agent: str) -> None:
        self._path(agent).unlink(missing_ok=True)

    def _path(self, agent: str) -> Path:
        return agent_path(self.setup.data, agent, self.suffix)
