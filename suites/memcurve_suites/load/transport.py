"""The generator's connections, and its event loop."""

import asyncio
import selectors
import time
from dataclasses import dataclass, field
from typing import NamedTuple

import aiohttp
from yarl import URL

from memcurve_contract.client import MAX_REPLY_BYTES

_KEEP_ALIVE_S = 86_400


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Where a system listens."""

    url: str
    token: str | None = field(default=None, repr=False)


class Reply(NamedTuple):
    """As it came. Where none did, the status is 0 and the body says why."""

    status: int
    body: bytes


class Connections:
    """A pool with no limit of its own, so that a call never waits in it unseen. Made inside a running loop."""

    def __init__(self, endpoint: Endpoint) -> None:
        headers = {"content-type": "application/json", "accept-encoding": "identity"}
        if endpoint.token:
            headers["authorization"] = f"Bearer {endpoint.token}"
        self._urls = {route: URL(f"{endpoint.url.rstrip('/')}/v1/{route}") for route in ("info", "store", "retrieve")}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_ALIVE_S),
            headers=headers,
            timeout=aiohttp.ClientTimeout(total=None),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=False,
        )

    async def call(self, route: str, body: bytes | None = None) -> Reply:
        method = "GET" if body is None else "POST"
        try:
            async with self._session.request(method, self._urls[route], data=body, allow_redirects=False) as response:
                content = bytearray()
                while chunk := await response.content.readany():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        return Reply(0, b"its reply is over %d MiB" % (MAX_REPLY_BYTES >> 20))
                return Reply(response.status, bytes(content))
        except (aiohttp.ClientError, OSError) as error:
            # Not its repr, which holds the request's headers.
            return Reply(0, (str(error) or type(error).__name__).encode(errors="replace"))

    async def close(self) -> None:
        await self._session.close()


class WaitClock(selectors.DefaultSelector):
    """Counts the time for which a loop had nothing to do. CPU time would miss a loop that is kept from its core."""

    waited_s = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout == 0:
            return super().select(0)
        start = time.perf_counter()
        ready = super().select(timeout)
        self.waited_s += time.perf_counter() - start
        return ready

    def loop(self) -> asyncio.AbstractEventLoop:
        return asyncio.SelectorEventLoop(self)
