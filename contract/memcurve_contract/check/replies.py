"""Rules about errors and headers, most of them judged on every reply that the other rules drew."""

import re

from pydantic import ValidationError

from memcurve_contract import wire
from memcurve_contract.check.rule import BrokenError, SkippedError, rule
from memcurve_contract.check.service import Service
from memcurve_contract.retrying import retry_after_s
from memcurve_contract.routes import PROBLEM_TYPE

_SYSTEM_METRIC = re.compile(r"(?:^|,)\s*system\b(?![-.])([^,]*)")
_DURATION = re.compile(r';\s*dur\s*=\s*"?(\d+\.?\d*(?:[eE][-+]?\d+)?)"?\s*(?:;|$)')
_CLOCK_TICK_MS = 20


@rule("bad-request", "A store that is not JSON gets an error reply.", strains=("store",))
def bad_request(service: Service) -> None:
    if service.send("store", b'{"agent": ', hang_up=True).status < 400:
        raise service.broken("A body that was cut short was not refused")


@rule("problem-documents", "An error is a JSON object sent as `application/problem+json`, with no wrong `status`.")
def problem_documents(service: Service) -> None:
    # A 429 often comes from a rate limiter in front of the service.
    errors = [exchange for exchange in service.transport.exchanges if exchange.status >= 400 and exchange.status != 429]
    if not errors:
        raise SkippedError("No error came back to judge by.")
    for exchange in errors:
        media_type = exchange.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        if media_type != PROBLEM_TYPE:
            raise BrokenError(f"The Content-Type is {media_type!r}. {exchange}")
        try:
            problem = wire.Problem.model_validate_json(exchange.content)
        except ValidationError as error:
            raise BrokenError(f"{wire.describe_faults(error)}. {exchange}") from None
        if problem.status not in (None, exchange.status):
            raise BrokenError(f"The document's status is not the reply's. {exchange}")


@rule("retry-after", "A 429's `Retry-After`, if any, is seconds or an HTTP date.")
def retry_after(service: Service) -> None:
    refusals = [exchange for exchange in service.transport.exchanges if exchange.status == 429]
    if not refusals:
        raise SkippedError("No 429 came back to judge by.")
    for exchange in refusals:
        header = exchange.headers.get("Retry-After")
        if header is not None and retry_after_s(exchange.headers) is None:
            raise BrokenError(f"Retry-After is {header!r}. {exchange}")


@rule("server-timing", "A `system` entry in `Server-Timing` has a `dur` in milliseconds, within the call's own time.")
def server_timing(service: Service) -> None:
    timed = [
        (exchange, metric)
        for exchange in service.transport.exchanges
        if (metric := _SYSTEM_METRIC.search(exchange.headers.get("Server-Timing", "")))
    ]
    if not timed:
        raise SkippedError("No reply had a system entry in Server-Timing, so time inside it cannot be reported.")
    for exchange, metric in timed:
        duration = _DURATION.search(metric[1])
        if not duration:
            raise BrokenError(f"Server-Timing is {metric.string!r}, where system;dur=1.25 would do. {exchange}")
        if float(duration[1]) > exchange.ms + _CLOCK_TICK_MS:
            raise BrokenError(f"It claims {duration[1]} ms of a call that took {exchange.ms:.1f} ms. {exchange}")
