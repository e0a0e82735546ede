"""The routes that concern no one run, and the controller's Prometheus series."""

import errno
import os
from collections import Counter
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from pydantic import BaseModel, ConfigDict, ValidationError

from memcurve.containers.stack import Gpu
from memcurve.plans.plan import Url
from memcurve.plans.prerequisites import lacks
from memcurve.remote.status import RunStatus, describe
from memcurve.server.admission import LINK_LOCAL, leads_to_link_local
from memcurve.server.lab import Lab
from memcurve.server.permissions import foreign_variable
from memcurve.server.problems import Fault, RefusedError, refusal
from memcurve.server.run_routes import TheLab
from memcurve.server.uploads import Upload
from memcurve_adapters.manifest import Parameter, packaged_systems
from memcurve_analysis.manifest import RunState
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
    lacks: list[str]
    """What this lab would need to run it as a plain process, with its default settings."""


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
    """The packaged systems, with their parameters and what this lab lacks for each."""
    return [System.model_validate(dict(system) | {"lacks": lacks(system)}) for system in packaged_systems().values()]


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


def metrics_registry(lab: Lab, gpu: Callable[[], Gpu]) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_LabSeries(lab, gpu))
    ProcessCollector(registry=registry)
    return registry


class _LabSeries(Collector):
    """Read from the database at each scrape."""

    def __init__(self, lab: Lab, gpu: Callable[[], Gpu]) -> None:
        self._lab, self._gpu = lab, gpu
        self._ended: dict[str, RunState] = {}

    def collect(self) -> Iterator[GaugeMetricFamily]:
        counts, going = self._runs()
        runs = GaugeMetricFamily("memcurve_runs", "Runs in each state.", labels=["state"])
        for state in get_args(RunState):
            runs.add_metric([state], counts[state])
        ratio = GaugeMetricFamily("memcurve_run_progress_ratio", "How far a running run has come.", labels=["run"])
        stored = GaugeMetricFamily(
            "memcurve_events_stored", "Events stored in the cell in hand.", labels=["run", "system", "params", "repeat"]
        )
        for run in going:
            ratio.add_metric([run.id], run.progress.ratio)
            for cell in run.cells:
                if cell.number == run.progress.cell:
                    stored.add_metric([run.id, cell.system, cell.params, str(cell.repeat)], run.progress.events_stored)
        gpu = GaugeMetricFamily("memcurve_lab_gpu_info", "The GPU, or why there is none.", labels=["device", "reason"])
        choice = self._gpu()
        gpu.add_metric([choice.device, choice.reason], 1)
        yield from (runs, ratio, stored, gpu)

    def _runs(self) -> tuple[Counter[RunState], list[RunStatus]]:
        """Reads the manifest of a run that has ended only once, so that a scrape stays cheap in an old lab."""
        queue = self._lab.queue
        known = queue.run_ids()
        settled = set(self._ended) - {job.run for job in queue.unfinished()}
        fresh = [describe(*found) for found in queue.look_up([run for run in known if run not in settled])]
        states = {run: self._ended[run] for run in known if run in settled} | {run.id: run.state for run in fresh}
        self._ended = {run: state for run, state in states.items() if state not in ("queued", "running")}
        return Counter(states.values()), [run for run in fresh if run.state == "running"]
