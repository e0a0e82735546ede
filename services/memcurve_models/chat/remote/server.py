"""Requests to a provider, retried by the rules that OpenAI's and Anthropic's own clients share."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import httpx
import orjson

from memcurve_models.chat.backend import IN_FLIGHT, ChatFailed, Sending
from memcurve_models.retrying import Passing, retried

_ATTEMPTS = 8
_PATIENCE_S, _FIRST_PATIENCE_S = 180, 3
_TIMEOUT = httpx.Timeout(600, connect=5)
_NO_CREDIT = re.compile(r"insufficient_quota|credit.balance|spend_limit|usage.limit")
_TOO_LONG = re.compile(
    r"context.(length|size|window|limit)|prompt is too long|too many tokens|maximum model length|request_too_large",
    re.IGNORECASE,
)


class RefusedError(ChatFailed):
    """A 4xx that is the request's fault. `body` is the server's whole answer."""

    def __init__(self, reason: str, body: str) -> None:
        super().__init__("too_long" if _TOO_LONG.search(body) else "refused", reason)
        self.body = body


class Server:
    """The key goes to this URL alone: redirects are not followed, and no message quotes it."""

    def __init__(self, url: str, key: str | None, headers: Mapping[str, str]) -> None:
        self._url, self._key = url, key
        limits = httpx.Limits(max_connections=IN_FLIGHT, max_keepalive_connections=IN_FLIGHT)
        self._http = httpx.Client(headers={"Content-Type": "application/json", **headers}, limits=limits)
        self._has_answered = False

    def look_up(self, path: str) -> Any:
        """What a GET gives, or None: servers differ in what they tell."""
        with suppress(httpx.HTTPError, ValueError):
            return self._http.get(self._url + path, timeout=5).raise_for_status().json()
        return None

    def post(self, path: str, body: Mapping[str, Any], sending: Sending) -> httpx.Response:
        """The first good reply. A server that has never answered gets little patience, so that a wrong URL shows."""
        url, content = self._url + path, orjson.dumps(body)

        def send() -> httpx.Response:
            try:
                reply = self._http.post(url, content=content, timeout=_TIMEOUT)
            except httpx.RequestError as error:
                if not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout):
                    sending()
                said = self._quoted(str(error) or repr(error))
                raise Passing(ChatFailed("outage", f"{url} did not answer ({said})")) from None
            sending()
            if reply.is_success:
                self._has_answered = True
                return reply
            failure = self._failure(url, reply)
            raise Passing(failure, reply) if _worth_retrying(reply) else failure

        return retried(send, attempts=_ATTEMPTS, patience_s=_PATIENCE_S if self._has_answered else _FIRST_PATIENCE_S)

    def close(self) -> None:
        self._http.close()

    def _failure(self, url: str, reply: httpx.Response) -> ChatFailed:
        status, said = reply.status_code, reply.text
        with suppress(ValueError, LookupError, TypeError):
            said = str(reply.json()["error"]["message"])
        if status in (401, 403):
            said = "the key is wrong, missing or not allowed this model"  # Its own words tend to quote part of the key.
        elif reply.is_redirect:
            said = "a redirect, which is not followed"
        reason = f"{url} answered {status} ({self._quoted(said)})"
        if status in (400, 413, 422) and not _NO_CREDIT.search(reply.text):
            return RefusedError(reason, reply.text)
        return ChatFailed("outage", reason, status=status)

    def _quoted(self, text: str) -> str:
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:300]


def _worth_retrying(reply: httpx.Response) -> bool:
    if advice := reply.headers.get("x-should-retry"):
        return bool(advice == "true")
    if reply.status_code == 429:
        return not _NO_CREDIT.search(reply.text)
    return reply.status_code in (408, 409) or reply.is_server_error
