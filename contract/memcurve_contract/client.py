"""A timed, synchronous client for the adapter contract."""

import re
import socket
import ssl
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, Literal, Self, TypeVar

import httpx
import orjson
from pydantic import BaseModel, ValidationError

from memcurve_contract import auditing, wire
from memcurve_contract.retrying import rate_limit_pause_s, retried

Reply = TypeVar("Reply", bound=BaseModel)

MAX_REPLY_BYTES = 64 * 2**20
_SYSTEM_TIME = re.compile(r'(?:^|,)\s*system\s*(?:;[^,]*?)?;\s*dur\s*=\s*"?(\d+\.?\d*(?:[eE][-+]?\d+)?)')
THIS_MACHINE = re.compile(r"localhost|127(\.\d+){3}|::1|0\.0\.0\.0")
"""Hosts that are never reached through a proxy."""
_parsed = lru_cache(maxsize=64)(httpx.URL)


class CallError(Exception):
    """A call that gave no usable reply."""

    def __init__(
        self, reason: str, ms: float, outcome: Literal["error", "timeout"] = "error", status: int | None = None
    ) -> None:
        super().__init__(reason)
        self.ms = ms
        self.outcome = outcome
        self.status = status


class ConnectionLostError(CallError):
    """The connection failed, so the service may be gone."""


@dataclass(frozen=True, slots=True)
class Timed(Generic[Reply]):
    """A reply, with the time from sending to its last byte. Waits after a 429 count; parsing does not."""

    reply: Reply
    ms: float
    system_ms: float | None


def _trust_for(url: str) -> ssl.SSLContext | bool:
    """For plain HTTP, no certificate: loading the usual ones takes as long as 50 calls."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if httpx.URL(url).scheme == "http" else True


class Client:
    """Calls one service over one kept-alive connection."""

    def __init__(
        self,
        url: str,
        token: str | None = None,
        timeout_s: float = 300,
        *,
        direct: bool = False,
        hide: Callable[[str], str] = str,
    ) -> None:
        """With `direct`, as on loopback, the environment's proxy is not used: it would be timed as the system.

        `hide` takes keys out of what an error says.
        """
        self._hide = hide
        headers = {"content-type": "application/json", "accept-encoding": "identity"}
        if token:
            headers["authorization"] = f"Bearer {token}"
        self._url = url.rstrip("/")
        self._timeout_s = timeout_s
        self._watch = DeadlineWatch(check_every_s=min(timeout_s / 10, 1))
        self._abort: BaseException | None = None
        self._http = httpx.Client(
            headers=headers,
            timeout=timeout_s,
            limits=httpx.Limits(keepalive_expiry=None),
            trust_env=not direct and not THIS_MACHINE.fullmatch(httpx.URL(url).host),
            verify=_trust_for(url),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.close()
        self._http.close()

    def abort(self, error: BaseException) -> None:
        """From any thread: makes the call in hand, and every later one, raise this error."""
        self._abort = self._abort or error
        self._watch.cut()

    @property
    def aborted(self) -> BaseException | None:
        """The error that `abort` was given, for work that goes on beside this client."""
        return self._abort

    def info(self) -> Timed[wire.Info]:
        return self._call("info", None, wire.Info)

    def store(self, agent: str, events: Sequence[wire.Event]) -> Timed[wire.StoreReply]:
        return self.store_encoded(agent, [event.model_dump_json().encode() for event in events])

    def store_encoded(self, agent: str, events: Sequence[bytes]) -> Timed[wire.StoreReply]:
        """Stores events that are JSON already, which keeps encoding off the clock."""
        body = b'{"agent":%b,"events":[%b]}' % (orjson.dumps(agent), b",".join(events))
        return self._call("store", body, wire.StoreReply)

    def retrieve(self, request: wire.RetrieveRequest) -> Timed[wire.RetrieveReply]:
        return self._post("retrieve", request, wire.RetrieveReply)

    def snapshot_size(self, agent: str | None = None) -> Timed[wire.SizeReply]:
        return self._call("snapshot-size" + (f"?agent={agent}" if agent else ""), None, wire.SizeReply)

    def clear(self, agent: str) -> Timed[wire.Done]:
        return self._post("clear", wire.AgentRequest(agent=agent), wire.Done)

    def settle(self, agent: str) -> Timed[wire.SettleReply]:
        return self._post("settle", wire.AgentRequest(agent=agent), wire.SettleReply)

    def consolidate(self, agent: str) -> Timed[wire.Done]:
        return self._post("consolidate", wire.AgentRequest(agent=agent), wire.Done)

    def count(self, request: wire.CountRequest) -> Timed[wire.CountReply]:
        return self._post("count", request, wire.CountReply)

    def list_memories(self, agent: str, cursor: str | None = None) -> Timed[wire.ListReply]:
        return self._page("list", agent, cursor, wire.ListReply)

    def forget(self, agent: str, event_ids: Sequence[str]) -> Timed[wire.ForgetReply]:
        return self._post("forget", wire.ForgetRequest(agent=agent, event_ids=list(event_ids)), wire.ForgetReply)

    def explain(self, request: wire.RetrieveRequest) -> Timed[auditing.ExplainReply]:
        return self._post("explain", request, auditing.ExplainReply)

    def receipts(self, agent: str, cursor: str | None = None) -> Timed[auditing.ReceiptsReply]:
        return self._page("receipts", agent, cursor, auditing.ReceiptsReply)

    def history(self, agent: str, event_id: str) -> Timed[auditing.HistoryReply]:
        return self._post("history", auditing.HistoryRequest(agent=agent, event_id=event_id), auditing.HistoryReply)

    def audit(self, agent: str, cursor: str | None = None) -> Timed[auditing.AuditReply]:
        return self._page("audit", agent, cursor, auditing.AuditReply)

    def _page(self, route: str, agent: str, cursor: str | None, shape: type[Reply]) -> Timed[Reply]:
        return self._call(route, wire.ListRequest(agent=agent, cursor=cursor).model_dump_json().encode(), shape)

    def _post(self, route: str, request: BaseModel, shape: type[Reply]) -> Timed[Reply]:
        return self._call(route, request.model_dump_json(exclude_none=True).encode(), shape)

    def _call(self, route: str, body: bytes | None, shape: type[Reply]) -> Timed[Reply]:
        method, extensions = "GET" if body is None else "POST", {"trace": self._watch.trace}
        request = self._http.build_request(
            method, _parsed(f"{self._url}/v1/{route}"), content=body, extensions=extensions
        )
        place = f"{method} /v1/{route}"
        start = time.perf_counter()
        self._watch.deadline = deadline = start + self._timeout_s
        try:
            response, content = self._exchange(request, deadline)
        except (httpx.TransportError, TimeoutError) as error:
            if self._abort:
                raise self._abort from None
            if isinstance(error, httpx.TimeoutException) or time.perf_counter() > deadline:
                reason = f"{place} gave no reply within {self._timeout_s:g} s"
                raise CallError(reason, _ms_since(start), "timeout") from error
            raise ConnectionLostError(f"{place} failed: {str(error) or repr(error)}", _ms_since(start)) from error
        except (httpx.DecodingError, OverflowError) as error:
            raise CallError(f"{place} gave an unreadable reply: {error}", _ms_since(start)) from error
        finally:
            self._watch.deadline = None
        ms = _ms_since(start)
        if not response.is_success:
            status = response.status_code
            raise CallError(f"{place} answered {status}: {self._hide(_problem_text(content))[:300]}", ms, status=status)
        try:
            reply = shape() if shape is wire.Done else shape.model_validate_json(content)
        except ValidationError as error:
            fault = error.errors()[0]
            field = ".".join(map(str, fault["loc"])) or "body"
            raise CallError(f"{place} broke the contract: {field}: {fault['msg']}", ms) from error
        timing = _SYSTEM_TIME.search(response.headers.get("server-timing", ""))
        return Timed(reply, ms, float(timing[1]) if timing else None)

    def _exchange(self, request: httpx.Request, deadline: float) -> tuple[httpx.Response, bytearray]:
        def send() -> tuple[httpx.Response, bytearray]:
            if self._abort:
                raise TimeoutError
            response = self._http.send(request, stream=True)
            try:
                content = _read(response)
            finally:
                response.close()
            # A body that ends with its connection looks whole when it has been cut.
            if self._abort or time.perf_counter() > deadline:
                raise TimeoutError
            return response, content

        def pause_after(reply: tuple[httpx.Response, bytearray], _: int) -> float | None:
            return rate_limit_pause_s(reply[0].status_code, reply[0].headers, deadline - time.perf_counter())

        return retried(send, pause_after)


def endless(route: str, ms: float) -> CallError:
    return CallError(f"POST /v1/{route} broke the contract: its pages do not end", ms)


def _read(response: httpx.Response) -> bytearray:
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise OverflowError(f"it is over {MAX_REPLY_BYTES >> 20} MiB")
    return content


def _problem_text(content: bytearray) -> str:
    try:
        problem = wire.Problem.model_validate_json(content)
    except ValidationError:
        problem = wire.Problem()
    return (problem.detail or problem.title or content[:10_000].decode(errors="replace") or "(no body)")[:10_000]


def _ms_since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


class DeadlineWatch:
    """Shuts a connection that outlasts its deadline. A socket's own timeout starts anew with every byte."""

    def __init__(self, check_every_s: float) -> None:
        self.deadline: float | None = None
        """By `time.perf_counter`; None between calls."""
        self._socket: socket.socket | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, args=[check_every_s], name="call deadline", daemon=True).start()

    def trace(self, event: str, info: Mapping[str, Any]) -> None:
        """httpx's `trace` extension, which alone shows the socket before a reply has begun."""
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")

    def cut(self) -> None:
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._closed.set()

    def _watch(self, every_s: float) -> None:
        while not self._closed.wait(every_s):
            if (deadline := self.deadline) is not None and time.perf_counter() > deadline:
                self.cut()
