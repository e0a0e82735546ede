"""Unit vectors, and exact search among them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memcurve_adapters.embeddings import Embedder

Vectors = NDArray[np.float32]


def unit_vectors(embedder: Embedder, texts: Sequence[str]) -> Vectors:
    vectors = embedder.embed(texts)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors /= np.where(lengths > 0, lengths, 1)
    return vectors


def cosines(matrix: Vectors, asked: Vectors) -> Vectors:
    # Not `@`: BLAS rounds a row according to its position, so equal vectors would not tie.
    scores: Vectors = np.einsum("ij,j->i", matrix, asked)
    return scores


def best_rows(scores: Vectors, k: int) -> list[int]:
    """Highest first, and the earlier of two that tie."""
    if not len(scores):
        return []
    cut = max(len(scores) - k, 0)
    contenders = np.flatnonzero(scores >= np.partition(scores, cut)[cut])
    return [int(row) for row in contenders[np.argsort(-scores[contenders], kind="stable")[:k]]]
