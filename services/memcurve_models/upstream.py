"""A model on an OpenAI-compatible server."""

import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx
import numpy as np
from pydantic import BaseModel, NonNegativeInt, ValidationError

from memcurve_models.control import Description
from memcurve_models.embedder import Embedding, EmbeddingFailed, Vectors, batches, identity_of
from memcurve_models.settings import ModelUnavailable

# Text Embeddings Inference takes 32 texts by default; OpenAI takes 300,000 tokens, and a token is at least a byte.
_BATCH_TEXTS = 32
_BATCH_BYTES = 250_000
_ATTEMPTS = 6
_FIRST_WAIT_S = 0.5


class _Item(BaseModel):
    index: int
    embedding: list[float]


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None


class _Reply(BaseModel):
    data: list[_Item]
    usage: _Usage | None = None


class UpstreamEmbedder:
    def __init__(self, url: str, name: str, key: str | None) -> None:
        self._url = f"{url}/embeddings"
        self._name = name
        self._key = key
        self._http = httpx.Client(headers={"Authorization": f"Bearer {self._key}"} if self._key else None)
        try:
            # The read may wait for a server that loads its model on first use.
            (trial,) = self._embed_batch(["memcurve"], read_s=60, patience_s=2)
        except EmbeddingFailed as error:
            raise ModelUnavailable(f"{error}; check url, name and key_env under models.embedder.") from error
        dimensions = len(trial.vector)
        self.description = Description(
            name=name,
            identity=identity_of(url, name, dimensions),
            dimensions=dimensions,
            token_limit=None,
            device="remote",
        )

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        embeddings = []
        for batch in batches([len(text.encode()) for text in texts], max_size=_BATCH_BYTES, max_count=_BATCH_TEXTS):
            embeddings += self._embed_batch(texts[batch], read_s=300, patience_s=120)
        if any(len(embedding.vector) != self.description.dimensions for embedding in embeddings):
            raise EmbeddingFailed(f"{self._url} no longer gives vectors of {self.description.dimensions} dimensions")
        return embeddings

    def _embed_batch(self, texts: Sequence[str], *, read_s: float, patience_s: float) -> list[Embedding]:
        texts = [text or " " for text in texts]  # OpenAI refuses the empty string.
        reply = self._post(texts, read_s, patience_s)
        vectors, tokens = self._parse(reply, len(texts))
        # A server tells only a batch's cost. It is shared out by length, and whole tokens still add up to the total.
        edges = np.cumsum([0, *map(len, texts)]) / sum(map(len, texts))
        seconds = (np.diff(edges) * reply.elapsed.total_seconds()).tolist()
        shares = np.diff(np.rint(edges * tokens).astype(int)).tolist() if tokens else [None] * len(texts)
        return [Embedding(vectors[i], shares[i], None, seconds[i]) for i in range(len(texts))]

    def _post(self, texts: Sequence[str], read_s: float, patience_s: float) -> httpx.Response:
        """The first good reply, with at most `patience_s` of waiting between attempts."""
        body = {"model": self._name, "input": texts, "encoding_format": "float"}
        attempt = 0
        while True:
            attempt += 1
            wait_s = _FIRST_WAIT_S * 2 ** (attempt - 1)
            try:
                reply = self._http.post(self._url, json=body, timeout=httpx.Timeout(read_s, connect=5))
            except httpx.RequestError as error:
                failure = EmbeddingFailed(f"{self._url} did not answer ({self._without_key(str(error))})")
                if isinstance(error, httpx.TimeoutException):
                    patience_s -= read_s
            else:
                if reply.is_success:
                    return reply
                failure = self._refusal(reply)
                if reply.status_code != 429 and not reply.is_server_error:
                    raise failure
                wait_s = retry_after(reply, otherwise=wait_s)
            patience_s -= wait_s
            if attempt == _ATTEMPTS or patience_s < 0:
                raise failure
            time.sleep(wait_s)

    def _refusal(self, reply: httpx.Response) -> EmbeddingFailed:
        status = reply.status_code
        if status in (401, 403):
            reason = "the key is wrong or missing"  # The server's own words tend to quote part of the key.
        elif reply.is_redirect:
            reason = "a redirect, which is not followed"
        else:
            reason = reply.text
            with suppress(ValueError, LookupError, TypeError):
                reason = str(reply.json()["error"]["message"])
            reason = " ".join(self._without_key(reason).split())[:300]
        return EmbeddingFailed(f"{self._url} answered {status} ({reason})", 400 if status in (400, 413, 422) else 502)

    def _parse(self, reply: httpx.Response, expected: int) -> tuple[Vectors, int | None]:
        try:
            parsed = _Reply.model_validate_json(reply.content)
        except ValidationError:
            # Not chained: its message quotes the reply.
            raise EmbeddingFailed(f"{self._url} did not answer in OpenAI's format for embeddings") from None
        items = sorted(parsed.data, key=lambda item: item.index)
        sizes = {len(item.embedding) for item in items}
        if [item.index for item in items] != list(range(expected)) or len(sizes) != 1 or 0 in sizes:
            raise EmbeddingFailed(f"{self._url} did not give one vector, all of one size, for each text")
        vectors = np.array([item.embedding for item in items], np.float32)
        if not np.isfinite(vectors).all():
            raise EmbeddingFailed(f"{self._url} gave a vector that is not finite")
        usage = parsed.usage or _Usage()
        return vectors, usage.prompt_tokens or usage.total_tokens

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def retry_after(reply: httpx.Response, *, otherwise: float) -> float:
    header = reply.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return otherwise
