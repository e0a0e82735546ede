"""Calling a service that limits its rate, pages its lists and works in the background."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx

from memcurve_adapters.variables import UsageError, required

Item = TypeVar("Item")

CALL_TIMEOUT_S = 120
_FIRST_PAUSE_S = 0.5
_LONGEST_PAUSE_S = 30
_PASSING_FAULTS = (502, 503, 504)
_READ_ATTEMPTS = 3


class ServiceError(Exception):
    """The service failed at some work, or its reply lacks what it must hold."""


class Deadline:
    """The end of the time that the piece of work in hand may take."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.restart()

    def restart(self) -> None:
        self._end = time.monotonic() + self.seconds

    def pause(self, seconds: float, waiting_for: str) -> None:
        if time.monotonic() + seconds > self._end:
            raise TimeoutError(f"gave up waiting for {waiting_for}: the limit is {self.seconds:g} s (wait_s)")
        if seconds:
            time.sleep(seconds)


class PatientClient(httpx.Client):
    """Waits out a 429, and makes no call after the deadline, which also ends an SDK's own endless polling."""

    def __init__(self, deadline: Deadline, *, direct: bool) -> None:
        super().__init__(timeout=CALL_TIMEOUT_S, trust_env=not direct)
        self._deadline = deadline

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        self._deadline.pause(0, "the service to finish")
        options["follow_redirects"] = False  # One could lead the key to another host.
        attempts, pause = 0, _FIRST_PAUSE_S
        while True:
            reply, attempts = super().send(request, **options), attempts + 1
            # A write that failed may have been done all the same, so only reads are sent again.
            passing = request.method == "GET" and reply.status_code in _PASSING_FAULTS and attempts < _READ_ATTEMPTS
            if reply.status_code != httpx.codes.TOO_MANY_REQUESTS and not passing:
                return reply
            reply.close()
            self._deadline.pause(_retry_after_s(reply) or pause, f"the service, which answers {reply.status_code}")
            pause = min(2 * pause, _LONGEST_PAUSE_S)


def key(variable: str) -> str:
    """Checked here, since an HTTP library would quote a malformed one in its error."""
    value = required(variable, "your key to the service").strip()
    if not (value and value.isascii() and value.isprintable()):
        raise UsageError(f"{variable} is not one line of ASCII. Export it again.")
    return value


def drop_variables(*prefixes: str) -> None:
    """So that an SDK finds no other key, profile or endpoint than those that it is given."""
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        del os.environ[name]


def given(value: Item | None, what: str) -> Item:
    """The SDKs read any reply, and leave what it lacks empty."""
    if value is None:
        raise ServiceError(f"the service's reply has no {what}")
    return value


def every(page: Callable[[Any], tuple[Iterable[Item] | None, Any]]) -> Iterator[Item]:
    """`page` gives the items at a cursor, and the next cursor. An empty page need not be the last."""
    cursor, seen = None, set()
    while True:
        items, cursor = page(cursor)
        yield from items or ()
        if not cursor:
            return
        if cursor in seen:
            raise ServiceError("the service gave the same page twice")
        seen.add(cursor)


def _retry_after_s(reply: httpx.Response) -> float:
    """0 where the reply does not say."""
    header = reply.headers.get("retry-after", "")
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
        except (TypeError, ValueError):
            return 0
    return max(seconds, 0) if math.isfinite(seconds) else 0
