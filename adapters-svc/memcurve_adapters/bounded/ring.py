"""A ring of binary sketches: the signs of the newest events' keys, as many as fit."""

import numpy as np

from memcurve_adapters.bounded.state import HEADER_BYTES, Floats, Ranked, best


class Ring:
    """An event's slot follows from its position, so the counter is all the bookkeeping."""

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
