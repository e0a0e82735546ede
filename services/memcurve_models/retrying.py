"""Sending a request to a model's server again, as OpenAI's and Anthropic's own clients do."""

import random
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, stop_before_delay

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 30


class Passing(Exception):
    """A failure that another attempt may not meet. `reply` may say how long to wait."""

    def __init__(self, failure: Exception, reply: httpx.Response | None = None) -> None:
        super().__init__(failure)
        self.failure, self.reply = failure, reply


def retried(send: Callable[[], httpx.Response], *, attempts: int, patience_s: float) -> httpx.Response:
    """Calls `send` again while it raises Passing, and in the end raises the failure that this holds."""
    stop = stop_after_attempt(attempts) | stop_before_delay(patience_s)
    try:
        return Retrying(retry=retry_if_exception_type(Passing), stop=stop, wait=_wait_s, reraise=True)(send)
    except Passing as last:
        raise last.failure from None


def wait_s(reply: httpx.Response | None, attempt: int) -> float:
    """After that attempt, from 1, has failed with this reply."""
    if reply is not None:
        headers = reply.headers
        with suppress(ValueError):
            return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
        with suppress(ValueError):
            return max(0.0, float(headers.get("retry-after", "")))
        with suppress(ValueError):
            return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    # The jitter keeps calls that failed together from coming back together.
    return min(_FIRST_WAIT_S * 2.0 ** (attempt - 1), _LONGEST_WAIT_S) * random.uniform(0.75, 1)


def _wait_s(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return wait_s(error.reply if isinstance(error, Passing) else None, state.attempt_number)
