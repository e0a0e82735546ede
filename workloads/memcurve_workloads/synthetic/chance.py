"""Randomness that is a pure function of a key, since `random` and `hash` may differ between Python versions."""

import struct
from hashlib import shake_128
from math import gcd

DRAW_RANGE = 2**32


def draws(key: str, count: int) -> tuple[int, ...]:
    """`count` independent integers below DRAW_RANGE."""
    return struct.unpack(f"<{count}I", shake_128(key.encode()).digest(4 * count))


class Scatter:
    """A permutation of range(size) that needs no table, and spreads any run of inputs over the whole range."""

    def __init__(self, key: str, size: int) -> None:
        self._size = size
        self._offset = draws(key, 1)[0]
        # A stride near the golden section leaves the most even gaps. It permutes if it is coprime with the size.
        self._stride = size * 618_033_989 // 10**9
        while gcd(self._stride, size) != 1:
            self._stride += 1

    def at(self, number: int) -> int:
        return (self._offset + self._stride * number) % self._size

    def run(self, start: int, count: int) -> list[int]:
        """The images of `count` consecutive inputs."""
        first, stride, size = self.at(start), self._stride, self._size
        return [(first + stride * step) % size for step in range(count)]
