"""One agent's files: the payload store, and the saved state. None stays open between calls."""

import json
import os
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from memcurve_adapters.bounded.state import SnapshotError
from memcurve_adapters.storage import event_row, file_bytes
from memcurve_contract.wire import Event

EVENTS, OFFSETS, SNAPSHOT = "events.jsonl", "offsets.u64", "snapshot.bin"
_UNFINISHED = "snapshot.new"
_OFFSET_BYTES = 8


def append_events(folder: Path, events: Sequence[Event]) -> None:
    """Adds a line for each, and the offset at which it ends."""
    lines = [f"{json.dumps(event_row(e), ensure_ascii=False, separators=(',', ':'))}\n".encode() for e in events]
    folder.mkdir(exist_ok=True)
    with (folder / EVENTS).open("ab") as payload, (folder / OFFSETS).open("ab") as offsets:
        start = payload.tell()
        payload.write(b"".join(lines))
        offsets.write(b"".join((start + end).to_bytes(_OFFSET_BYTES, "little") for end in accumulate(map(len, lines))))


def read_events(folder: Path, positions: Sequence[int]) -> list[tuple[str, str]]:
    """The id and text at each position."""
    found = []
    with (folder / EVENTS).open("rb") as payload, (folder / OFFSETS).open("rb") as offsets:
        for position in positions:
            payload.seek(_length_of_first(position, offsets))
            event_id, text, *_ = json.loads(payload.readline())
            found.append((event_id, text))
    return found


def keep_first(folder: Path, count: int) -> None:
    """Drops the events that the state never took in, which would shift all later positions."""
    if not count:
        remove(folder)
        return
    if file_bytes(folder / OFFSETS) >= count * _OFFSET_BYTES:
        with (folder / OFFSETS).open("rb") as offsets:
            length = _length_of_first(count, offsets)
        if file_bytes(folder / EVENTS) >= length:
            os.truncate(folder / OFFSETS, count * _OFFSET_BYTES)
            os.truncate(folder / EVENTS, length)
            return
    raise SnapshotError(f"the payload store beside it lacks some of its {count} events")


def save_snapshot(folder: Path, serialised: bytes) -> None:
    """Replaces the last one whole, once the events that it refers to are on the disk."""
    (folder / _UNFINISHED).write_bytes(serialised)
    for name in (EVENTS, OFFSETS, _UNFINISHED):
        with (folder / name).open("ab") as file:
            os.fsync(file.fileno())
    (folder / _UNFINISHED).replace(folder / SNAPSHOT)


def read_snapshot(folder: Path) -> bytes | None:
    (folder / _UNFINISHED).unlink(missing_ok=True)
    return (folder / SNAPSHOT).read_bytes() if (folder / SNAPSHOT).exists() else None


def remove(folder: Path) -> None:
    # The snapshot first: without it, whatever a kill leaves is dropped at the next start.
    for name in (SNAPSHOT, _UNFINISHED, EVENTS, OFFSETS):
        (folder / name).unlink(missing_ok=True)
    if folder.exists() and not any(folder.iterdir()):
        folder.rmdir()


def _length_of_first(count: int, offsets: BinaryIO) -> int:
    if not count:
        return 0
    offsets.seek((count - 1) * _OFFSET_BYTES)
    return int.from_bytes(offsets.read(_OFFSET_BYTES), "little")
