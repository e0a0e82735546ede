"""What helps to write a plan: the suites and data sets that it can name, and an estimate of what it would take."""

import asyncio
from functools import cache
from importlib import import_module
from pathlib import Path

from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from memcurve.choosing.estimate import estimate_plan
from memcurve.choosing.rates import ASSUMED
from memcurve.home import Home
from memcurve.plans.source import PlanError, checked_plan
from memcurve.plans.suites import DATA_SETS, SUITES
from memcurve.progress import Progress
from memcurve.server.admission import admit
from memcurve.server.run_routes import PLAN_BODY, TheExports, TheLab
from memcurve.server.settings import Policy
from memcurve.server.uploads import Uploads
from memcurve_workloads.datasets import is_downloaded

_EXAMPLES = {"workload": "events.jsonl", "stages": [1000], "queries": 10}

router = APIRouter(tags=["plans"])


class SuiteChoice(BaseModel):
    """A built-in suite."""

    name: str
    summary: str
    takes: dict[str, list[int]]
    """Those of a plan's keys for its input and sizes that it accepts, each with its usual sizes, if it has any."""


class DataSetChoice(BaseModel):
    """A public data set. A plan gives its name as `workload`."""

    name: str
    summary: str
    downloaded: bool


class SystemCost(BaseModel):
    """Time is over all repeats. Events and disk are one cell's."""

    system: str
    events: int
    seconds: float
    disk_bytes: float
    basis: str
    """The run whose rates were scaled, the study, or `assumed`."""


class PlanCost(BaseModel):
    """What a plan would take, without installs and chat models."""

    seconds: float
    disk_bytes: float
    """At once."""
    assumed: bool
    """Whether some rates were never measured. Those can be off tenfold."""
    systems: list[SystemCost]
    notes: list[str]


@router.get("/v1/suites")
@cache
def list_suites() -> list[SuiteChoice]:
    """The built-in suites, with the keys for input and sizes that each takes."""
    return [
        SuiteChoice(name=name, summary=import_module(f"memcurve_suites.{name}").__doc__ or "", takes=_keys_of(name))
        for name in SUITES
    ]


def _keys_of(suite: str) -> dict[str, list[int]]:
    """By trying each, since a suite says what it takes only in its check of a plan."""
    least = {"systems": ["null"], "suite": suite}
    keys: dict[str, list[int]] = {}
    for key, example in _EXAMPLES.items():
        try:
            checked_plan(least | {key: example}, Path.cwd())
        except PlanError:
            continue
        keys[key] = []
    outline = checked_plan(least, Path.cwd()).outline
    if outline.agents:
        keys |= {"options.agents": list(outline.agents), "options.events_per_agent": list(outline.lengths)}
    elif outline.replays:
        keys["stages"] = list(SUITES[suite].stages)
    return keys


@router.get("/v1/data-sets")
def list_data_sets() -> list[DataSetChoice]:
    """The public data sets, and whether this lab has each."""
    return [
        DataSetChoice(name=one.name, summary=one.summary, downloaded=is_downloaded(one)) for one in DATA_SETS.values()
    ]


@router.post("/v1/estimates", openapi_extra={"requestBody": PLAN_BODY})
async def estimate_run(lab: TheLab, exports: TheExports, request: Request) -> PlanCost:
    """A plan's time and disk, as `--dry-run` gives them. It prepares the whole workload, and starts no system."""
    await run_in_threadpool(admit, body := await request.body(), lab.policy, lab.uploads)
    # With the body read, all that can still arrive is word that the caller has left.
    work, left = asyncio.create_task(exports.estimate(body)), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([work, left], return_when=asyncio.FIRST_COMPLETED)
        if not work.done():
            raise ClientDisconnect
        return PlanCost.model_validate_json(work.result())
    finally:
        work.cancel()
        left.cancel()


def estimate(body: bytes) -> PlanCost:
    """Costly, and so for a process of its own."""
    home = Home.from_environment()
    found = estimate_plan(*admit(body, Policy.from_environment(), Uploads(home)), home, Progress())
    return PlanCost(
        seconds=found.seconds,
        disk_bytes=found.disk_bytes,
        assumed=any(one.basis == ASSUMED for one in found.systems),
        systems=[
            SystemCost(
                system=one.series.label,
                events=one.events,
                seconds=one.seconds,
                disk_bytes=one.disk_bytes,
                basis=one.basis,
            )
            for one in found.systems
        ],
        notes=list(found.notes),
    )
