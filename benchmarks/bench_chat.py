"""Chat through the gateway's own process, against the same calls sent straight to a bare server."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

import httpx

from benchmarks.lab import BARE_SERVER, Target, serving
from memcurve.child import LOOPBACK
from memcurve.models.chat_setup import start_chats
from memcurve.models.gateway import LocalGateway
from memcurve.plans.plan import Models
from memcurve.progress import Progress

_CALLS = 500
_IN_FLIGHT = 16
_WAVES, _WAIT_S = 4, 0.5
_NOTES = "The spare key is under the green watering can. " * 45
_NUMBERS = count()

Send = Callable[[dict[str, Any]], object]


def measure(scratch: Path) -> Iterator[Target]:
    with ExitStack() as stack:
        http = stack.enter_context(httpx.Client(trust_env=False, timeout=60))
        upstream, _ = stack.enter_context(serving(BARE_SERVER, scratch))
        models = Models.model_validate({"reader": f"bare={upstream}"})
        gateway = stack.enter_context(LocalGateway(models.embedder, scratch / "cache", scratch, LOOPBACK))
        start_chats(gateway, models, "bench", Progress())

        def post(url: str, body: dict[str, Any]) -> object:
            return http.post(f"{url}/chat/completions", json=body).raise_for_status().json()

        bare = partial(post, upstream)
        routes: dict[str, Send] = {
            "a system's call": partial(post, gateway.control.cell_url("bench-1")),
            "a reader's call, with its write to the cache": partial(gateway.control.chat.complete, "bench", "reader"),
        }
        for name, send in routes.items():
            # In turns, so that a drift of the machine falls on both sides.
            floor, through = map(median, zip(*((_ms(bare), _ms(send)) for _ in range(_CALLS)), strict=True))
            detail = f"{through:.2f} ms against {floor:.2f} ms"
            yield Target(f"bare round trips added to {name}", through / floor - 1, 3, detail)
        for name, send in zip(("a system's", "the reader's"), routes.values(), strict=True):
            with ThreadPoolExecutor(_IN_FLIGHT) as threads:
                list(threads.map(send, [_body(wait_s=_WAIT_S) for _ in range(_WAVES * _IN_FLIGHT)]))
            most = http.post(f"{upstream}/most").json()
            yield Target(f"of {name} {_IN_FLIGHT} calls, those held back", _IN_FLIGHT - most, 0, f"{most} in flight")


def _body(**more: float) -> dict[str, Any]:
    """Each is new, so that none comes from the cache."""
    return {"messages": [{"role": "user", "content": f"{_NOTES}{next(_NUMBERS)}"}], "max_tokens": 64, **more}


def _ms(send: Send) -> float:
    body, start = _body(), time.perf_counter()
    send(body)
    return 1000 * (time.perf_counter() - start)
