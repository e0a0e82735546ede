"""The chat routes: OpenAI's for the systems, and the controller's."""

import asyncio
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from memcurve_models.chat.backend import IN_FLIGHT, ChatRequest, parse_request
from memcurve_models.chat.service import RunChats
from memcurve_models.chat.settings import Role
from memcurve_models.chat.store import ChatStore, forget_replies
from memcurve_models.chat.wire import (
    Account,
    ChatDescription,
    ChatReply,
    ChatSelection,
    ChatUsage,
    Outcome,
    RecordedCall,
    Replay,
)

_ERRORS = {
    "refused": (400, "invalid_request_error", None),
    "too_long": (400, "invalid_request_error", "context_length_exceeded"),
    # Not OpenAI's 429, which clients would retry.
    "cap": (402, "insufficient_quota", "insufficient_quota"),
    "outage": (502, "server_error", None),
}


class ChatRoutes:
    """Chat has threads of its own, so that slow replies never hold up an embedding."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._chats: RunChats | None = None
        self._threads = ThreadPoolExecutor(IN_FLIGHT, "chat")

    def model_name(self, cell: str) -> str | None:
        return self._chats.name("chat", cell) if self._chats else None

    async def completions(self, http: Request) -> Response:
        cell, request = http.path_params["cell"], _parsed(await http.body())
        chats, name = self._serving("chat", cell)
        outcome = await asyncio.get_running_loop().run_in_executor(self._threads, chats.for_system, cell, request)
        if outcome.reply is None:
            return _error(outcome)
        if not request.stream:
            return Response(completion(outcome.reply, name), media_type="application/json")
        with_usage = bool((request.stream_options or {}).get("include_usage"))
        return Response(events(outcome.reply, name, with_usage=with_usage), media_type="text/event-stream")

    def control(self) -> APIRouter:
        routes = APIRouter(prefix="/chat")

        @routes.put("", status_code=204)
        def select(selection: ChatSelection) -> None:
            earlier, self._chats = self._chats, None
            if earlier:
                earlier.spent()
                # It may be in the middle of a download.
                threading.Thread(target=earlier.close, daemon=True).start()
            self._chats = RunChats(selection, self._folder) if selection.models or selection.replayed else None

        @routes.get("/accounts/{account}/models/{role}")
        def describe(account: str, role: Role) -> ChatDescription:
            return self._serving(role, account)[0].describe(role)

        @routes.post("/accounts/{account}/models/{role}")
        async def complete(
            account: str, role: Role, http: Request, may_think: bool = False, reading: int = 0
        ) -> Outcome:
            chats, request = self._serving(role, account)[0], _parsed(await http.body())
            call = partial(chats.for_lab, role, request, may_think=may_think, reading=reading)
            return await asyncio.get_running_loop().run_in_executor(self._threads, call)

        @routes.post("/accounts/{account}/take")
        async def take(account: str) -> Account:
            return self._serving("chat", account)[0].take_account(account)

        @routes.get("/spent")
        def spent() -> ChatUsage:
            if self._chats is None:
                raise HTTPException(404, "The gateway has no chat model selected, as after a restart.")
            return self._chats.spent()

        @routes.get("/adaptations")
        def adaptations() -> dict[Role, list[str]]:
            return self._chats.adaptations() if self._chats else {}

        @routes.delete("/runs/{run}")
        def forget(run: str) -> int:
            return forget_replies(self._folder, run)

        routes.include_router(self._recordings())
        return routes

    def _recordings(self) -> APIRouter:
        routes = APIRouter()

        @routes.put("/accounts/{account}/recording", status_code=204)
        def begin_recording(account: str, cell: Annotated[str, Body(embed=True)]) -> None:
            self._serving("chat", account)[0].begin_recording(account, cell)

        @routes.get("/accounts/{account}/recording")
        def replay(account: str) -> Replay:
            return self._serving("chat", account)[0].replay(account)

        @routes.post("/runs/{run}/recording", status_code=204)
        def add_recorded(run: str, calls: Annotated[list[RecordedCall], Body(embed=True)]) -> None:
            with closing(ChatStore(self._folder)) as store:
                store.record(run, calls)

        @routes.get("/runs/{run}/recording")
        def recording(run: str, after: int) -> list[tuple[int, RecordedCall]]:
            with closing(ChatStore(self._folder)) as store:
                return store.recorded_after(run, after)

        return routes

    def _serving(self, role: Role, account: str) -> tuple[RunChats, str]:
        if (chats := self._chats) and (name := chats.name(role, account)):
            return chats, name
        raise HTTPException(
            404,
            f"The gateway has no {role} model for {account}. Name one in the plan, as models.{role}, or by --{role}.",
        )


def _parsed(body: bytes) -> ChatRequest:
    try:
        return parse_request(body)
    except ValidationError:
        raise
    except ValueError as error:
        raise HTTPException(400, f"The body is not JSON: {error}.") from error


def _error(outcome: Outcome) -> Response:
    status, kind, code = _ERRORS[outcome.failure or "outage"]
    error = {"message": f"{outcome.reason}.", "type": kind, "param": None, "code": code}
    # The gateway has retried already. OpenAI's and Anthropic's clients obey this header.
    return JSONResponse({"error": error}, status, headers={"x-should-retry": "false"})


def completion(reply: ChatReply, model: str) -> bytes:
    choice = {"index": 0, "message": _message(reply), "logprobs": None, "finish_reason": reply.finish_reason}
    return orjson.dumps(_head("chat.completion", model) | {"choices": [choice], "usage": _usage(reply)})


def events(reply: ChatReply, model: str, *, with_usage: bool) -> bytes:
    """The whole message in one chunk. It was awaited whole, so that it could be retried and counted."""
    head, delta = _head("chat.completion.chunk", model), _message(reply)
    if reply.tool_calls:
        delta["tool_calls"] = [{"index": index, **call} for index, call in enumerate(reply.tool_calls)]
    chunks = [
        head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": reply.finish_reason}]},
        *([head | {"choices": [], "usage": _usage(reply)}] if with_usage else []),
    ]
    return b"".join(b"data: " + orjson.dumps(chunk) + b"\n\n" for chunk in chunks) + b"data: [DONE]\n\n"


def _head(kind: str, model: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{secrets.token_hex(12)}", "object": kind, "created": int(time.time()), "model": model}


def _message(reply: ChatReply) -> dict[str, Any]:
    return {
        "role": "assistant",
        "content": reply.text,
        **({"tool_calls": reply.tool_calls} if reply.tool_calls else {}),
    }


def _usage(reply: ChatReply) -> dict[str, int]:
    # OpenAI's clients require numbers here. The meter keeps "unknown" apart from zero.
    prompt, generated = reply.prompt_tokens or 0, reply.completion_tokens or 0
    return {"prompt_tokens": prompt, "completion_tokens": generated, "total_tokens": prompt + generated}
