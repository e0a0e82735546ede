"""HTTP for the check: bounded in time and size, and keeping every reply as evidence."""

import asyncio
import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import httpx

from memcurve_contract.client import THIS_MACHINE
from memcurve_contract.retrying import rate_limit_pause_s, retried
from memcurve_contract.routes import ROUTES

Body = Mapping[str, Any] | bytes | None

_MOST_REPLY_BYTES = 64 * 2**20


class UnreachableError(Exception):
    """Nothing answers at a URL, or it cannot be called at all."""


@dataclass(frozen=True)
class Exchange:
    """A request, and its reply or else the reason that there was none."""

    route: str
    sent: str
    status: int = 0
    headers: httpx.Headers = field(default_factory=httpx.Headers)
    content: bytes = b""
    ms: float = 0
    failure: str | None = None

    @property
    def succeeded(self) -> bool:
        return httpx.codes.is_success(self.status)

    def __str__(self) -> str:
        got = self.failure or f"{self.status} {_excerpt(self.content)}".strip()
        return f"Sent {self.sent}; got {got}"


class Transport:
    """Calls one service. Asynchronous inside, since only cancelling can cut off a reply that trickles."""

    def __init__(self, url: str, token: str | None) -> None:
        host = _host_of(url)
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if token:
            if not re.fullmatch(r"[!-~]+", token):
                raise UnreachableError("The token cannot go in a header. Use visible ASCII characters only.")
            headers["Authorization"] = f"Bearer {token}"
        self.exchanges: list[Exchange] = []
        self._url = url.rstrip("/")
        self._loop = asyncio.Runner()
        self._http = httpx.AsyncClient(headers=headers, timeout=None, trust_env=not THIS_MACHINE.fullmatch(host))

    def close(self) -> None:
        self._loop.run(self._http.aclose())
        self._loop.close()

    def send(self, route: str, body: Body, limit_s: float, hang_up: bool = False) -> Exchange:
        """One call, sent again after each 429 while there is time. A GET's body goes in its query string."""
        deadline = time.monotonic() + limit_s
        request = self._request(route, body, hang_up)

        def attempt() -> Exchange:
            exchange = self._loop.run(self._exchange(route, request, deadline - time.monotonic()))
            self.exchanges.append(exchange)
            return exchange

        return retried(attempt, lambda got, _: rate_limit_pause_s(got.status, got.headers, deadline - time.monotonic()))

    def send_together(self, calls: Sequence[tuple[str, Body]], limit_s: float) -> list[Exchange]:
        """All at once, each on a connection of its own. Those that get a 429 are sent again, one at a time."""

        async def at_once() -> list[Exchange]:
            sending = (self._exchange(route, self._request(route, body, True), limit_s) for route, body in calls)
            return await asyncio.gather(*sending)

        deadline, exchanges = time.monotonic() + limit_s, self._loop.run(at_once())
        self.exchanges += exchanges
        return [
            self.send(*call, deadline - time.monotonic()) if got.status == httpx.codes.TOO_MANY_REQUESTS else got
            for call, got in zip(calls, exchanges, strict=True)
        ]

    def _request(self, route: str, body: Body, hang_up: bool) -> httpx.Request:
        method, url = ROUTES[route].method, self._url + ROUTES[route].path
        headers = {"Connection": "close"} if hang_up else {}
        if method == "GET":
            return self._http.build_request(method, url, params=body, headers=headers)
        content = body if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
        return self._http.build_request(method, url, content=content, headers=headers)

    async def _exchange(self, route: str, request: httpx.Request, limit_s: float) -> Exchange:
        sent = f"{request.method} {request.url.raw_path.decode()} {_excerpt(request.content)}".strip()
        started = time.perf_counter()
        try:
            async with asyncio.timeout(limit_s):
                reply = await self._http.send(request, stream=True)
                content = await _read(reply)
        except TimeoutError:
            return Exchange(route, sent, failure=f"no whole reply within {limit_s:.1f} s")
        except httpx.HTTPError as error:
            return Exchange(route, sent, failure=f"no usable reply ({str(error) or type(error).__name__})")
        return Exchange(route, sent, reply.status_code, reply.headers, content, (time.perf_counter() - started) * 1000)


async def _read(reply: httpx.Response) -> bytes:
    content = bytearray()
    try:
        async for chunk in reply.aiter_bytes():
            content += chunk
            if len(content) > _MOST_REPLY_BYTES:
                raise httpx.DecodingError(f"it is over {_MOST_REPLY_BYTES >> 20} MiB")
    finally:
        await reply.aclose()
    return bytes(content)


def _host_of(url: str) -> str:
    try:
        parts = httpx.URL(url)
        plain = not parts.query and not parts.fragment and 0 <= (parts.port or 0) < 2**16
        if parts.scheme in ("http", "https") and parts.host and plain:
            return parts.host
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise UnreachableError(f"{url!r} is no http or https base URL. Write it as http://127.0.0.1:9000.")


def _excerpt(content: bytes, most: int = 300) -> str:
    text = content[:most].decode(errors="replace")
    # A service's bytes end up on a terminal.
    printable = "".join(character if character.isprintable() else " " for character in text)
    return printable + ("…" if len(content) > most else "")
