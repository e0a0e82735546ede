"""One bit for each dimension of a vector. At a 32nd of the bytes, all of them can be compared for every question."""

import sqlite3
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memcurve_adapters.embeddings import Vectors

# A row holds a block of positions, since reading a row for each event would cost more than comparing it.
SCHEMA = "CREATE TABLE IF NOT EXISTS signs (block INTEGER PRIMARY KEY, bits BLOB NOT NULL);"
_BLOCK = 256
_BLOCKS_AT_ONCE = 64
_ABSENT = np.iinfo(np.uint16).max


def keep(database: sqlite3.Connection, positions: Sequence[int], vectors: Vectors) -> None:
    words, (blocks, places) = _words(vectors), np.divmod(positions, _BLOCK)
    for block in np.unique(blocks).tolist():
        bits = _read(database, block, words.shape[1])
        bits[:, places[blocks == block]] = words[blocks == block].T
        database.execute("REPLACE INTO signs VALUES (?, ?)", [block, bits.tobytes()])


def erase(database: sqlite3.Connection, position: int) -> None:
    block, place = divmod(position, _BLOCK)
    bits = _read(database, block, -1)
    bits[:, place] = 0
    database.execute("REPLACE INTO signs VALUES (?, ?)", [block, bits.tobytes()])


def nearest(database: sqlite3.Connection, asked: Vectors, most: int, among: Sequence[int] | None) -> list[int]:
    """The positions whose signs differ least, in no order. Of those that tie, the earlier are taken."""
    (words,) = _words(asked[None])
    (last,) = database.execute("SELECT coalesce(max(block), 0) FROM signs").fetchone()
    distances = np.full((last + 1, _BLOCK), _ABSENT, np.uint16)
    # A store may add a block meanwhile.
    found = database.execute("SELECT block, bits FROM signs WHERE block <= ?", [last])
    while rows := found.fetchmany(_BLOCKS_AT_ONCE):
        blocks, blobs = zip(*rows, strict=True)
        bits = np.frombuffer(b"".join(blobs), np.uint64).reshape(len(rows), len(words), _BLOCK)
        differing = np.bitwise_count(bits ^ words[:, None]).sum(axis=1, dtype=np.uint16)
        distances[list(blocks)] = np.where(bits[:, -1] >> np.uint64(63), differing, _ABSENT)
    positions = np.flatnonzero(distances < _ABSENT) if among is None else np.array(among, np.int64)
    if len(positions) > most:
        apart = distances.ravel()[positions]
        near = np.flatnonzero(apart <= np.partition(apart, most)[most])
        positions = positions[near[np.argsort(apart[near], kind="stable")[:most]]]
    return [int(position) for position in positions]


def _words(vectors: Vectors) -> NDArray[np.uint64]:
    """The very last bit is set in place of a sign, which tells an event from an empty place."""
    signs = np.pad(vectors > 0, [(0, 0), (0, -vectors.shape[1] % 64)])
    signs[:, -1] = True
    return np.packbits(signs, axis=1, bitorder="little").view("<u8")


def _read(database: sqlite3.Connection, block: int, words: int) -> NDArray[np.uint64]:
    """A row for each 64 dimensions, and a column for each place."""
    if held := database.execute("SELECT bits FROM signs WHERE block = ?", [block]).fetchone():
        return np.frombuffer(held[0], np.uint64).reshape(words, _BLOCK).copy()
    return np.zeros((words, _BLOCK), np.uint64)
