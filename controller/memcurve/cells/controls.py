"""A control's cell, in which no system is started."""

from memcurve.cells.session import Session
from memcurve_analysis.controls import Control
from memcurve_analysis.formatting import format_count
from memcurve_suites.api import PlanEndsError
from memcurve_suites.common.controls import control_samples
from memcurve_suites.common.script import Script


def play_control(control: Control, session: Session, script: Script) -> None:
    plan, recorder, until = session.plan, session.recorder, session.request.candidate.entry.until
    budgets = plan.options.budget.budgets if plan.options.budget else []
    for stage in script.stages:
        if until is not None and stage.size > until:
            raise PlanEndsError
        with session.progress.task(f"{format_count(stage.size)}: handing over evidence", None, ""):
            for sample in control_samples(control, script, stage, plan.k, budgets):
                recorder.record(sample)
        recorder.events = stage.record.events
        recorder.finish_stage(stage.size)
