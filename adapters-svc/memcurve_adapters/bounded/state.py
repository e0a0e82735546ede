"""What a bounded state can do, its serialised form, codes that are computed and never held, and the ring."""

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

_BLOCK = 8192
_SIGNS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.int64) * 2 - 1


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


def codes(start: int, stop: int, length: int) -> Floats:
    """A row of +1 and -1 for each number from `start` to before `stop`."""
    return np.unpackbits(_packed(start, stop, length), axis=1, count=length) * 2.0 - 1.0


def decode(reading: NDArray[np.int64], count: int, k: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The k numbers below `count` whose codes have the highest product with the reading, and those products."""
    # What each value of each byte of a code adds to the product, so that codes are never unpacked.
    tables = np.pad(reading, (0, -len(reading) % 8)).reshape(-1, 8) @ _SIGNS_OF_BYTE.T
    numbers = products = np.empty(0, np.int64)
    for start in range(0, count, _BLOCK):
        stop = min(start + _BLOCK, count)
        packed, block = _packed(start, stop, len(reading)), np.zeros(stop - start, np.int64)
        for byte, table in enumerate(tables):
            block += table.take(packed[:, byte])
        numbers, products = np.concatenate([numbers, np.arange(start, stop)]), np.concatenate([products, block])
        kept = best(products, k)
        numbers, products = numbers[kept], products[kept]
    return numbers, products


def _packed(start: int, stop: int, length: int) -> NDArray[np.uint8]:
    """Consecutive outputs of SplitMix64, which can be entered at any point."""
    words = -(-length // 64)
    mixed = np.arange(start * words + 1, stop * words + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed.astype("<u8", copy=False).view(np.uint8).reshape(stop - start, words * 8)


class Ring:
    """The signs of the newest events' keys, as many as fit. A slot follows from a position, so the counter suffices."""

    def __init__(self, state_bytes: int, bits: int) -> None:
        self.count = 0
        self._bits = bits
        self._sketches = np.zeros(((state_bytes - HEADER_BYTES) // (bits // 8), bits // 8), np.uint8)

    def write(self, keys: Floats) -> None:
        kept, end = keys[-len(self._sketches) :], self.count + len(keys)
        self._sketches[np.arange(end - len(kept), end) % len(self._sketches)] = np.packbits(kept > 0, axis=1)
        self.count = end

    def rank(self, key: Floats, k: int) -> Ranked:
        positions = np.arange(max(self.count - len(self._sketches), 0), self.count)
        sketches = self._sketches.take(positions % len(self._sketches), axis=0)
        agreeing = self._bits - np.bitwise_count(sketches ^ np.packbits(key > 0)).sum(axis=1, dtype=np.int64)
        return [(int(positions[row]), int(agreeing[row]) / self._bits) for row in best(agreeing, k)]

    def dump(self) -> bytes:
        return self._sketches.tobytes()

    def load(self, dumped: bytes) -> None:
        self._sketches[:] = np.frombuffer(dumped, np.uint8).reshape(self._sketches.shape)
