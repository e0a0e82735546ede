"""The gateway's reranker behind any system or fusion."""

import time
from collections.abc import Callable, Sequence
from typing import Any, Self, cast

from memcurve_contract import wire
from memcurve_contract.client import Client, Timed

Rank = Callable[[str, Sequence[str]], list[tuple[int, float]]]
"""Of a query and texts: the texts' places and scores, best first."""

_OF_ITS_OWN_ORDER = ("explain", "receipts")


def reranked(client: Client, candidates: int, rank: Rank) -> Client:
    return cast(Client, _RerankedClient(client, candidates, rank))


class _RerankedClient:
    """All calls but `retrieve` are the system's own."""

    def __init__(self, client: Client, candidates: int, rank: Rank) -> None:
        self._client, self._candidates, self._rank = client, candidates, rank

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.__exit__()

    def info(self) -> Timed[wire.Info]:
        own = self._client.info()
        kept = [name for name in own.reply.capabilities if name not in _OF_ITS_OWN_ORDER]
        return Timed(own.reply.model_copy(update={"capabilities": kept}), own.ms, own.system_ms)

    def retrieve(self, request: wire.RetrieveRequest) -> Timed[wire.RetrieveReply]:
        """Hits beyond the candidates follow in their own order, so that the first ones are the same for any k."""
        own = self._client.retrieve(request.model_copy(update={"k": max(request.k, self._candidates)}))
        first, rest = own.reply.hits[: self._candidates], own.reply.hits[self._candidates :]
        if not first:
            return own
        start = time.perf_counter()
        order = self._rank(request.query, [hit.text for hit in first])
        ms = (time.perf_counter() - start) * 1000
        hits = [first[place].model_copy(update={"score": score}) for place, score in order]
        hits += [hit.model_copy(update={"score": None}) for hit in rest]
        reply = own.reply.model_copy(update={"hits": hits[: request.k]})
        return Timed(reply, own.ms + ms, None if own.system_ms is None else own.system_ms + ms)
