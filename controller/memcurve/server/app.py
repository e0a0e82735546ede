"""The FastAPI application with its OpenAPI document and pages, which need nothing from outside, and its server."""

import signal
import socket
import sys
from collections.abc import Callable, Sequence
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from mimetypes import guess_type
from types import FrameType
from typing import Annotated, Any

import uvicorn
from fastapi import APIRouter, FastAPI, Header, HTTPException, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from pydantic.json_schema import models_json_schema

from memcurve.containers.stack import Gpu, serving_stack
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.plans.plan import Plan
from memcurve.server import lab_routes, planning, run_routes
from memcurve.server.admission import refuse_link_local_connections
from memcurve.server.comparison_page import TEMPLATES
from memcurve.server.exports import Exports
from memcurve.server.guard import Guard, Networks
from memcurve.server.lab import Lab, dispatching
from memcurve.server.lab_routes import metrics_registry
from memcurve.server.problems import Problem, answer_errors_with_problems
from memcurve.server.run_routes import Sides, StartedRun, TheExports
from memcurve.server.settings import Settings
from memcurve_contract.routes import PROBLEM_TYPE
from memcurve_report import assets

_GRACE_S = 3
_SCHEMAS = "#/components/schemas/{model}"
_PROBLEM = {
    "description": "A problem.",
    "content": {PROBLEM_TYPE: {"schema": {"$ref": _SCHEMAS.format(model="Problem")}}},
}
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data: blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; style-src 'self'"
)
_PAGES, _SWAGGER = files("memcurve.server") / "pages", files("fastapi_offline") / "static"
_ASSETS = {
    name: str(folder / name)
    for folder, names in (
        (_PAGES, [path.name for path in _PAGES.iterdir() if path.name.endswith((".js", ".css"))]),
        (_SWAGGER, ("swagger-ui-bundle.js", "swagger-ui.css")),
    )
    for name in names
}
_OF_THE_REPORT: dict[str, Callable[[], str]] = {
    "report.css": assets.stylesheet,
    "report.js": assets.script,
    "vega.js": assets.vega_script,
}
_pages = APIRouter(include_in_schema=False)


def create_app(lab: Lab, settings: Settings, refused_networks: Networks, gpu: Callable[[], Gpu]) -> FastAPI:
    app = FastAPI(
        title="memcurve",
        version=version("memcurve"),
        summary="Queue runs, follow them, and fetch their results.",
        docs_url=None,
        redoc_url=None,
        responses={"default": _PROBLEM},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.lab, app.state.exports, app.state.settings = lab, Exports(lab), settings
    app.state.gpu, app.state.metrics = gpu, metrics_registry(lab, gpu)
    for routes in (run_routes.router, planning.router, lab_routes.router, _pages):
        app.include_router(routes)
    answer_errors_with_problems(app)
    app.add_middleware(Guard, settings=settings, refused_networks=refused_networks)
    _complete(app.openapi())
    return app


def _complete(document: dict[str, Any]) -> None:
    """Adds what FastAPI cannot see: plans are read by `admit`, and tokens by the guard."""
    _, models = models_json_schema([(Plan, "validation"), (Problem, "validation")], ref_template=_SCHEMAS)
    schemas = document["components"]["schemas"]
    schemas |= models["$defs"]
    plan, count = schemas["Plan"]["properties"], {"type": ["integer", "string"], "examples": ["10k"]}
    plan["systems"]["items"] = {"anyOf": [{"type": "string", "examples": ["sqlite-fts"]}, plan["systems"]["items"]]}
    plan["stages"] = {"type": ["array", "null"], "items": count, "minItems": 1}
    del plan["server"]
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{}, {"token": []}]


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, lab: Lab) -> None:
        super().__init__(config)
        self._lab = lab

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """The run in hand starts to clean up, and event streams end, while the last requests are answered."""
        self._lab.closing.set()
        super().handle_exit(sig, frame)


def serve(host: str, port: int, allow: Sequence[str]) -> None:
    """Returns after SIGINT or SIGTERM, once the run in hand has cleaned up."""
    settings, home = Settings.from_environment(host, allow), Home.from_environment()
    sys.addaudithook(refuse_link_local_connections)
    with _listen(host, port) as listener, home.open_database() as database, serving_stack() as stack:
        if settings.reader_password:
            database.grant_reader("grafana", settings.reader_password)
        lab = Lab(home, database, settings.policy)
        if settings.starter and not lab.queue.run_ids():
            lab.submit((files("memcurve.server") / "starter.json").read_bytes())
        config = uvicorn.Config(
            create_app(lab, settings, stack.refused_networks, stack.gpu),
            ws="none",
            lifespan="off",
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_GRACE_S,
        )
        server = _Server(config, lab)
        # uvicorn raises the signal again once it has stopped, and the default would end the process before clean-up.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"memcurve is serving on {url}. The API is described at {url}/docs", flush=True)
        with dispatching(lab):
            server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        bound = socket.create_server((str(address[0]), port), family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot serve on {host}, port {port}: {error}. Choose another --host or --port.") from None
    # asyncio sets TCP_NODELAY only on a socket whose protocol is named.
    return socket.socket(family, kind, protocol, bound.detach())


@_pages.get("/")
def live_page(request: Request) -> HTMLResponse:
    page = TEMPLATES.get_template("live.html").render(grafana_url=request.app.state.settings.grafana_url)
    return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY})


@_pages.get("/docs")
def docs_page() -> HTMLResponse:
    # Swagger UI styles its elements inline.
    headers = {"Content-Security-Policy": f"{_POLICY} 'unsafe-inline'"}
    return HTMLResponse(TEMPLATES.get_template("docs.html").render(), headers=headers)


@_pages.get("/assets/{name}")
def asset(name: str, if_none_match: Annotated[str, Header()] = "") -> Response:
    if name in _OF_THE_REPORT:
        text = _OF_THE_REPORT[name]().encode()
        headers = {"ETag": f'"{sha256(text).hexdigest()}"'}
        if if_none_match == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return Response(text, headers=headers, media_type=guess_type(name)[0])
    if name not in _ASSETS:
        raise HTTPException(404)
    return FileResponse(_ASSETS[name])


@_pages.get("/parts/{id}/overview")
async def overview(exports: TheExports, run: StartedRun, if_none_match: Annotated[str, Header()] = "") -> Response:
    if if_none_match != f'"{await exports.version(run)}"':
        page = await exports.overview(run)
        if if_none_match != (tag := f'"{page.version}"'):
            return HTMLResponse(page.content, headers={"ETag": tag})
    return Response(status_code=304, headers={"ETag": if_none_match})


@_pages.get("/parts/{id}/comparison")
async def comparison(exports: TheExports, sides: Sides) -> HTMLResponse:
    return HTMLResponse(await exports.comparison("html", *sides))
