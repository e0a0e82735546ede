"""The FastAPI application, and its OpenAPI document."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from memcurve.plans.plan import Plan
from memcurve.server import delete_routes, lab_routes, page_routes, run_routes
from memcurve.server.exports import Exports
from memcurve.server.guard import Guard, Networks
from memcurve.server.lab import Lab
from memcurve.server.metrics import GpuChoice, metrics_registry
from memcurve.server.problems import Problem, answer_errors_with_problems
from memcurve.server.settings import Settings
from memcurve_contract.routes import PROBLEM_TYPE

_SCHEMAS = "#/components/schemas/{model}"
_PROBLEM = {
    "description": "A problem.",
    "content": {PROBLEM_TYPE: {"schema": {"$ref": _SCHEMAS.format(model="Problem")}}},
}


def create_app(lab: Lab, settings: Settings, refused_networks: Networks, gpu: Callable[[], GpuChoice]) -> FastAPI:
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
    for routes in (run_routes, delete_routes, lab_routes, page_routes):
        app.include_router(routes.router)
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
