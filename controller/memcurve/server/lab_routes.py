"""The routes that concern no one run."""

import errno
import os
from importlib.metadata import version
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel, ConfigDict, ValidationError

from memcurve.plans.plan import Url
from memcurve.server.addresses import LINK_LOCAL, leads_to_link_local
from memcurve.server.faults import Fault, RefusedError, refusal
from memcurve.server.permissions import foreign_variable
from memcurve.server.run_routes import TheLab
from memcurve.server.uploads import Upload
from memcurve_adapters.manifest import Parameter, packaged_systems
from memcurve_contract.check import check_service
from memcurve_contract.check.service import RuleResult
from memcurve_contract.check.transport import UnreachableError

_FILE_BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}

router = APIRouter(tags=["lab"])


class System(BaseModel):
    """A packaged system."""

    name: str
    summary: str
    verified: str
    models: list[str]
    params: dict[str, Parameter]


class CheckRequest(BaseModel):
    """An outside service."""

    model_config = ConfigDict(extra="forbid")

    url: Url
    token_env: str | None = None
    """A variable of the server's, named MEMCURVE_TOKEN_*."""


_CHECK_BODY = {"required": True, "content": {"application/json": {"schema": CheckRequest.model_json_schema()}}}


class CheckReply(BaseModel):
    """How a service fared against the contract."""

    conforms: bool
    findings: list[RuleResult]


class Gpu(BaseModel):
    """The device that the lab uses, or `none` and why."""

    model_config = ConfigDict(from_attributes=True)

    device: str
    reason: str


class Health(BaseModel):
    """The server answers, and so does its database."""

    status: Literal["ok"] = "ok"
    version: str
    gpu: Gpu


@router.post("/v1/workloads", status_code=201, openapi_extra={"requestBody": _FILE_BODY})
async def upload_workload(
    lab: TheLab, request: Request, name: Annotated[str, Query(description="As the results show it.")] = "upload"
) -> Upload:
    """Stores a file of events or of questions, sent as the raw body."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "Send the file itself as the body, as `curl --data-binary @FILE` does, not a form.")
    try:
        return await lab.uploads.receive(name, request.stream())
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise HTTPException(507, "The server has no room for this file. Free some in its MEMCURVE_HOME.") from None


@router.get("/v1/systems")
def list_systems() -> list[System]:
    """The packaged systems, with their parameters."""
    return [System.model_validate(system, from_attributes=True) for system in packaged_systems().values()]


async def _check_request(request: Request) -> CheckRequest:
    """Whatever its Content-Type, as a plan is, since `curl -d` calls JSON a form."""
    try:
        return CheckRequest.model_validate_json(await request.body())
    except ValidationError as error:
        raise RefusedError([Fault.at(fault["loc"], f"{fault['msg']}.") for fault in error.errors()]) from None


@router.post("/v1/check", openapi_extra={"requestBody": _CHECK_BODY})
def check_adapter(service: Annotated[CheckRequest, Depends(_check_request)]) -> CheckReply:
    """Checks a service against the adapter contract, as `memcurve check` does."""
    if faults := list(foreign_variable(["token_env"], service.token_env)):
        raise RefusedError(faults)
    token = os.environ.get(service.token_env) if service.token_env else None
    if service.token_env and not token:
        raise refusal(["token_env"], f"{service.token_env} is not set on the server. Have its operator export it.")
    if leads_to_link_local(service.url):
        raise refusal(["url"], LINK_LOCAL)
    try:
        findings = check_service(service.url, token)
    except UnreachableError as error:
        raise refusal(["url"], str(error)) from None
    return CheckReply(conforms=all(finding.verdict != "broken" for finding in findings), findings=findings)


@router.get("/health", include_in_schema=False)
@router.get("/v1/health", openapi_extra={"security": []})
def get_health(lab: TheLab, request: Request) -> Health:
    """The version, and the GPU or why there is none. Needs no token, and is also at /health. 503 with no database."""
    lab.queue.unfinished()
    return Health(version=version("memcurve"), gpu=Gpu.model_validate(request.app.state.gpu()))


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_metrics(request: Request) -> Response:
    """For Prometheus."""
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)
