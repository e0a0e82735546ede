"""What every request must pass: its caller's network, Host, Origin, token and size."""

import hmac
import re
from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memcurve.machine import is_loopback
from memcurve.plans.text import MOST_BYTES
from memcurve.server.problems import problem
from memcurve.server.settings import Settings

Networks = Sequence[IPv4Network | IPv6Network]

_OPEN_PATHS = ("/health", "/v1/health")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d+)?")
_REPLY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, settings: Settings, refused_networks: Networks) -> None:
        self._app, self._settings, self._refused_networks = app, settings, refused_networks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        most = self._settings.max_upload_bytes if scope["path"] == "/v1/workloads" else MOST_BYTES
        received = 0

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:
                raise HTTPException(413, _too_large(most))
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _REPLY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(scope, most) or self._app)(scope, receive_counted, send_with_headers)

    def _refusal(self, scope: Scope, most_bytes: int) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if self._is_refused_peer(scope):
            return problem(403, "Systems under test may not call the lab's API.")
        if not self._is_own_host(host):
            return problem(403, "This Host is not the server's. Call it as localhost, or set MEMCURVE_ALLOWED_HOSTS.")
        if (origin := headers.get("origin")) is not None and origin.lower() not in (
            f"http://{host}",
            f"https://{host}",
        ):
            return problem(403, "Pages of another Origin may not call this API. Open the server's own page.")
        if not self._is_authorised(scope["path"], headers.get("authorization", "")):
            reply = problem(401, "Send the server's MEMCURVE_API_TOKEN as Authorization: Bearer TOKEN.")
            # Basic makes a browser ask for the token. A cookie would also go to every other port of the host.
            for challenge in ("Bearer", 'Basic realm="memcurve: any user name, and the token as password"'):
                reply.headers.append("WWW-Authenticate", challenge)
            return reply
        if (length := headers.get("content-length", "")).isdecimal() and int(length) > most_bytes:
            return problem(413, _too_large(most_bytes))
        return None

    def _is_refused_peer(self, scope: Scope) -> bool:
        with suppress(ValueError):
            peer = ip_address((scope.get("client") or [""])[0])
            return any((getattr(peer, "ipv4_mapped", None) or peer) in network for network in self._refused_networks)
        return False

    def _is_own_host(self, host: str) -> bool:
        """On any port, as a tunnel may end on another."""
        match = _HOST.fullmatch(host)
        return match is not None and (is_loopback(name := match[1] or match[2]) or name in self._settings.hosts)

    def _is_authorised(self, path: str, authorization: str) -> bool:
        if not self._settings.token or path in _OPEN_PATHS:
            return True
        tokens = [self._settings.token, self._settings.metrics_token if path == "/metrics" else ""]
        return any(hmac.compare_digest(_token_in(authorization), token.encode()) for token in tokens if token)


def _token_in(authorization: str) -> bytes:
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(credentials).partition(b":")[2]
    return credentials.strip().encode() if scheme.lower() == "bearer" else b""


def _too_large(most_bytes: int) -> str:
    return f"The body is over {most_bytes:,} bytes. Files go to /v1/workloads, up to MEMCURVE_MAX_UPLOAD_BYTES."
