"""Opaque names for events, agents and sessions, so that a system can read neither gold nor order from them."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import numpy as np

_POSITION_BITS = 40
_ROUNDS = 4
_MASK = 2**64 - 1
_WORTH_AN_ARRAY = 16
_FACTOR = 0x9E3779B97F4A7C15
_INVERSE: int = pow(_FACTOR, -1, 2**64)
EVENT_ID = re.compile("e[0-9a-f]{16}")


class IdMapping:
    """Keyed by the seed, so that every system of a run, and every rerun, sees the same names."""

    def __init__(self, seed: int) -> None:
        self._key = blake2b(f"memcurve ids {seed}".encode(), digest_size=8 * _ROUNDS).digest()
        self._keys: list[int] = np.frombuffer(self._key, dtype="<u8").tolist()

    def event_ids(self, history: int, positions: Sequence[int]) -> list[str]:
        """A permutation of (history, position): ids never collide, and no table of them is kept."""
        if len(positions) < _WORTH_AN_ARRAY:
            return [f"e{self._mixed(int(position | history << _POSITION_BITS)):016x}" for position in positions]
        block = np.asarray(positions, dtype=np.uint64) | np.uint64(history << _POSITION_BITS)
        digits = self._mixed(block).astype(">u8").tobytes().hex()
        return ["e" + digits[start : start + 16] for start in range(0, len(digits), 16)]

    def _mixed(self, block: Any) -> Any:
        """Of a number, or of each in an array."""
        for round_key in self._keys:
            # Each step is invertible on 64 bits, the product because its factor is odd.
            block = (block ^ round_key) * _FACTOR & _MASK
            block ^= block >> 32
        return block

    def locate(self, event_id: str) -> tuple[int, int] | None:
        """The history and position that an id would stand for, or None if it is not of the lab's form."""
        if not EVENT_ID.fullmatch(event_id):
            return None
        block = int(event_id[1:], 16)
        for round_key in reversed(self._keys):
            block = (block ^ block >> 32) * _INVERSE % 2**64 ^ round_key
        return divmod(block, 1 << _POSITION_BITS)

    def agent(self, history: int, salt: str) -> str:
        return "a" + self._digest(f"agent {history} {salt}")

    def scratch_agent(self, salt: str) -> str:
        return "a" + self._digest(f"scratch {salt}")

    def session(self, history: int, label: str) -> str:
        return "s" + self._digest(f"session {history} {label}")

    def _digest(self, text: str) -> str:
        return blake2b(text.encode(), key=self._key, digest_size=8).hexdigest()
