"""The controller's side of the gateway: what the model is, and what each cell used of it in each phase."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from memcurve_models.chat.wire import ChatControl
from memcurve_models.settings import EmbedderSettings, ModelUnavailable, Precision, RerankerSettings

_WARM_BATCH = 1000


class GatewayError(Exception):
    """The gateway could not be reached, or refused a call."""


class Probe(BaseModel):
    """What a server's model made of a few fixed texts."""

    address: str
    """A hash of the URL, the model's name and its dimensions."""
    sketch: list[float]
    radius: float
    """How far another sketch of the same model may lie from this one."""


class Description(BaseModel):
    """The model that answers every system."""

    name: str
    identity: str
    """A hash of all that defines the vectors. It is the same on every device and at every precision."""
    dimensions: int
    token_limit: int | None
    """Where a text is cut, special tokens included; None for a server, which does not tell."""
    device: str
    """The GPU's name, `cpu`, or `remote` for a server."""
    reason: str = ""
    """Why a local model is not on a GPU."""
    precision: Precision | None = None
    """None for a server, which does not tell."""
    why_fp32: str = ""
    """Why half precision is not used, unless the plan asked for fp32."""
    probe: Probe | None = None
    """None for a local model, whose files say which it is."""


class Usage(BaseModel):
    """What one cell asked of the model in one phase."""

    calls: int
    texts: int
    cache_misses: int
    """The texts that the model had to embed: all of them, in a phase without the cache."""
    tokens: int | None
    """The tokens that the model read, after cutting; None if a server did not tell."""
    cut_texts: int | None
    """The texts longer than the token limit. None for a server that refused none, as it may cut them unseen."""
    model_s: float
    """The model's time for these texts, whether spent now or when they entered the cache."""
    failed: int = 0
    """Calls lost to an outage of the model."""
    doubt: str = ""
    """Why the phase's vectors may not be those of the run's model, if they may not."""
    reranking: "Usage | None" = None
    """The same of the reranker, if it was called. Its texts are pairs of a query and a document."""


class GatewayControl:
    """A client of the gateway's control routes."""

    def __init__(self, url: str, token: str) -> None:
        self._url = url.rstrip("/")
        self._http = httpx.Client(
            base_url=self._url,
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            # Warming long texts on a small machine takes minutes.
            timeout=httpx.Timeout(3600, connect=10),
            trust_env=False,
        )
        self.chat = ChatControl(self._call)

    def select(self, settings: EmbedderSettings, key: str | None) -> None:
        """Names the model for what follows, without loading it. `key` is the value of `settings.key_env`."""
        self._call("PUT", "/control/model", {"settings": settings.model_dump(mode="json"), "key": key})

    def ram_bytes(self) -> int | None:
        """The gateway's anonymous plus shared memory; None where its kernel does not tell."""
        ram: int | None = json.loads(self._call("GET", "/control/ram"))["bytes"]
        return ram

    def describe(self) -> Description:
        """Loads the model if need be. Raises ModelUnavailable, now and until the next `select`, if it cannot."""
        return Description.model_validate_json(self._call("GET", "/control/model"))

    def select_reranker(self, settings: RerankerSettings) -> None:
        """Names it until the next `select`, without loading it."""
        self._call("PUT", "/control/reranker", settings.model_dump(mode="json"))

    def describe_reranker(self, *, load: bool) -> Description | None:
        """None unless it is loaded. Raises ModelUnavailable."""
        found = json.loads(self._call("GET", f"/control/reranker?load={load}"))
        return Description.model_validate(found) if found else None

    def rerank(self, cell: str, query: str, texts: Sequence[str]) -> list[tuple[int, float]]:
        """On the cell's account: the texts' places and scores, best first."""
        reply = self._call("POST", f"{_cell_path(cell)}/v1/rerank", {"query": query, "documents": list(texts)})
        return [(one["index"], one["relevance_score"]) for one in json.loads(reply)["results"]]

    def cell_url(self, cell: str) -> str:
        """The OpenAI base URL for the cell's system. A cell's name holds no slash."""
        return f"{self._url}{_cell_path(cell)}/v1"

    def begin_phase(self, cell: str, phase: str, *, cached: bool) -> None:
        """Starts the cell's meter at zero. Unless `cached`, the cache is neither read nor written."""
        self._call("POST", f"/control{_cell_path(cell)}/begin", {"phase": phase, "cached": cached})

    def end_phase(self, cell: str) -> Usage:
        """Reads the cell's meter. Until the next phase, its calls bypass the cache and are not metered."""
        return Usage.model_validate_json(self._call("POST", f"/control{_cell_path(cell)}/end"))

    def warm(self, cell: str, texts: Sequence[str]) -> None:
        """Embeds texts into the cache, metered in the cell's current phase, which must be a cached one."""
        for start in range(0, len(texts), _WARM_BATCH):
            self._call("POST", f"/control{_cell_path(cell)}/warm", {"texts": list(texts[start : start + _WARM_BATCH])})

    def forget(self, run: str) -> int:
        """Removes the cached embeddings that only this run used, and counts them. It needs no model."""
        removed: int = json.loads(self._call("POST", "/control/forget", {"run": run}))["removed"]
        return removed

    def close(self) -> None:
        self._http.close()

    def _call(self, method: str, path: str, body: dict[str, Any] | None = None) -> bytes:
        try:
            reply = self._http.request(method, path, content=None if body is None else json.dumps(body))
        except httpx.HTTPError as error:
            raise GatewayError(f"The model gateway at {self._url} did not answer: {error!r}") from error
        if reply.status_code == httpx.codes.SERVICE_UNAVAILABLE:
            raise ModelUnavailable(_reason(reply))
        if not reply.is_success:
            raise GatewayError(f"The model gateway answered {path} with {reply.status_code}: {_reason(reply)}")
        return reply.content


def _cell_path(cell: str) -> str:
    return f"/cells/{quote(cell, safe='')}"


def _reason(reply: httpx.Response) -> str:
    try:
        return str(reply.json()["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return reply.text[:300]
