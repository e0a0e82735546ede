"""What a bounded state can do, and its serialised form."""

import struct
import zlib
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ranked = list[tuple[int, float]]
"""Positions in the history with their scores, best first."""

_MAGIC = b"MCB1"
_HEADER = struct.Struct("<4sIIQ")  # The magic, checksums of the design and of the rest, and the event counter.
HEADER_BYTES = _HEADER.size


class SnapshotError(Exception):
    """A saved state cannot be restored."""


class State(Protocol):
    """All that ranks one agent's events. It knows them by position alone."""

    count: int

    def write(self, keys: Floats) -> None:
        """Takes in the next events, one key a row: all of them, or none if it raises."""

    def rank(self, key: Floats, k: int) -> Ranked: ...

    def dump(self) -> bytes:
        """All that it holds but the counter."""

    def load(self, dumped: bytes) -> None: ...


def serialise(state: State, design: str) -> bytes:
    """`design` names the settings without which the bytes would mean something else."""
    body = state.dump()
    return _HEADER.pack(_MAGIC, zlib.crc32(design.encode()), _checksum(state.count, body), state.count) + body


def restore(state: State, design: str, saved: bytes) -> None:
    if len(saved) < HEADER_BYTES or not saved.startswith(_MAGIC):
        raise SnapshotError("this is no snapshot")
    _, saved_design, checksum, count = _HEADER.unpack_from(saved)
    body = saved[HEADER_BYTES:]
    if checksum != _checksum(count, body):
        raise SnapshotError("the snapshot is damaged")
    if saved_design != zlib.crc32(design.encode()):
        raise SnapshotError(f"it was saved with other settings than these ({design})")
    state.load(body)
    state.count = count


def best(scores: NDArray[np.int64], k: int) -> NDArray[np.intp]:
    """Where the k highest are: highest first, and the earlier of two that tie."""
    cut = max(len(scores) - k, 0)
    contenders = np.flatnonzero(scores >= np.partition(scores, cut)[cut])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:k]]


def _checksum(count: int, body: bytes) -> int:
    return zlib.crc32(body, zlib.crc32(count.to_bytes(8, "little")))
