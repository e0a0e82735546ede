"""Sending a request again, for the client, the check and the adapters.

Adapters run in their products' own environments, so this needs no library.
"""

import re
import time
from collections.abc import Callable, Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import TypeVar

Sent = TypeVar("Sent")

_SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")


def retried(send: Callable[[], Sent], pause_after: Callable[[Sent, int], float | None]) -> Sent:
    """The first reply for which `pause_after`, given it and the attempts so far, names no seconds to wait."""
    attempts = 1
    while (pause := pause_after(reply := send(), attempts)) is not None:
        time.sleep(pause)
        attempts += 1
    return reply


def retry_after_s(headers: Mapping[str, str]) -> float | None:
    """The wait that Retry-After asks for, or None if it is absent, or neither seconds nor a date."""
    header = headers.get("Retry-After", "")
    if _SECONDS.fullmatch(header):
        return float(header)
    try:
        date = parsedate_to_datetime(header)
    except ValueError:
        return None
    return max(0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())


def rate_limit_pause_s(status: int | None, headers: Mapping[str, str], left_s: float) -> float | None:
    """The contract's wait after a 429. None after any other status, or if it is longer than the time left."""
    if status != HTTPStatus.TOO_MANY_REQUESTS:
        return None
    asked = retry_after_s(headers)
    pause = 1 if asked is None else max(asked, 0.01)
    return pause if pause < left_s else None
