"""The load suite: many calls at once, at a given history size."""

from memcurve_suites.api import Lab, Outline, Preparation, Prepared, Suite
from memcurve_suites.common.options import spelled
from memcurve_suites.common.script import Script
from memcurve_suites.load.figures import SCORING
from memcurve_suites.load.options import LoadOptions, check
from memcurve_suites.load.views import VIEWS
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.synthetic import MAX_EVENTS

_SHARED = "The generator shares this machine's cores with any system that runs on it, so a system alone may be faster."
_REPEATS = (
    "Under load the questions repeat. They bypass the lab's embedding cache, but a system that caches replies of its "
    "own will gain. A run with more distinct questions lessens that gain."
)
_WRITES = "Each stage starts afresh, and its loads write at most {:,} events to the history."


def _prepare(preparation: Preparation[LoadOptions]) -> Prepared:
    plan, own = preparation.plan, preparation.plan.own
    script, workload, notes = preparation.replay()
    reads, writes = own.mixes != ["write"], own.mixes != ["read"] or own.findable_writes > 0
    if reads and (bare := [stage.size for stage in script.stages if not stage.questions]):
        raise WorkloadError(
            f"{plan.workload}: reads need questions, and stage {bare[0]:,} has none. Give some with --questions, "
            "choose a larger stage, or set options.load.mixes to [write]."
        )
    notes += [_SHARED, *[_REPEATS] * reads, *[_WRITES.format(own.max_writes)] * writes]
    return Prepared(script, workload, notes)


def _run(lab: Lab[LoadOptions], script: Script) -> None:
    """A fresh start for each stage, since the loads' writes would stay in the next."""
    # Imported late, so that no other suite waits for aiohttp to load.
    from memcurve_suites.load.protocol import run_stage
    from memcurve_suites.load.transport import Endpoint

    plan = lab.plan
    for stage in script.stages:
        cell, endpoint = lab.start(), Endpoint(*lab.address)
        run_stage(cell, endpoint, script, stage, k=plan.k, seed=plan.seed, own=plan.own, options=plan.options)


SUITE = Suite(
    name="load",
    run=_run,
    scoring=SCORING,
    views=VIEWS,
    prepare=_prepare,
    options=LoadOptions,
    guarded_options={"outside": ("this has the server put other servers under load", "load")},
    check=check,
    outline=lambda own: Outline(replays=True, fresh_stages=True, stage_s=own.usual_s),
    stages=(10_000,),
    sized=lambda _, events: {"stages": [spelled(min(events, MAX_EVENTS))]},
)
