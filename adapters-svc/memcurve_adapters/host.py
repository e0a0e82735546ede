"""The FastAPI application in front of a Memory: tokens, limits, timing, errors, and the call for each route."""

import hmac
import secrets
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

from memcurve_adapters.memory import Memory, Query, RefusalError
from memcurve_adapters.products.loop import finished
from memcurve_adapters.turns import Turns, concurrency_of
from memcurve_contract import auditing, wire
from memcurve_contract.routes import PROBLEM_TYPE, ROUTES, Route

_OPTIONAL_METHODS = {
    "settle": "settle",
    "consolidate": "consolidate",
    "count": "count",
    "list": "list_memories",
    "forget": "forget",
    "explain": "explain_retrieval",
    "receipts": "list_receipts",
    "history": "fact_history",
    "audit": "audit_log",
}
_FLAGS = ("idempotent", "durable", "filter")
_JSON = "application/json"
_ABSENT_WHEN_NULL = ("agent", "answer")


def create_app(name: str, turns: Turns, token: str | None = None) -> FastAPI:
    """Serves the memory, calling it only on its own threads, so that /v1/info answers during a long call."""
    host = _Host(describe(name, turns.memory), turns, token)
    app = FastAPI(openapi_url=None, redirect_slashes=False, exception_handlers={HTTPException: _refusal})
    for route in ROUTES.values():
        # Plain routes: FastAPI's own parsing of a body would add to every system's measured time.
        app.add_route(route.path, host.endpoint(route), methods=[route.method])
    return app


class _Host:
    def __init__(self, info: wire.Info, turns: Turns, token: str | None) -> None:
        self._info = info
        self._memory = turns.memory
        self._turns = turns
        self._token = token
        self._new_names: dict[str, str] = {}

    def endpoint(self, route: Route) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            self._authorise(request)
            if route.name == "info":
                return Response(self._info.model_dump_json(), media_type=_JSON)
            if route.optional:
                self._require(route.name)
            body = await _parse(route, request)
            self._admit(body)
            return await self._turns.take(route.name, getattr(body, "agent", ""), lambda: self._call(route, body))

        return answer

    def _authorise(self, request: Request) -> None:
        if not self._token:
            return
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(token.encode("latin-1"), self._token.encode()):
            remedy = "Send this service's token as Authorization: Bearer TOKEN."
            raise HTTPException(401, remedy, {"WWW-Authenticate": "Bearer"})

    def _require(self, capability: str) -> None:
        if capability not in self._info.capabilities:
            raise HTTPException(501, f"{self._info.name} lacks the capability {capability}. /v1/info lists its own.")

    def _admit(self, body: BaseModel) -> None:
        if isinstance(body, wire.StoreRequest) and len(body.events) > self._info.max_batch:
            limit = self._info.max_batch
            raise HTTPException(413, f"events: {len(body.events)} is above max_batch. Send at most {limit} at a time.")
        if isinstance(body, wire.RetrieveRequest | wire.CountRequest) and body.filter is not None:
            self._require("filter")

    def _reply(self, route: Route, body: BaseModel) -> BaseModel:
        """A system that cannot clear an agent starts it over under a name that it has not seen."""
        agent = getattr(body, "agent", "")
        if route.name == "clear" and type(self._memory).clear is Memory.clear:
            self._new_names[agent] = secrets.token_hex(8)
            return wire.Done()
        if not (new_name := self._new_names.get(agent)):
            return CALLS[route.name](self._memory, body)
        reply = CALLS[route.name](self._memory, body.model_copy(update={"agent": new_name}))
        return reply.model_copy(update={"agent": agent}) if vars(reply).get("agent") == new_name else reply

    def _call(self, route: Route, body: BaseModel) -> Response:
        try:
            started = time.perf_counter()
            reply = self._reply(route, body)
            timing = f"system;dur={(time.perf_counter() - started) * 1000:.3f}"
            absent = {field for field in _ABSENT_WHEN_NULL if vars(reply).get(field) is None}
            return Response(reply.model_dump_json(exclude=absent), headers={"Server-Timing": timing}, media_type=_JSON)
        except RefusalError as error:
            return _problem(422, str(error))
        except Exception as error:
            traceback.print_exc()
            return _problem(500, f"{self._info.name} failed in {route.name}: {_cause(error)}")


def _cause(error: Exception) -> str:
    """With the line of the system's own code, which is the first that is not the host's."""
    said = wire.describe_faults(error) if isinstance(error, ValidationError) else repr(error)
    frames = ((Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__))
    own = (f" ({path.name}, line {line})" for path, line in frames if path.parent != Path(__file__).parent)
    return said if isinstance(error, ValidationError) else said + next(own, "")


async def _parse(route: Route, request: Request) -> BaseModel:
    try:
        if route.request:
            return route.request.model_validate_json(await request.body())
        return SizeRequest(agent=request.query_params.get("agent"))
    except ValidationError as error:
        raise HTTPException(422, wire.describe_faults(error)) from None


async def _refusal(request: Request, error: HTTPException) -> Response:
    detail = error.detail
    if error.status_code in (404, 405):
        known = ", ".join(f"{route.method} {route.path}" for route in ROUTES.values())
        detail = f"{request.method} {request.url.path} is not in the contract. Use one of: {known}."
    return _problem(error.status_code, detail, error.headers)


def _problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    problem = wire.Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return Response(problem.model_dump_json(), status, headers, PROBLEM_TYPE)


class SizeRequest(BaseModel):
    """The query string of snapshot-size."""

    agent: wire.Name | None = None


def describe(name: str, memory: Memory) -> wire.Info:
    """The reply to /v1/info."""
    defined = [
        capability
        for capability, method in _OPTIONAL_METHODS.items()
        if getattr(type(memory), method) is not getattr(Memory, method)
    ]
    return wire.Info(
        contract=wire.CONTRACT_VERSION,
        name=name,
        version=memory.version,
        capabilities=defined + [flag for flag in _FLAGS if getattr(memory, flag)],
        max_batch=memory.max_batch,
        keeps_nothing=memory.keeps_nothing,
        forgets_by_design=memory.forgets_by_design,
        idle_s=memory.idle_s,
        audit_origins=dict(memory.audit_origins) or None,
        after_clear="kept" if type(memory).clear is Memory.clear else memory.after_clear,
        concurrency=concurrency_of(memory),
    )


def _store(memory: Memory, request: wire.StoreRequest) -> wire.StoreReply:
    if request.events:
        finished(memory.store(request.agent, request.events))
    return wire.StoreReply(stored=len(request.events))


def _retrieve(memory: Memory, request: wire.RetrieveRequest) -> wire.RetrieveReply:
    query = Query(request.query, request.k, request.time, request.filter)
    return finished(memory.reply(request.agent, query))


def _explain(memory: Memory, request: wire.RetrieveRequest) -> auditing.ExplainReply:
    query = Query(request.query, request.k, request.time, request.filter)
    return auditing.ExplainReply(candidates=finished(memory.explain_retrieval(request.agent, query)))


def _history(memory: Memory, request: auditing.HistoryRequest) -> auditing.HistoryReply:
    return auditing.HistoryReply(versions=finished(memory.fact_history(request.agent, request.event_id)))


def _clear(memory: Memory, request: wire.AgentRequest) -> wire.Done:
    finished(memory.clear(request.agent))
    return wire.Done()


def _consolidate(memory: Memory, request: wire.AgentRequest) -> wire.Done:
    finished(memory.consolidate(request.agent))
    return wire.Done()


CALLS: dict[str, Callable[[Memory, Any], BaseModel]] = {
    "store": _store,
    "retrieve": _retrieve,
    "snapshot-size": lambda memory, request: finished(memory.snapshot_size(request.agent)),
    "clear": _clear,
    "settle": lambda memory, request: wire.SettleReply(settled=finished(memory.settle(request.agent))),
    "consolidate": _consolidate,
    "count": lambda memory, request: wire.CountReply(
        count=finished(memory.count(request.agent, request.query, request.filter))
    ),
    "list": lambda memory, request: finished(memory.list_memories(request.agent, request.cursor)),
    "forget": lambda memory, request: wire.ForgetReply(
        forgotten=finished(memory.forget(request.agent, request.event_ids))
    ),
    "explain": _explain,
    "receipts": lambda memory, request: finished(memory.list_receipts(request.agent, request.cursor)),
    "history": _history,
    "audit": lambda memory, request: finished(memory.audit_log(request.agent, request.cursor)),
}
