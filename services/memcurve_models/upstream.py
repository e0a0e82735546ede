"""A model on an OpenAI-compatible server, whose limits are found by what it refuses."""

import base64
import hashlib
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import httpx
import numpy as np
from pydantic import BaseModel, BeforeValidator, ValidationError

from memcurve_models.control import Description, Probe
from memcurve_models.embedder import Embedding, EmbeddingFailed, Vectors, batches, identity_of
from memcurve_models.retrying import Passing, retried
from memcurve_models.settings import ModelUnavailable

# Text Embeddings Inference takes 32 texts by default; OpenAI takes 300,000 tokens, and a token is at least a byte.
_BATCH_TEXTS = 32
_BATCH_BYTES = 250_000
_ATTEMPTS = 6
_REFUSALS = (400, 413, 422)
# llama.cpp refuses a long text with a 500, and OpenAI a request beyond a minute's allowance with a 429.
_TOO_LARGE = {
    500: re.compile("too (large|long|big)|context (length|size)|batch size", re.IGNORECASE),
    429: re.compile("request too large", re.IGNORECASE),
}
# A text is cut after a word, or within a long run of a script without spaces.
_PIECE = re.compile(r"\S{1,12}|\s{12}")
# Bundles hold the sketches of these texts, so a change to either makes every server's model a new one.
PROBE_TEXTS = (
    "On 3 May, Ingrid moved the spare key to locker 4172.",
    "why did the deploy fail? see retry_count in config.yaml",
    "A reunião passou para sexta-feira. 会议改到了星期五。",
)
_SKETCH_SIZE = 64
# A share of the vectors' length, equal to a cosine of 0.9975. Rounding and batching on a GPU move them far less.
_TOLERANCE = 0.07


def _decoded(embedding: object) -> object:
    return np.frombuffer(base64.b64decode(embedding), "<f4").tolist() if isinstance(embedding, str) else embedding


class _Item(BaseModel):
    index: int | None = None
    embedding: Annotated[list[float], BeforeValidator(_decoded)]


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    total_tokens: int | None = None


class _Embeddings(BaseModel):
    data: list[_Item]
    usage: _Usage | None = None


class _Refused(EmbeddingFailed):
    """The server works, but does not take this request. It may take a smaller one."""


class _Broke(EmbeddingFailed):
    """A 500 that gives no cause: an outage, or a server that does not check a request's size."""


class UpstreamEmbedder:
    def __init__(self, url: str, name: str, key: str | None, cache: Path) -> None:
        self._url = f"{url}/embeddings"
        self._base_url, self._name, self._key = url, name, key
        self._http = httpx.Client(headers={"Authorization": f"Bearer {self._key}"} if self._key else None)
        self._fields = {"model": name, "encoding_format": "float"}
        # The texts and bytes of refused batches. They only save requests: no vector depends on them.
        self._too_large: list[tuple[int, int]] = []
        self._breaks_on_size = False
        # The first read may wait for a server that loads its model on first use.
        self._read_s, self._patience_s = 60.0, 2.0
        try:
            self._probe, dimensions = self._first_probe()
        except EmbeddingFailed as error:
            raise ModelUnavailable(f"{error}; check url, name and key_env under models.embedder.") from error
        self._read_s, self._patience_s = 300.0, 120.0
        self.description = Description(
            name=name,
            identity=identify(self._probe, cache),
            dimensions=dimensions,
            token_limit=None,
            device="remote",
            probe=self._probe,
        )

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        texts = [text or " " for text in texts]  # OpenAI refuses the empty string.
        embeddings = []
        for batch in batches([len(text.encode()) for text in texts], max_size=_BATCH_BYTES, max_count=_BATCH_TEXTS):
            embeddings += self._embed_batch(texts[batch])
        if any(len(embedding.vector) != self.description.dimensions for embedding in embeddings):
            raise EmbeddingFailed(f"{self._url} no longer gives vectors of {self.description.dimensions} dimensions")
        return embeddings

    def has_changed(self) -> bool:
        """Whether another model now answers under the name."""
        return not same_model(self._probe, self._take_probe()[0])

    def _first_probe(self) -> tuple[Probe, int]:
        try:
            return self._take_probe()
        except _Refused:
            # Some servers require the field, and others refuse it.
            del self._fields["encoding_format"]
            return self._take_probe()

    def _take_probe(self) -> tuple[Probe, int]:
        embeddings = self._embed_batch(PROBE_TEXTS)
        dimensions = len(embeddings[0].vector)
        return probe_of(identity_of(self._base_url, self._name, dimensions), embeddings), dimensions

    def _embed_batch(self, texts: Sequence[str]) -> list[Embedding]:
        """Halves a batch that is refused, and cuts a text that is refused alone."""
        count, size = len(texts), sum(len(text.encode()) for text in texts)
        known = any(count >= texts_then and size >= bytes_then for texts_then, bytes_then in self._too_large)
        if not known:
            try:
                return self._request(texts)
            except _Refused as refusal:
                if count == 1:
                    return [self._cut(texts[0], refusal)]
        embeddings = self._embed_batch(texts[: count // 2]) + self._embed_batch(texts[count // 2 :])
        if not known and not any(embedding.cut for embedding in embeddings):
            self._too_large.append((count, size))
        return embeddings

    def _cut(self, text: str, refusal: _Refused) -> Embedding:
        """The longest start that the server takes, found by bisection on this text alone."""
        ends = [0, *(piece.end() for piece in _PIECE.finditer(text) if piece.end() < len(text)), len(text)]
        fits, too_long, longest = 0, len(ends) - 1, None
        while too_long - fits > 1:
            middle = (fits + too_long) // 2
            if found := self._if_taken(text[: ends[middle]]):
                fits, longest = middle, found
            else:
                too_long = middle
        # If some words are at fault and not the length, as with a filter, a shorter part with them fails too.
        if longest is None or not self._if_taken(text[ends[(fits + 1) // 2] : ends[too_long]]):
            raise refusal
        return longest._replace(cut=True)

    def _if_taken(self, text: str) -> Embedding | None:
        with suppress(_Refused):
            return self._request([text])[0]
        return None

    def _request(self, texts: Sequence[str]) -> list[Embedding]:
        try:
            reply = self._post(texts, quick=self._breaks_on_size)
        except _Broke:
            # It is the request's fault only if the server takes a word, and then fails on the request again.
            self._post(["word"])
            try:
                reply = self._post(texts, quick=True)
            except _Broke as error:
                self._breaks_on_size = True
                raise _Refused(str(error)) from error
        vectors, tokens = self._parse(reply, len(texts))
        # A server tells only a batch's cost. It is shared out by length, and whole tokens still add up to the total.
        edges = np.cumsum([0, *map(len, texts)]) / sum(map(len, texts))
        seconds = (np.diff(edges) * reply.elapsed.total_seconds()).tolist()
        shares = np.diff(np.rint(edges * tokens).astype(int)).tolist() if tokens > 0 else [None] * len(texts)
        return [Embedding(vectors[i], shares[i], None, seconds[i]) for i in range(len(texts))]

    def _post(self, texts: Sequence[str], *, quick: bool = False) -> httpx.Response:
        """The first good reply. If `quick`, a 500 is not tried again."""
        body = self._fields | {"input": texts}

        def send() -> httpx.Response:
            try:
                reply = self._http.post(self._url, json=body, timeout=httpx.Timeout(self._read_s, connect=5))
            except httpx.RequestError as error:
                said = self._without_key(str(error))
                raise Passing(EmbeddingFailed(f"{self._url} did not answer ({said})")) from None
            if reply.is_success:
                return reply
            failure = self._failure(reply)
            if isinstance(failure, _Refused) or (quick and isinstance(failure, _Broke)):
                raise failure
            raise Passing(failure, reply) if reply.status_code == 429 or reply.is_server_error else failure

        return retried(send, attempts=_ATTEMPTS, patience_s=self._patience_s)

    def _failure(self, reply: httpx.Response) -> EmbeddingFailed:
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
        message = f"{self._url} answered {status} ({reason})"
        if status in _REFUSALS:
            return _Refused(message, 400)
        if status in _TOO_LARGE and _TOO_LARGE[status].search(reason):
            return _Refused(message)
        return _Broke(message) if status == 500 else EmbeddingFailed(message)

    def _parse(self, reply: httpx.Response, expected: int) -> tuple[Vectors, int]:
        try:
            parsed = _Embeddings.model_validate_json(reply.content)
        except ValidationError:
            # Not chained: its message quotes the reply.
            raise EmbeddingFailed(f"{self._url} did not answer in OpenAI's format for embeddings") from None
        # Gemini leaves out an index of 0. Where no item has another, they are in the order of the texts.
        items = sorted(parsed.data, key=lambda item: item.index or 0)
        indexes, sizes = [item.index or 0 for item in items], {len(item.embedding) for item in items}
        if indexes not in (list(range(expected)), [0] * expected) or len(sizes) != 1 or 0 in sizes:
            # A server may answer only as many texts as it takes at once.
            kind = _Refused if 0 < len(items) < expected else EmbeddingFailed
            raise kind(f"{self._url} did not give one vector, all of one size, for each text")
        vectors = np.array([item.embedding for item in items], np.float32)
        if not np.isfinite(vectors).all():
            raise EmbeddingFailed(f"{self._url} gave a vector that is not finite")
        usage = parsed.usage or _Usage()
        return vectors, usage.prompt_tokens or usage.total_tokens or 0

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def probe_of(address: str, embeddings: Sequence[Embedding]) -> Probe:
    """Projects the vectors of the probe texts at random, which keeps distances in a few numbers."""
    joined = np.concatenate([embedding.vector for embedding in embeddings]).astype(float)
    # Unlike numpy's generators, a hash is the same in every release.
    bits = np.unpackbits(np.frombuffer(hashlib.shake_256(b"sketch").digest(_SKETCH_SIZE * len(joined) // 8), np.uint8))
    projected = (bits.reshape(_SKETCH_SIZE, -1) * 2.0 - 1) @ joined
    sketch = [float(f"{number:.5g}") for number in projected]
    return Probe(address=address, sketch=sketch, radius=float(f"{_TOLERANCE * math.hypot(*sketch):.5g}"))


def same_model(one: Probe, other: Probe) -> bool:
    return one.address == other.address and math.dist(one.sketch, other.sketch) <= one.radius


def identify(probe: Probe, folder: Path) -> str:
    """The identity under which the folder knows this model, or a new one that it then knows."""
    for file in sorted(folder.glob("*.probe.json")):
        # Another gateway may be writing it. At worst the model then has two caches.
        with suppress(ValidationError):
            if same_model(Probe.model_validate_json(file.read_bytes()), probe):
                return file.name.removesuffix(".probe.json")
    identity = identity_of(probe.model_dump_json())
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{identity}.probe.json").write_text(probe.model_dump_json())
    return identity
