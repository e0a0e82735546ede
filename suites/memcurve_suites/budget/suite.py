"""The budget suite: one start of the system, and the plan's workload."""

from dataclasses import replace
from pathlib import Path

from memcurve.cells.session import Session
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running.inputs import prepare_inputs
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_analysis.tokens import TOKENIZER
from memcurve_suites.api import PlanEndsError
from memcurve_suites.base import Suite
from memcurve_suites.budget.figures import SCORING
from memcurve_suites.budget.protocol import freeze_rankings
from memcurve_suites.budget.tasks import reading_tasks
from memcurve_suites.budget.views import VIEWS
from memcurve_suites.common.script import Script
from memcurve_workloads.model import WorkloadError

_FROZEN = f"Each ranking was frozen once, and packed to every budget in {TOKENIZER} tokens."


def _prepare(plan: Plan, scratch: Path, progress: Progress) -> tuple[Script, WorkloadRecord, list[str]]:
    script, workload, notes = prepare_inputs(plan, scratch, progress)
    if not any(stage.questions for stage in script.stages):
        raise WorkloadError(f"{plan.workload}: the budget suite needs questions. Give some with --questions.")
    return script, workload, [*notes, _FROZEN]


def _measure(session: Session, script: Script) -> None:
    plan, until = session.plan, session.request.candidate.entry.until
    assert plan.options.budget
    stages = [stage for stage in script.stages if until is None or stage.size <= until]
    if stages:
        with session.launch() as launched, session.attach(launched) as cell:
            freeze_rankings(cell, replace(script, stages=stages), plan.k, plan.options.budget.budgets, plan.options)
    if len(stages) < len(script.stages):
        raise PlanEndsError


SUITE = replace(Suite(_prepare, _measure, tasks=reading_tasks), name="budget", scoring=SCORING, views=VIEWS)
