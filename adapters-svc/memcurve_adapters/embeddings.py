"""Embeddings from the model gateway, and exact search among their unit vectors."""

import base64
from collections.abc import Sequence
from contextlib import closing

import httpx
import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
# A thousand long texts can keep a small machine busy for minutes, and the lab has its own time limits.
_TIMEOUT = httpx.Timeout(3600, connect=10)


class ModelClient:
    """A connection to the gateway."""

    def __init__(self, models_url: str) -> None:
        self._http = httpx.Client(base_url=models_url, timeout=_TIMEOUT, trust_env=False)

    def close(self) -> None:
        self._http.close()

    def _post(self, route: str, request: object) -> httpx.Response:
        reply = self._http.post(route, json=request)
        if not reply.is_success:
            raise RuntimeError(f"{reply.url} answered {reply.status_code}: {reply.text[:500]}")
        return reply


class Embedder(ModelClient):
    """Embeds with whichever model the plan chose, so the dimension is known only from a reply."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text, in one request."""
        # OpenAI's API refuses an empty string.
        request = {"model": "default", "input": [text or " " for text in texts], "encoding_format": "base64"}
        reply = self._post("embeddings", request)
        rows = sorted(reply.json()["data"], key=lambda row: row["index"])
        if len(rows) != len(texts):
            raise RuntimeError(f"{reply.url} gave {len(rows)} embeddings for {len(texts)} texts")
        vectors = np.stack([_decode(row["embedding"]) for row in rows])
        if not np.isfinite(vectors).all():
            raise RuntimeError(f"{reply.url} gave an embedding that is not finite")
        return vectors


def embedding_dimension(models_url: str) -> int:
    """For a product that must be told it before the first text."""
    with closing(Embedder(models_url)) as embedder:
        return int(embedder.embed(["dimension"]).shape[1])


def _decode(embedding: str | list[float]) -> Vectors:
    if isinstance(embedding, str):
        return np.frombuffer(base64.b64decode(embedding), dtype="<f4")
    return np.array(embedding, dtype=np.float32)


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
