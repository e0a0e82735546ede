"""Fast weights: one matrix that learns, by the delta rule, to map each event's key to the code of its position.

Weights, keys and corrections are whole numbers, and float64 multiplies and adds those without error. So the result
is the same to the bit for any batches, chunks, library and device, and 16 bits a weight is all that is ever held.
"""

import math
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memcurve_adapters.bounded.state import HEADER_BYTES, Floats, Ranked, codes, decode
from memcurve_adapters.installing import MissingError

Array = Any
"""A NumPy array or a torch tensor."""

CHUNK = 64

_WEIGHT_BYTES = 2
_LARGEST_WEIGHT = 2**15 - 1
_KEY_NORM = 64
_WEIGHT_SPREAD = 2400
"""The weights' standard deviation in a full matrix: far above the rounding, and far below the largest weight."""


@dataclass(frozen=True)
class Arrays:
    """NumPy or torch, and the device that holds its arrays. The code here uses only what the two spell alike."""

    library: ModuleType = np
    device: str = "cpu"

    def convert(self, values: Array, dtype: str) -> Array:
        """A copy on the device, from either library's array."""
        return self.library.asarray(values, dtype=getattr(self.library, dtype), device=self.device, copy=True)

    def to_numpy(self, values: Array) -> NDArray[Any]:
        return np.asarray(self.library.asarray(values, device="cpu"))


def open_arrays(library: str, device: str) -> Arrays:
    """Raises MissingError, with what to install."""
    if library == "numpy":
        if device != "cpu":
            raise MissingError(f"NumPy cannot use the device {device}. Set the parameter library to torch.")
        return Arrays()
    try:
        import torch
    except ImportError as error:
        remedy = "Install it with pip install 'memcurve[torch]', or set library to numpy and device to cpu"
        raise MissingError(f"torch cannot be imported ({error}). {remedy}.") from None
    if device == "cuda" and not torch.cuda.is_available():
        remedy = "Install an NVIDIA driver and a CUDA build of torch, or set the parameter device to cpu"
        raise MissingError(f"torch {torch.__version__} finds no CUDA device. {remedy}.")
    return Arrays(torch, device)


def matrix_shape(state_bytes: int) -> tuple[int, int]:
    """The lengths of a key and of a code: nearly square, and as large as fits."""
    weights = (state_bytes - HEADER_BYTES) // _WEIGHT_BYTES
    key_length = math.isqrt(weights) // 8 * 8
    return key_length, weights // key_length


class WeightMatrix:
    """For each event, M += rate * k (code - k M) / |k|^2, with the factor of k rounded."""

    def __init__(self, state_bytes: int, rate: float, arrays: Arrays, chunk: int = CHUNK) -> None:
        self.count = 0
        self._shape = matrix_shape(state_bytes)
        self._rate, self._arrays, self._chunk = rate, arrays, chunk
        # With unit keys and codes of +1 and -1, the weights' variance settles at rate / (2 - rate).
        self._code_size = round(_KEY_NORM * _WEIGHT_SPREAD / math.sqrt(rate / (2 - rate)))
        self._weights = arrays.convert(np.zeros(self._shape, np.int16), "int16")

    def write(self, keys: Floats) -> None:
        keys, convert = _rounded(keys), self._arrays.convert
        targets = codes(self.count, self.count + len(keys), self._shape[1]) * self._code_size
        gains = self._rate / np.maximum((keys * keys).sum(axis=1), 1) * keys.any(axis=1)
        weights, *events = (convert(values, "float64") for values in (self._weights, keys, targets, gains))
        for start in range(0, len(keys), self._chunk):
            self._write_chunk(weights, *(values[start : start + self._chunk] for values in events))
        self._weights = convert(weights, "int16")
        self.count += len(keys)

    def rank(self, key: Floats, k: int) -> Ranked:
        arrays = self._arrays
        reading = arrays.convert(_rounded(key), "float64") @ arrays.convert(self._weights, "float64")
        positions, products = decode(arrays.to_numpy(reading).astype(np.int64), self.count, k)
        # The share of the position's code that the reading holds.
        scores = products / (self._code_size * self._shape[1])
        return list(zip(positions.tolist(), scores.tolist(), strict=True))

    def dump(self) -> bytes:
        return self._arrays.to_numpy(self._weights).astype("<i2").tobytes()

    def load(self, dumped: bytes) -> None:
        self._weights = self._arrays.convert(
            np.frombuffer(dumped, "<i2").astype(np.int16).reshape(self._shape), "int16"
        )

    def _write_chunk(self, weights: Array, keys: Array, targets: Array, gains: Array) -> None:
        """Reads and updates the matrix once for the whole chunk."""
        corrections, overlaps = targets - keys @ weights, keys @ keys.T
        for row in range(len(keys)):
            # What the chunk's earlier events would have added to this key's reading.
            error = corrections[row] - overlaps[row, :row] @ corrections[:row]
            corrections[row] = (error * gains[row]).round()
        if len(keys) == 1:
            weights += keys.T * corrections
            self._arrays.library.clip(weights, -_LARGEST_WEIGHT, _LARGEST_WEIGHT, out=weights)
        elif _largest(weights) + float(abs(keys).sum(0).max()) * _largest(corrections) <= _LARGEST_WEIGHT:
            weights += keys.T @ corrections
        else:
            # A weight might be clipped on the way, which the later corrections would not have seen.
            for half in slice(len(keys) // 2), slice(len(keys) // 2, None):
                self._write_chunk(weights, keys[half], targets[half], gains[half])


def _rounded(keys: Floats) -> Floats:
    norms = np.linalg.norm(keys, axis=-1, keepdims=True)
    rounded: Floats = np.rint(keys * _KEY_NORM / np.where(norms > 0, norms, 1))
    return rounded


def _largest(values: Array) -> float:
    return max(float(values.max()), -float(values.min()))
