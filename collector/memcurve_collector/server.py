"""The collector over HTTP. `client.py` is its other end."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Body, Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from starlette.types import Receive, Scope, Send

from memcurve_analysis.samples import MemorySample, Moment, TouchedFiles
from memcurve_collector.gpu import Gpus
from memcurve_collector.live import LiveSeries, LiveWatcher
from memcurve_collector.watch import CollectorError, DiskReading, GpuInfo, WatchSpec

_Stage = Annotated[int, Body()]
_Moment = Annotated[Moment, Body()]


class _Watches:
    def __init__(self) -> None:
        self._by_id: dict[str, LiveWatcher] = {}

    def all(self) -> list[LiveWatcher]:
        return list(self._by_id.values())

    def begin(self, spec: WatchSpec) -> str:
        watcher, id = LiveWatcher(spec), secrets.token_hex(8)
        # A cell that starts over replaces its former self, or both would have the same series.
        for former in [key for key, other in list(self._by_id.items()) if other.labels == watcher.labels]:
            self.end(former)
        self._by_id[id] = watcher
        return id

    def get(self, id: str) -> LiveWatcher:
        if watcher := self._by_id.get(id):
            return watcher
        raise HTTPException(404, "the watch has ended, as it does when the collector is restarted")

    def end(self, id: str) -> None:
        if watcher := self._by_id.pop(id, None):
            watcher.close()


class _HeldWatch(Response):
    """A reply that never ends. The watch lasts as long as its connection, so a crashed controller leaves none."""

    def __init__(self, watches: _Watches, id: str) -> None:
        super().__init__()
        self._watches, self._id = watches, id

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            location = f"/watches/{self._id}".encode()
            await send({"type": "http.response.start", "status": 201, "headers": [(b"location", location)]})
            await send({"type": "http.response.body", "body": b"\n", "more_body": True})
            while (await receive())["type"] != "http.disconnect":
                continue
        finally:
            await run_in_threadpool(self._watches.end, self._id)


def create_app(token: str) -> FastAPI:
    """Watches need the token. Health, metrics and the GPU's name do not."""
    app, watches, gpu = FastAPI(openapi_url=None), _Watches(), Gpus().info
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(LiveSeries(watches.all, gpu))

    async def authorise(authorization: Annotated[str, Header()] = "") -> None:
        if not secrets.compare_digest(authorization.encode(), f"Bearer {token}".encode()):
            raise HTTPException(401, "the token is not the collector's MEMCURVE_COLLECTOR_TOKEN")

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/gpu")
    async def describe_gpu() -> GpuInfo:
        return gpu

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.exception_handler(CollectorError)
    async def refuse(_: Request, error: CollectorError) -> Response:
        return JSONResponse({"detail": str(error)}, 409)

    @app.exception_handler(RequestValidationError)
    async def reject(_: Request, error: RequestValidationError) -> Response:
        # The usual reply repeats the input, which may hold a database's password.
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        return JSONResponse({"detail": "; ".join(faults)}, 422)

    app.include_router(_watch_routes(watches), dependencies=[Depends(authorise)])
    return app


def _watch_routes(watches: _Watches) -> APIRouter:
    routes = APIRouter(prefix="/watches")

    @routes.post("")
    def begin_watch(spec: WatchSpec) -> Response:
        return _HeldWatch(watches, watches.begin(spec))

    @routes.post("/{id}/begin-phase")
    def begin_phase(id: str, stage: _Stage, phase: Annotated[str, Body()]) -> None:
        watches.get(id).begin_phase(stage, phase)

    @routes.post("/{id}/end-phase")
    def end_phase(id: str, stage: _Stage, moment: _Moment) -> MemorySample:
        return watches.get(id).end_phase(stage, moment)

    @routes.post("/{id}/begin-touches")
    def begin_touches(id: str) -> None:
        watches.get(id).begin_touches()

    @routes.post("/{id}/end-touches")
    def end_touches(id: str) -> TouchedFiles:
        return watches.get(id).end_touches()

    @routes.post("/{id}/read-memory")
    def read_memory(id: str, stage: _Stage, moment: _Moment) -> MemorySample:
        return watches.get(id).read_memory(stage, moment)

    @routes.post("/{id}/read-disk")
    def read_disk(id: str) -> DiskReading:
        return watches.get(id).read_disk()

    @routes.post("/{id}/read-files")
    def read_files(id: str) -> DiskReading:
        return watches.get(id).read_files()

    return routes
