"""The load suite: a fresh start of the system for each stage, since the loads' writes would stay in the next."""

import shutil
from dataclasses import replace
from pathlib import Path

from memcurve.cells.session import Session
from memcurve.plans.plan import SYNTHETIC, SYNTHETIC_LOAD_STAGES, Plan
from memcurve.progress import Progress
from memcurve.running.inputs import prepare_inputs
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_suites.api import PlanEndsError
from memcurve_suites.base import Suite
from memcurve_suites.common.script import Script
from memcurve_suites.load.figures import SCORING
from memcurve_suites.load.views import VIEWS
from memcurve_workloads.model import WorkloadError

_SHARED = "The generator shares this machine's cores with any system that runs on it, so rates are those of the pair."
_REPEATS = (
    "Under load the questions repeat. They bypass the lab's embedding cache, but a system that caches replies of its "
    "own will gain. More queries make that less."
)
_WRITES = "Each stage starts afresh, and its loads write at most {:,} events to the history."


def _prepare(plan: Plan, scratch: Path, progress: Progress) -> tuple[Script, WorkloadRecord, list[str]]:
    own = plan.options.load
    assert own
    if plan.workload == SYNTHETIC and not plan.stages:
        plan = plan.model_copy(update={"stages": list(SYNTHETIC_LOAD_STAGES)})
    script, workload, notes = prepare_inputs(plan, scratch, progress)
    reads, writes = own.mixes != ["write"], own.mixes != ["read"] or own.findable_writes > 0
    if reads and (bare := [stage.size for stage in script.stages if not stage.questions]):
        raise WorkloadError(
            f"{plan.workload}: reads need questions, and stage {bare[0]:,} has none. Give some with --questions, "
            "choose a larger stage, or set options.load.mixes to [write]."
        )
    return script, workload, [*notes, _SHARED, *[_REPEATS] * reads, *[_WRITES.format(own.max_writes)] * writes]


def _measure(session: Session, script: Script) -> None:
    # Imported late, so that no other suite waits for aiohttp to load.
    from memcurve_suites.load.protocol import run_stage
    from memcurve_suites.load.transport import Endpoint

    plan, candidate = session.plan, session.request.candidate
    assert plan.options.load
    for stage in script.stages:
        if candidate.entry.until and stage.size > candidate.entry.until:
            raise PlanEndsError
        if session.recorder.finished_stages and session.request.folder.exists():
            shutil.rmtree(session.request.folder)
        session.recorder.events = 0
        with session.launch() as launched, session.attach(launched) as cell:
            endpoint = Endpoint(launched.url, candidate.token)
            run_stage(
                cell, endpoint, script, stage, k=plan.k, seed=plan.seed, own=plan.options.load, options=plan.options
            )


SUITE = replace(Suite(_prepare, _measure), name="load", scoring=SCORING, views=VIEWS)
