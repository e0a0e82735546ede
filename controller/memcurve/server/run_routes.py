"""The routes under /v1/runs."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from types import GenericAlias
from typing import Annotated, Any, get_type_hints

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, create_model
from starlette.concurrency import run_in_threadpool

from memcurve.bundles.recording_export import exported
from memcurve.bundles.records import spelled
from memcurve.errors import InputError, suggest
from memcurve.remote.status import RunStatus
from memcurve.server.exports import Exports
from memcurve.server.lab import Lab
from memcurve.server.problems import refusal
from memcurve.upkeep.deletion import CacheUnreachableError, Deleted, UnknownRunError, delete_runs
from memcurve_analysis.catalogue import metrics_by_name
from memcurve_analysis.measurements import COLUMNS, Facts, FigureSource, Measurement, Outcome

_EVENT_EVERY_S = 1
PLAN_BODY = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {"$ref": "#/components/schemas/Plan"},
            "example": {"systems": ["null", "sqlite-fts"], "stages": ["1k", "10k"]},
        }
    },
}

router = APIRouter(prefix="/v1/runs", tags=["runs"])


class Filters(BaseModel):
    """Each keeps the rows that have one of its values, and may be repeated."""

    model_config = ConfigDict(extra="forbid")

    system: list[str] = []
    params: list[str] = []
    repeat: list[int] = []
    stage: list[int] = []
    slice: list[str] = []
    metric: list[str] = []
    source: list[FigureSource] = []
    outcome: list[Outcome] = []


class Page(BaseModel):
    """A part of the list."""

    model_config = ConfigDict(extra="forbid")

    limit: int = Field(default=100, ge=1, le=1000)
    offset: int = Field(default=0, ge=0)
    going: bool = Field(default=False, description="Only those that are queued or running.")


async def _lab(request: Request) -> Lab:
    lab: Lab = request.app.state.lab
    return lab


async def _exports(request: Request) -> Exports:
    exports: Exports = request.app.state.exports
    return exports


TheLab = Annotated[Lab, Depends(_lab)]
TheExports = Annotated[Exports, Depends(_exports)]


def _run(lab: TheLab, id: Annotated[str, Path(description="As POST /v1/runs gave it.")]) -> RunStatus:
    if id.isprintable() and (status := lab.status(id)):
        return status
    raise HTTPException(404, "There is no such run. GET /v1/runs lists them.")


Run = Annotated[RunStatus, Depends(_run)]


def _run_with_results(run: Run) -> RunStatus:
    if not run.started:
        why = "it ended before anything was measured" if run.ended else "ask again once it has started"
        raise HTTPException(409, f"This run has no results: {why}.")
    return run


StartedRun = Annotated[RunStatus, Depends(_run_with_results)]


@router.post("", status_code=202, openapi_extra={"requestBody": PLAN_BODY})
async def post_run(lab: TheLab, request: Request, response: Response) -> RunStatus:
    """Queues a plan. Runs go one at a time, in the order in which they were posted."""
    run = await run_in_threadpool(lab.submit, await request.body())
    response.headers["Location"] = f"/v1/runs/{run}"
    return await run_in_threadpool(_run, lab, run)


@router.get("")
def list_runs(lab: TheLab, page: Annotated[Page, Query()], response: Response) -> list[RunStatus]:
    """This lab's runs, newest first, with those that were made on its command line. X-Total-Count has their number."""
    response.headers["X-Total-Count"] = str(len(runs := lab.run_ids(going=page.going)))
    return lab.statuses(runs[page.offset : page.offset + page.limit])


@router.get("/{id}")
def get_run(run: Run) -> RunStatus:
    """A run's state, progress and cells."""
    return run


@router.post("/{id}/cancel", status_code=202)
def cancel_run(lab: TheLab, run: Run) -> RunStatus:
    """Stops a run and keeps what it has measured. A running one is `cancelled` once it has cleaned up."""
    if run.state in ("done", "failed"):
        raise HTTPException(409, f"This run has ended as {run.state}, so there is nothing to cancel.")
    if not run.ended and lab.queue.job(run.id) is None:
        raise HTTPException(409, "This run was started on the command line. Stop it there, with Ctrl-C.")
    lab.queue.cancel(run.id)
    return _run(lab, run.id)


@router.post("/{id}/resume", status_code=202)
def resume_run(lab: TheLab, run: Run) -> RunStatus:
    """Queues a failed or cancelled run again. Cells that gave a result are kept, and the others start over."""
    if run.state not in ("failed", "cancelled"):
        raise HTTPException(409, f"This run is {run.state}, so there is nothing to resume.")
    if not run.started:
        raise HTTPException(409, "This run ended before anything was measured. Post its plan again.")
    if not run.resumable or not lab.queue.requeue(run.id):
        raise HTTPException(409, "This run was not posted to this lab. Resume it with `memcurve resume`.")
    return _run(lab, run.id)


_COLUMN_TYPES = get_type_hints(Measurement) | get_type_hints(Facts) | {"flags": str}
_ROW_FIELDS: dict[str, Any] = {name: _COLUMN_TYPES[name] for name in COLUMNS}
_ROWS = GenericAlias(list, create_model("Measurement", **_ROW_FIELDS))


@router.get("/{id}/measurements", response_model=_ROWS)
def get_measurements(lab: TheLab, run: Run, filters: Annotated[Filters, Query()]) -> list[dict[str, Any]]:
    """The rows of measurements.csv so far. What is empty there is null here, but for text."""
    wanted = {column: values for column, values in filters if values}
    rows = lab.database.run(run.id).measurements() if run.started else []
    _refuse_unknown(filters, lab, run, rows)
    return [row.columns() for row in rows if all(getattr(row, column) in values for column, values in wanted.items())]


@router.get("/{id}/events", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
def follow_run(lab: TheLab, run: Run) -> StreamingResponse:
    """Server-sent events, each with the run as `GET /v1/runs/{id}` gives it. The stream ends with the run."""
    return StreamingResponse(_events(lab, run), media_type="text/event-stream")


@router.get("/{id}/report", response_class=HTMLResponse)
async def get_report(exports: TheExports, run: StartedRun) -> HTMLResponse:
    """report.html, of what has been measured so far."""
    page = await exports.report(run)
    # The page carries the rest of its policy itself.
    return HTMLResponse(page, headers={"Content-Security-Policy": "frame-ancestors 'none'"})


@router.get("/{id}/bundle", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}})
async def get_bundle(lab: TheLab, exports: TheExports, run: StartedRun) -> StreamingResponse:
    """The files that `--out` receives, as a zip archive, once the run has ended."""
    # A run on the command line writes its bundle after it has saved its last state.
    if not run.ended or lab.home.is_running(run.id):
        raise HTTPException(409, "This run is still going. Ask again once it has ended, or cancel it.")
    headers = {"Content-Disposition": f'attachment; filename="memcurve-{run.id}.zip"'}
    return StreamingResponse(await exports.zipped_bundle(run), headers=headers, media_type="application/zip")


@router.get("/{id}/recording", response_class=StreamingResponse, responses={200: {"content": {"application/gzip": {}}}})
def get_recording(lab: TheLab, run: StartedRun) -> StreamingResponse:
    """The systems' own model calls so far. Upload the file, and give its id as `models.replay`."""
    try:
        chunks = exported(lab.database.run(run.id).manifest(), lab.home)
    except InputError as error:
        raise HTTPException(409, str(error)) from None
    headers = {"Content-Disposition": f'attachment; filename="memcurve-{run.id}.jsonl.gz"'}
    return StreamingResponse(chunks, headers=headers, media_type="application/gzip")


class Against(BaseModel):
    """What a run is compared with."""

    model_config = ConfigDict(extra="forbid")

    baseline: str = Field(description="A run's id, which may be the same run's.")
    system: str = Field(default="", description="`NAME` or `NAME:PARAMS`. Without it, like systems are paired.")
    baseline_system: str = ""
    fail_on: str = Field(default="", max_length=1000, pattern=r"^[^\x00]*$", description="Rules, with commas between.")


def _against(against: Annotated[Against, Query()]) -> Against:
    return against


TheBaseline = Annotated[Against, Depends(_against)]


def _sides(lab: TheLab, run: StartedRun, against: TheBaseline) -> list[tuple[RunStatus, str]]:
    """Only ids and names that the lab has, since `compare` would also take a path."""
    sides = [(_run_with_results(_run(lab, against.baseline)), against.baseline_system), (run, against.system)]
    for key, (side, system) in zip(("baseline_system", "system"), sides, strict=True):
        known = {name for cell in side.cells for name in (cell.system, spelled((cell.system, cell.params)))}
        if system and system not in known:
            raise refusal([key], f"run {side.id} has no system {system!r}. {suggest(system, known)}")
    return sides


Sides = Annotated[list[tuple[RunStatus, str]], Depends(_sides)]


@router.get("/{id}/comparison", response_class=Response, responses={200: {"content": {"application/json": {}}}})
async def get_comparison(exports: TheExports, sides: Sides, against: TheBaseline) -> Response:
    """Whether this run is better or worse than a baseline, as `memcurve compare --format json` says it."""
    return Response(await exports.comparison("json", *sides, fail_on=against.fail_on), media_type="application/json")


async def _events(lab: Lab, run: RunStatus) -> AsyncIterator[str]:
    told = None
    while True:
        # A comment keeps tunnels and clients from taking a quiet stream for dead.
        yield ":\n\n" if run == told else f"data: {run.model_dump_json()}\n\n"
        if run.ended or lab.closing.is_set():
            return
        await asyncio.sleep(_EVENT_EVERY_S)
        latest = await run_in_threadpool(lab.status, run.id)
        told, run = run, latest or _as_deleted(run)


def _as_deleted(run: RunStatus) -> RunStatus:
    """A last event, in a state that every client takes for an end."""
    return run.model_copy(update={"state": "cancelled", "reason": "This run was deleted.", "cancellable": False})


def _refuse_unknown(filters: Filters, lab: Lab, run: RunStatus, rows: Sequence[Measurement]) -> None:
    """A misspelt name would read as a figure that was not measured."""
    known = {"system": {*run.systems, *(cell.system for cell in run.cells)}}
    # Until it starts, a run has no metrics to hold a name against.
    if run.started:
        plan = lab.database.run(run.id).manifest().plan
        known["metric"] = {*metrics_by_name(plan["k"], plan["suite"]), *(row.metric for row in rows)}
    for column, names in known.items():
        for name in getattr(filters, column):
            if name not in names:
                raise refusal([column], f"this run has no {column} {name!r}. {suggest(name, names)}")


@router.delete("/{id}")
def delete_run(lab: TheLab, exports: TheExports, run: Run) -> Deleted:
    """Removes a run that is not going, with the uploads and cached embeddings that no other run uses."""
    try:
        (deleted,) = delete_runs([run.id], lab.home, lab.database)
    except InputError as error:
        raise HTTPException(404 if isinstance(error, UnknownRunError) else 409, str(error)) from None
    except CacheUnreachableError as error:
        raise HTTPException(503, str(error)) from None
    exports.forget(run.id)
    return deleted
