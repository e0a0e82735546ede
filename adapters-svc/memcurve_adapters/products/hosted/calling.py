"""Calling a service that limits its rate, pages its lists and works in the background."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import httpx

from memcurve_adapters.variables import UsageError, required
from memcurve_contract.paging import paged
from memcurve_contract.retrying import retried, retry_after_s

Item = TypeVar("Item")

CALL_TIMEOUT_S = 120
_PAUSES_S = (0.5, 1, 2, 4, 8, 16, 30)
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

    def allow(self, seconds: float, waiting_for: str) -> None:
        if time.monotonic() + seconds > self._end:
            raise TimeoutError(f"gave up waiting for {waiting_for}: the limit is {self.seconds:g} s (wait_s)")

    def pause(self, seconds: float, waiting_for: str) -> None:
        self.allow(seconds, waiting_for)
        if seconds:
            time.sleep(seconds)


class CallDeadline(Deadline, threading.local):
    """Each thread has its own, so that one call never extends another's time."""


class PatientClient(httpx.Client):
    """Waits out a 429, and makes no call after the deadline, which also ends an SDK's own endless polling."""

    def __init__(self, deadline: Deadline, *, direct: bool) -> None:
        super().__init__(timeout=CALL_TIMEOUT_S, trust_env=not direct)
        self._deadline = deadline

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        self._deadline.pause(0, "the service to finish")
        options["follow_redirects"] = False  # One could lead the key to another host.

        def pause_after(reply: httpx.Response, attempts: int) -> float | None:
            # A write that failed may have been done all the same, so only reads are sent again.
            passing = request.method == "GET" and reply.status_code in _PASSING_FAULTS and attempts < _READ_ATTEMPTS
            if reply.status_code != httpx.codes.TOO_MANY_REQUESTS and not passing:
                return None
            reply.close()
            pause = retry_after_s(reply.headers) or _PAUSES_S[min(attempts, len(_PAUSES_S)) - 1]
            self._deadline.allow(pause, f"the service, which answers {reply.status_code}")
            return pause

        return retried(partial(super().send, request, **options), pause_after)


def key(variable: str) -> str:
    """Checked here, since an HTTP library would quote a malformed one in its error."""
    value = required(variable, "your key to the service").strip()
    if not (value and value.isascii() and value.isprintable()):
        raise UsageError(f"{variable} is not one line of ASCII. Export it again.")
    return value


def given(value: Item | None, what: str) -> Item:
    """The SDKs read any reply, and leave what it lacks empty."""
    if value is None:
        raise ServiceError(f"the service's reply has no {what}")
    return value


def every(page: Callable[[Any], tuple[Iterable[Item] | None, Any]]) -> Iterator[Item]:
    """`page` gives the items at a cursor, and the next cursor. An empty page need not be the last."""

    def read(cursor: Any) -> tuple[list[Item], Any]:
        items, cursor = page(cursor)
        return list(items or ()), cursor or None

    return paged(read, lambda: ServiceError("the service gave the same page twice"))
