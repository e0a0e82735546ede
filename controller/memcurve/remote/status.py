"""What the API's server and client share: its token, and a run as it tells of it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel

from memcurve.errors import InputError
from memcurve.plans.suites import SUITES
from memcurve_analysis.manifest import CellRecord, Manifest, RunState
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.samples import Sample
from memcurve_results.queue import Job
from memcurve_results.record import RunRecord


class Activity(BaseModel):
    """What a running run is doing."""

    cell: int | None = None
    """The number of the cell in hand; null before the first and between two."""
    events_stored: int = 0
    """In that cell."""
    task: str = ""
    done: int = 0
    total: int | None = None
    unit: str = ""
    per_second: float | None = None
    seconds_left: float | None = None
    """Of this task, at its rate so far."""
    warnings: list[str] = []


class RunProgress(Activity):
    """How far a run has come."""

    ratio: float
    """From 0 to 1: the cells that were measured, and the share of its events that the one in hand has stored."""


class RunStatus(BaseModel):
    """A run that was posted, or made on this lab's command line."""

    id: str
    state: RunState
    submitted: datetime
    started: datetime | None
    """Null until its workload has been read; it has results only from then."""
    finished: datetime | None
    systems: list[str]
    suite: str | None = None
    workload: str | None
    progress: RunProgress
    cells: list[CellRecord]
    reason: str
    """Why it failed."""
    bad_input: bool
    """Whether it failed for its plan or files, before anything was measured."""
    cancellable: bool
    cancelling: bool = False
    """Whether it has been told to stop, and is cleaning up."""
    resumable: bool = False
    """Whether this server can take it up again."""

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")


def describe(job: Job | None, manifest: Manifest | None) -> RunStatus:
    job = job or _as_job(manifest)
    cells = manifest.cells if manifest else []
    activity = Activity.model_validate(job.progress or {})
    if job.state != "running":
        activity = Activity(warnings=activity.warnings)
    failures = [f"{cell.system}: {cell.note}" for cell in cells if cell.note and job.state == "failed"]
    if job.state == "failed" and not failures:
        # A paused reading fails no cell.
        failures = activity.warnings[-1:]
    return RunStatus(
        id=job.run,
        state=job.state,
        submitted=job.submitted,
        started=manifest.started if manifest else None,
        finished=manifest.finished if manifest else None,
        systems=job.systems,
        suite=manifest.plan["suite"] if manifest else None,
        workload=manifest.workload.name if manifest else None,
        progress=RunProgress(ratio=_ratio(manifest, activity) if manifest else 0, **activity.model_dump()),
        cells=cells,
        reason=job.reason or "\n".join(failures),
        bad_input=job.bad_input,
        cancellable=job.state in ("queued", "running") and not job.cancelling,
    )


def in_state(manifest: Manifest, state: RunState) -> Manifest:
    """Where the lab knows better than the manifest, as of a run that was killed or is queued again."""
    ended = state not in ("queued", "running")
    cut_short = {"state": "interrupted", "note": "stopped, because the run was cut short"}
    cells = [
        cell.model_copy(update=cut_short) if ended and cell.state in ("waiting", "running") else cell
        for cell in manifest.cells
    ]
    return manifest.model_copy(update={"state": state, "cells": cells})


@dataclass(frozen=True, slots=True)
class InState:
    """A run's record, with the state that the server tells."""

    record: RunRecord
    state: RunState

    def manifest(self) -> Manifest:
        manifest = self.record.manifest()
        return manifest if manifest.state == self.state else in_state(manifest, self.state)

    def measurements(self) -> list[Measurement]:
        return self.record.measurements()

    def samples(self, kind: str) -> Iterator[tuple[int, Sample]]:
        return self.record.samples(kind)


def _as_job(manifest: Manifest | None) -> Job:
    """A run from the command line, which only its own terminal can cancel."""
    assert manifest, "a run has a job or a manifest"
    return Job(
        run=manifest.run,
        state=manifest.state,
        submitted=manifest.started,
        systems=list(dict.fromkeys(cell.system for cell in manifest.cells)),
        progress=None,
        cancelling=True,
        reason="",
        bad_input=False,
    )


def _ratio(manifest: Manifest, activity: Activity) -> float:
    sizes = [stage.events for stage in manifest.workload.stages]
    # The lab need not have the code of another suite, and a progress bar is no reason to look for it.
    suite = SUITES.get(manifest.plan["suite"])
    afresh = suite and suite.outline(suite.options and suite.options()).fresh_stages
    events = sum(sizes) if afresh or manifest.plan.get("options", {}).get("spread") else max(sizes, default=0)
    measured = 0.0
    for cell in manifest.cells:
        if cell.state in ("done", "error", "timeout", "stopped"):
            measured += 1
        elif cell.number == activity.cell and events:
            measured += min(activity.events_stored / events, 1)
    return measured / max(len(manifest.cells), 1)


def api_token() -> str:
    """Empty where there is none."""
    token = os.environ.get("MEMCURVE_API_TOKEN", "")
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError("MEMCURVE_API_TOKEN cannot go in a header. Use visible ASCII characters only.")
    return token
