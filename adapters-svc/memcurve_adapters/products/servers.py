"""Calling a product's server, which is either the cell's back end or at a URL that the plan gives."""

import os
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import httpx

from memcurve_adapters.memory import Address, RefusalError, Setup
from memcurve_adapters.variables import UsageError
from memcurve_contract.retrying import retried, retry_after_s

# The lab has its own time limits.
_TIMEOUT = httpx.Timeout(3600, connect=10)
# Shorter than Node's 5 s, or a call could be sent on a connection that the server is closing.
_LIMITS = httpx.Limits(keepalive_expiry=2)
_REFUSALS = (400, 413, 414, 422, 431)
_MOST_WAITS = 5
_LONGEST_WAIT_S = 60
# uvicorn drops a connection unannounced, when idle or after an error, which would fail the next call.
_NO_KEEP_ALIVE = httpx.Limits(max_keepalive_connections=0)


class NotFoundError(RuntimeError):
    """The server answered 404."""


class LocalServer:
    """It takes the cell's password as a bearer token, on its port `api`."""

    def __init__(self, product: str, address: Address) -> None:
        self._product = product
        self._http = httpx.Client(
            base_url=f"http://{address.host}:{address.ports['api']}",
            headers={"Authorization": f"Bearer {address.password}"},
            timeout=_TIMEOUT,
            limits=_NO_KEEP_ALIVE,
            trust_env=False,
        )

    def call(self, method: str, path: str, body: object = None, **query: str | int | None) -> Any:
        params = {name: value for name, value in query.items() if value is not None}
        reply = self._http.request(method, path, json=body, params=params)
        if reply.is_success:
            return reply.json() if reply.content else None
        kind = {404: NotFoundError, 422: RefusalError}.get(reply.status_code, RuntimeError)
        raise kind(f"{self._product} answered {reply.status_code} to {method} {path}: {reply.text[:500]}")

    def close(self) -> None:
        self._http.close()


def server_token() -> str:
    """What the variable holds that the system's entry names as `token_env`."""
    return os.environ.get("MEMCURVE_SERVER_TOKEN", "")


def token_headers(header: str = "Authorization") -> dict[str, str]:
    """That token, if there is one, in a header that is written as `NAME` or as `NAME: SCHEME`."""
    name, _, scheme = (part.strip() for part in header.partition(":"))
    scheme = scheme or ("Bearer" if name.lower() == "authorization" else "")
    return {name: f"{scheme} {token}".strip()} if (token := server_token()) else {}


def quoted(text: str) -> str:
    """The token is hidden before the text is cut, since half of one would not be known for what it is."""
    return (text.replace(token, "[hidden]") if (token := server_token()) else text)[:500]


class OutsideServer:
    """It is called through no proxy, and no redirect is followed: one could lead the token to another host."""

    def __init__(self, name: str, url: str, headers: Mapping[str, str]) -> None:
        self._name = name
        self._http = httpx.Client(base_url=url, headers=headers, timeout=_TIMEOUT, limits=_LIMITS, trust_env=False)

    def send(self, method: str, path: str, **parts: Any) -> httpx.Response:
        """Any reply. A 429 did nothing, so it is waited out."""
        try:
            request = self._http.build_request(method, path, **parts)
        except httpx.InvalidURL:
            raise RefusalError(f"{self._name} takes this text in a URL, for which it is too long.") from None
        return retried(lambda: self._http.send(request), _pause_after)

    def failure(self, reply: httpx.Response, call: str, remedy: str = "") -> Exception:
        said = f"{self._name} answered {reply.status_code} to {call}: {quoted(reply.text)}"
        if reply.status_code == HTTPStatus.UNAUTHORIZED:
            said += " Name the variable that holds its token as token_env."
        return (RefusalError if reply.status_code in _REFUSALS else RuntimeError)(f"{said} {remedy}".strip())

    def close(self) -> None:
        self._http.close()


class SuppliedServer(OutsideServer):
    """Raises UsageError unless its /health answers. As a back end, it takes the cell's password on its port `api`."""

    def __init__(self, name: str, setup: Setup, headers: Mapping[str, str] | None = None) -> None:
        if address := setup.backends.get(name):
            url, key = f"http://{address.host}:{address.ports['api']}", {"Authorization": f"Bearer {address.password}"}
        else:
            url, key = setup.settings["url"], token_headers()
        super().__init__(name, url, {**(headers or {}), **key})
        try:
            self.health = self._http.get("health", timeout=_LONGEST_WAIT_S).raise_for_status().json()
        except (httpx.HTTPError, ValueError) as error:
            self.close()
            cause = str(error).partition("\n")[0]
            raise UsageError(f"{name} does not answer at {url}/health: {cause}. Start it, or correct url.") from None

    def call(self, method: str, path: str, body: object = None, **query: str | int) -> httpx.Response:
        """A successful reply."""
        if not (reply := self.send(method, path, json=body, params=query)).is_success:
            raise self.failure(reply, f"{method} {path}")
        return reply

    def data(self, method: str, path: str, body: object = None, **query: str | int) -> Any:
        """What the reply has under `data`."""
        reply = self.call(method, path, body, **query)
        if (data := reply.json().get("data")) is None:
            raise RuntimeError(f"{self._name} gave no data to {method} {path}: {reply.text[:500]}")
        return data


def _pause_after(reply: httpx.Response, attempts: int) -> float | None:
    if reply.status_code != HTTPStatus.TOO_MANY_REQUESTS or attempts > _MOST_WAITS:
        return None
    asked = retry_after_s(reply.headers)
    return 1 if asked is None else min(asked, _LONGEST_WAIT_S)
