"""Texts as keys: vectors of whole numbers, whose sums are exact in any order. Nothing here is fitted to data."""

import re
import unicodedata
from collections.abc import Sequence
from hashlib import shake_128

import numpy as np

from memcurve_adapters.bounded.codes import codes
from memcurve_adapters.bounded.state import Floats
from memcurve_adapters.embeddings import Embedder

_WORD = re.compile(r"\w+")
_HEAVIEST_WORD = 8
_EMBEDDING_STEPS = 2**15


def hashed_keys(texts: Sequence[str], length: int) -> Floats:
    """The sum of a vector of signs for each distinct word. `length` is a multiple of 8."""
    keys = np.zeros((len(texts), length))
    for key, text in zip(keys, texts, strict=True):
        words = set(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))
        # Common words are short, so length stands in for rarity, which would take a table or a count per word.
        weights = np.array([min(len(word), _HEAVIEST_WORD) for word in words], np.float64)
        digests = b"".join([shake_128(word.encode()).digest(length // 8) for word in words])
        bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(len(words), length)
        key[:] = 2 * (weights @ bits) - weights.sum()
    return keys


def embedded_keys(embedder: Embedder, texts: Sequence[str], length: int) -> Floats:
    """Embeddings of any dimension, under a random projection that is computed anew and so is not held."""
    vectors = embedder.embed(texts).astype(np.float64)
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    whole: Floats = np.rint(vectors / np.where(largest > 0, largest, 1) * _EMBEDDING_STEPS)
    return whole @ codes(0, whole.shape[1], length)
