"""JSON calls to a product's server that runs as one of the cell's back ends."""

from typing import Any

import httpx

from memcurve_adapters.memory import Address, RefusalError

# The lab has its own time limits.
_TIMEOUT = httpx.Timeout(3600, connect=10)
# uvicorn drops a connection unannounced, when idle or after an error, which would fail the next call.
_LIMITS = httpx.Limits(max_keepalive_connections=0)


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
            limits=_LIMITS,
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
