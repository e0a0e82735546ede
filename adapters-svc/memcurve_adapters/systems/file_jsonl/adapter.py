import mmap
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

from memcurve_adapters.designs.files import FileForEachAgent, Row, event_line, scan, whole_lines, write
from memcurve_adapters.designs.paging import page_of, resume_at
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Query
from memcurve_adapters.storage import file_bytes
from memcurve_contract.wire import Event, Hit, ListReply


class FileJsonl(FileForEachAgent):
    """A file for each agent, with a line for each event, read whole for each question."""

    durable = True
    concurrency = "agents"
    suffix = ".jsonl"
    audit_origins = LISTS_ITS_OWN_ROWS

    def store(self, agent: str, events: Sequence[Event]) -> None:
        path = self._path(agent)
        _drop_torn_line(path)
        write(path, b"".join(map(event_line, events)), "ab", self.setup.settings["fsync"])

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        return scan(map(orjson.loads, whole_lines(self._path(agent))), query)

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        return page_of(_events_from(self._path(agent), resume_at(cursor)))


def _drop_torn_line(path: Path) -> None:
    """Or the next line would be joined to it, and lost."""
    if length := file_bytes(path):
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            whole = content.rfind(b"\n") + 1
        if whole < length:
            os.truncate(path, whole)


def _events_from(path: Path, offset: int) -> Iterator[Row]:
    """Those whose lines start at this offset or later, each with its own."""
    if offset >= file_bytes(path):
        return
    with path.open("rb") as file:
        if offset:
            offset = file.seek(offset - 1) + len(file.readline())
        for line in file:
            if line.endswith(b"\n"):
                yield offset, *orjson.loads(line)
                offset += len(line)
