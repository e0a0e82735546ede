"""A pseudo-random vector of signs for each number. It is computed when needed, and so takes no storage."""

import numpy as np
from numpy.typing import NDArray

from memcurve_adapters.bounded.state import Floats, best

_BLOCK = 8192
_SIGNS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.int64) * 2 - 1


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
