"""Exact search over vectors that are appended to a file."""

import os
import shutil
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import orjson

from memcurve_adapters.designs.files import Row, event_line, sync_folder, write
from memcurve_adapters.designs.paging import page_of, resume_at
from memcurve_adapters.embeddings import Embedder, Vectors, best_rows, cosines, unit_vectors
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, Setup
from memcurve_adapters.storage import agent_path, file_bytes
from memcurve_contract.wire import Component, ComponentKind, Event, Hit, ListReply, SizeReply

_EVENTS, _VECTORS, _OFFSETS = "events.jsonl", "vectors.f32", "offsets.u64"
_COMPONENTS: dict[str, tuple[str, ComponentKind]] = {
    _EVENTS: (_EVENTS, "payload"),
    _VECTORS: ("vectors", "index"),
    _OFFSETS: (_OFFSETS, "index"),
}
_OFFSET_BYTES = 8


class VectorFiles(Memory):
    """A folder for each agent, holding its events, their unit vectors, and where each event's line starts.

    They are written in that order, so an event is stored once its offset is, and what lies beyond is a kill's remains.
    """

    durable = True
    concurrency = "all"
    audit_origins = LISTS_ITS_OWN_ROWS

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._embedder = Embedder(setup.models_url)
        # Mending would take an append that is under way for a kill's remains. Embedding and searching need no lock.
        self._appending = threading.Lock()

    def store(self, agent: str, events: Sequence[Event]) -> None:
        vectors = unit_vectors(self._embedder, [event.text for event in events])
        with self._appending:
            self._append(agent_path(self.setup.data, agent), events, vectors)

    def _append(self, folder: Path, events: Sequence[Event], vectors: Vectors) -> None:
        fsync = self.setup.settings.get("fsync", False)
        if not _mend(folder, like=vectors[0]):
            folder.mkdir(exist_ok=True)
            if fsync:
                sync_folder(self.setup.data)
        lines = [event_line(event) for event in events]
        offsets = np.cumsum([file_bytes(folder / _EVENTS), *map(len, lines[:-1])], dtype=np.uint64).astype("<u8")
        for name, added in (_EVENTS, b"".join(lines)), (_VECTORS, vectors.tobytes()), (_OFFSETS, offsets.tobytes()):
            write(folder / name, added, "ab", fsync)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        nearest = self.nearest(agent, query.text, query.k)
        return [Hit(text=row[1], event_ids=[row[0]], score=score) for row, score in nearest]

    def nearest(self, agent: str, text: str, k: int) -> list[tuple[Row, float]]:
        folder = agent_path(self.setup.data, agent)
        if not _count_rows(folder):
            return []
        (asked,) = unit_vectors(self._embedder, [text])
        with self._appending:
            rows = _mend(folder, like=asked)
        matrix = np.memmap(folder / _VECTORS, np.float32, "r", shape=(rows, len(asked)))
        scores = cosines(matrix, asked)
        return [(orjson.loads(line), float(scores[row])) for row, _, line in _read_lines(folder, best_rows(scores, k))]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        folder = agent_path(self.setup.data, agent)
        rows = range(resume_at(cursor), _count_rows(folder))
        events = ((row, orjson.loads(line)) for row, _, line in _read_lines(folder, rows)) if rows else ()
        return page_of((row, *event) for row, event in events)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        folders = list(self.setup.data.glob("*/")) if agent is None else [agent_path(self.setup.data, agent)]
        components = [
            Component(name=name, kind=kind, where="disk", bytes=sum(file_bytes(folder / file) for folder in folders))
            for file, (name, kind) in _COMPONENTS.items()
        ]
        return SizeReply(components=components, agent=agent)

    def clear(self, agent: str) -> None:
        folder = agent_path(self.setup.data, agent)
        # First, so that a kill in between leaves an empty history and not a broken one.
        (folder / _OFFSETS).unlink(missing_ok=True)
        if folder.exists():
            shutil.rmtree(folder)

    def close(self) -> None:
        self._embedder.close()


def _count_rows(folder: Path) -> int:
    return file_bytes(folder / _OFFSETS) // _OFFSET_BYTES


def _mend(folder: Path, like: Vectors) -> int:
    """Cuts off what a kill left, and gives the number of events. Raises unless each has a vector of this length."""
    rows = _count_rows(folder)
    lines_end = sum(start + len(line) for _, start, line in _read_lines(folder, [rows - 1])) if rows else 0
    was_cut_short = file_bytes(folder / _EVENTS) > lines_end
    surplus = file_bytes(folder / _VECTORS) - rows * like.nbytes
    if rows and surplus and not (surplus > 0 and was_cut_short and _has_unit_vector(folder, rows - 1, like)):
        raise RuntimeError(
            f"{folder} does not hold {rows} vectors of {len(like)} dimensions: the model changed. Clear the agent."
        )
    # The events last, since their surplus is the sign that the vectors may have one.
    for name, length in (_OFFSETS, rows * _OFFSET_BYTES), (_VECTORS, rows * like.nbytes), (_EVENTS, lines_end):
        if file_bytes(folder / name) > length:
            os.truncate(folder / name, length)
    return rows


def _has_unit_vector(folder: Path, row: int, like: Vectors) -> bool:
    """It would not, if the file's vectors had another length."""
    length = np.linalg.norm(np.fromfile(folder / _VECTORS, np.float32, len(like), offset=row * like.nbytes))
    return bool(length == 0 or abs(length - 1) < 1e-4)


def _read_lines(folder: Path, rows: Iterable[int]) -> Iterator[tuple[int, int, bytes]]:
    """Each row, where its line starts, and that line."""
    with (folder / _OFFSETS).open("rb") as offsets, (folder / _EVENTS).open("rb") as events:
        for row in rows:
            offsets.seek(row * _OFFSET_BYTES)
            start = events.seek(int.from_bytes(offsets.read(_OFFSET_BYTES), "little"))
            yield row, start, events.readline()
