"""One run's spending, held against its cap."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from memcurve_models.chat.backend import ChatFailed
from memcurve_models.chat.settings import Cap, Price
from memcurve_models.chat.store import ChatStore
from memcurve_models.chat.wire import ChatUsage, Cost, Reply

_SAVE_EVERY_S = 1.0


def cost_of(reply: Reply, price: Price | None) -> Cost:
    prompt, completion, usd = reply.prompt_tokens, reply.completion_tokens, None
    if price and prompt is not None and completion is not None:
        cheaper = 0 if price.cached_input is None else reply.server_cached_tokens
        usd = ((prompt - cheaper) * price.input + cheaper * (price.cached_input or 0) + completion * price.output) / 1e6
    return Cost(calls=1, prompt_tokens=prompt, completion_tokens=completion, seconds=reply.seconds, usd=usd)


class Spending:
    """It is saved as it grows, so that a resumed run goes on from what was spent, even after a kill."""

    def __init__(self, store: ChatStore, run: str, cap: Cap, recorded: ChatUsage | None = None) -> None:
        self._store, self._run, self._cap = store, run, cap
        self._usage = max(store.spent(run), recorded or ChatUsage(), key=lambda one: one.requests + one.cached.calls)
        self._lock = threading.Lock()
        self._in_flight = 0
        self._saved_at = 0.0

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """Around a call to be paid for, and the `add` of its cost. Raises ChatFailed at the cap."""
        with self._lock:
            if reason := self.reached():
                raise ChatFailed("cap", reason)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._lock:
                self._in_flight -= 1

    def add(self, usage: ChatUsage) -> None:
        with self._lock:
            self._usage += usage
        if time.monotonic() - self._saved_at > _SAVE_EVERY_S:
            self.save()

    def save(self) -> ChatUsage:
        with self._lock:
            self._store.note_spent(self._run, self._usage)
            self._saved_at = time.monotonic()
            return self._usage

    def tokens_left(self, price: Price | None) -> float:
        """How long a reply the cap still pays for."""
        cap, paid, left = self._cap, self._usage.paid, [math.inf]
        if cap.tokens:
            left.append(cap.tokens - (paid.prompt_tokens or 0) - (paid.completion_tokens or 0))
        if cap.usd and price and price.output:
            left.append((cap.usd - (paid.usd or 0)) / price.output * 1e6)
        return min(left)

    def reached(self) -> str:
        """Why no more may be spent, if that is so."""
        return (limit := self._reached()) and f"The run has reached its cap of {limit}"

    def _reached(self) -> str:
        cap, paid = self._cap, self._usage.paid
        if cap.calls and paid.calls + self._in_flight >= cap.calls:
            return f"{cap.calls:,} calls"
        if cap.tokens:
            if paid.prompt_tokens is None or paid.completion_tokens is None:
                return f"{cap.tokens:,} tokens, for all it knows: a server counted none"
            if paid.prompt_tokens + paid.completion_tokens >= cap.tokens:
                return f"{cap.tokens:,} tokens"
        if cap.usd:
            if paid.usd is None:
                return f"${cap.usd:g}, for all it knows: a call had no price or no count of tokens"
            if paid.usd >= cap.usd:
                return f"${cap.usd:g}"
        return ""
