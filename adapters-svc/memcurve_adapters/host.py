"""The FastAPI application in front of a Memory: tokens, limits, timing and errors."""

import asyncio
import hmac
import secrets
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Executor
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

from memcurve_adapters.calls import CALLS, SizeRequest, describe
from memcurve_adapters.memory import Memory, RefusalError
from memcurve_contract import wire
from memcurve_contract.routes import PROBLEM_TYPE, ROUTES, Route

_JSON = "application/json"
_ABSENT_WHEN_NULL = ("agent", "answer")


def create_app(name: str, memory: Memory, thread: Executor, token: str | None = None) -> FastAPI:
    """Serves `memory`, calling it only on `thread`, so that /v1/info answers during a long call."""
    host = _Host(describe(name, memory), memory, thread, token)
    app = FastAPI(openapi_url=None, redirect_slashes=False, exception_handlers={HTTPException: _refusal})
    for route in ROUTES.values():
        # Plain routes: FastAPI's own parsing of a body would add to every system's measured time.
        app.add_route(route.path, host.endpoint(route), methods=[route.method])
    return app


class _Host:
    def __init__(self, info: wire.Info, memory: Memory, thread: Executor, token: str | None) -> None:
        self._info = info
        self._memory = memory
        self._thread = thread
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
            return await asyncio.get_running_loop().run_in_executor(self._thread, self._call, route, body)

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
            return _problem(500, f"{self._info.name} failed in {route.name}: {error!r}")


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
