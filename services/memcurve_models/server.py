"""The gateway's HTTP routes: OpenAI's and Cohere's for the systems, and the controller's behind a token."""

import base64
import hmac
import json
import math
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Body, Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field, SecretStr, ValidationError
from starlette.exceptions import HTTPException

from memcurve_models.chat.routes import ChatRoutes
from memcurve_models.control import Description, Usage
from memcurve_models.embedder import EmbeddingFailed, Vectors
from memcurve_models.gateway import Gateway, WrongPhase, own_ram_bytes, total
from memcurve_models.settings import EmbedderSettings, ModelUnavailable, RerankerSettings


class _EmbeddingsRequest(BaseModel):
    input: Any
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = None


class _RerankRequest(BaseModel):
    """Cohere's. Its texts are checked apart, since pydantic refuses half of a surrogate pair."""

    query: Any
    documents: list[Any]
    top_n: int | None = Field(default=None, ge=1)
    return_documents: bool | None = False


class _Select(BaseModel):
    settings: EmbedderSettings
    key: SecretStr | None


def create_app(gateway: Gateway, token: str) -> FastAPI:
    """Only what needs the model runs in threads, so the other routes answer however long it takes."""
    app = FastAPI(openapi_url=None)
    refusals = (HTTPException, RequestValidationError, ValidationError, EmbeddingFailed, ModelUnavailable, WrongPhase)
    for kind in (*refusals, Exception):
        app.add_exception_handler(kind, _error_reply)

    chat = ChatRoutes(gateway.folders.cache)
    app.add_route("/cells/{cell}/v1/chat/completions", chat.completions, ["POST"])

    @app.post("/cells/{cell}/v1/embeddings")
    async def embeddings(cell: str, request: Request) -> Response:
        reply = await run_in_threadpool(_answer, gateway, cell, await request.body())
        return Response(reply, media_type="application/json")

    @app.post("/cells/{cell}/v1/rerank")
    async def rerank(cell: str, request: Request) -> Response:
        reply = await run_in_threadpool(_rerank, gateway, cell, await request.body())
        return Response(reply, media_type="application/json")

    @app.get("/cells/{cell}/v1/models")
    async def models(cell: str) -> dict[str, Any]:
        names = filter(None, (gateway.model_name(), chat.model_name(cell)))
        data = [{"id": name, "object": "model", "created": 0, "owned_by": "memcurve"} for name in names]
        return {"object": "list", "data": data}

    @app.get("/health")
    async def health() -> dict[str, bool]:
        return {"ready": True}

    @app.get("/gpu")
    def gpu() -> dict[str, str]:
        from memcurve_models.device import try_gpu  # A gateway for a server does without onnxruntime.

        return try_gpu()

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(gateway.metrics(), media_type=CONTENT_TYPE_LATEST)

    app.include_router(_control_routes(gateway, chat, token))
    return app


def _control_routes(gateway: Gateway, chat: ChatRoutes, token: str) -> APIRouter:
    async def authorise(request: Request) -> None:
        if not hmac.compare_digest(request.headers.get("Authorization", "").encode(), f"Bearer {token}".encode()):
            raise HTTPException(401, "The control routes need the gateway's bearer token.")

    routes = APIRouter(prefix="/control", dependencies=[Depends(authorise)])
    routes.include_router(chat.control())

    @routes.put("/model", status_code=204)
    async def select(body: _Select) -> None:
        gateway.select(body.settings, body.key.get_secret_value() if body.key else None)

    @routes.get("/model")
    def describe() -> Description:
        return gateway.describe()

    @routes.put("/reranker", status_code=204)
    async def select_reranker(settings: RerankerSettings) -> None:
        gateway.select_reranker(settings)

    @routes.get("/reranker")
    def describe_reranker(load: bool) -> Description | None:
        return gateway.describe_reranker(load=load)

    @routes.get("/ram")
    async def ram() -> dict[str, int | None]:
        return {"bytes": own_ram_bytes()}

    @routes.post("/cells/{cell}/begin", status_code=204)
    async def begin(
        cell: str, phase: Annotated[str, Body(embed=True)], cached: Annotated[bool, Body(embed=True)]
    ) -> None:
        gateway.begin_phase(cell, phase, cached=cached)

    @routes.post("/cells/{cell}/end")
    def end(cell: str) -> Usage:
        return gateway.end_phase(cell)

    @routes.post("/cells/{cell}/warm", status_code=204)
    def warm(cell: str, texts: Annotated[list[str], Body(embed=True)]) -> None:
        gateway.warm(cell, texts)

    @routes.post("/forget")
    def forget(run: Annotated[str, Body(embed=True)]) -> dict[str, int]:
        return {"removed": gateway.forget(run)}

    return routes


def _parsed(body: bytes) -> Any:
    try:
        # The faster parsers refuse half of a surrogate pair, which text cut by UTF-16 length can hold.
        return json.loads(body)
    except ValueError as error:
        raise HTTPException(400, f"The body is not JSON: {error}.") from error


def _rerank(gateway: Gateway, cell: str, body: bytes) -> str:
    request = _RerankRequest.model_validate(_parsed(body))
    texts: list[Any] = [one.get("text") if isinstance(one, dict) else one for one in request.documents]
    if not all(isinstance(text, str) for text in (request.query, *texts)):
        raise HTTPException(400, 'query must be a string, and each of documents a string or {"text": a string}.')
    logits = gateway.rerank(cell, request.query, texts)
    results = [
        {"index": index, "relevance_score": 1 / (1 + math.exp(min(-logits[index], 700)))}
        | ({"document": {"text": texts[index]}} if request.return_documents else {})
        for index in sorted(range(len(texts)), key=lambda index: -logits[index])[: request.top_n]
    ]
    return json.dumps({"results": results})


def _answer(gateway: Gateway, cell: str, body: bytes) -> bytes:
    request = _EmbeddingsRequest.model_validate(_parsed(body))
    model = gateway.describe()
    if request.dimensions not in (None, model.dimensions):
        raise HTTPException(
            400, f"{model.name} gives {model.dimensions} dimensions, not {request.dimensions}. Leave dimensions out."
        )
    embeddings = gateway.embed(cell, _texts(request.input))
    data = [
        {"object": "embedding", "index": index, "embedding": _encoded(embedding.vector, request.encoding_format)}
        for index, embedding in enumerate(embeddings)
    ]
    # OpenAI's clients require a number here. The meter keeps "unknown" apart from zero.
    tokens = total(embedding.tokens for embedding in embeddings) or 0
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    reply = {"object": "list", "data": data, "model": model.name, "usage": usage}
    return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)


def _texts(given: object) -> list[str]:
    if isinstance(given, str):
        return [given]
    if isinstance(given, list) and given:
        if all(isinstance(text, str) for text in given):
            return given
        if isinstance(given[0], int | list):
            raise HTTPException(
                400,
                "input holds token ids, which belong to another model's tokenizer. "
                "Send text (in LangChain, set check_embedding_ctx_length=False).",
            )
    raise HTTPException(400, "input must be a string, or a list of at least one string.")


def _encoded(vector: Vectors, encoding_format: str | None) -> Vectors | str:
    return base64.b64encode(vector.tobytes()).decode() if encoding_format == "base64" else vector


async def _error_reply(_: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            status, message = error.status_code, error.detail
        case ValidationError() | RequestValidationError():
            fault = error.errors()[0]
            status, message = 400, f"{'.'.join(map(str, fault['loc'])) or 'The body'}: {fault['msg']}."
        case EmbeddingFailed():
            status, message = error.status, f"{error}."
        case ModelUnavailable():
            status, message = 503, str(error)
        case WrongPhase():
            status, message = 409, str(error)
        case _:
            status, message = 500, f"The gateway failed: {type(error).__name__}: {error}"
    kind = "invalid_request_error" if status < 500 else "server_error"
    return JSONResponse({"error": {"message": message, "type": kind, "param": None, "code": None}}, status)
