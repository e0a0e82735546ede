"""The scaling suite: one start of the system, and the plan's workload."""

from dataclasses import replace

from memcurve.cells.session import Session
from memcurve.running.inputs import prepare_inputs
from memcurve_analysis.reading.tasks import hits_as_they_came
from memcurve_suites.api import PlanEndsError
from memcurve_suites.base import Suite
from memcurve_suites.common.script import Script
from memcurve_suites.scaling.figures import SCORING
from memcurve_suites.scaling.protocol import Scaling
from memcurve_suites.scaling.views import VIEWS


def _measure(session: Session, script: Script) -> None:
    until = session.request.candidate.entry.until
    stages = [stage for stage in script.stages if until is None or stage.size <= until]
    if stages:
        with session.launch() as launched, session.attach(launched) as cell:
            Scaling(cell, replace(script, stages=stages), session.plan.k, session.plan.options).run()
    if len(stages) < len(script.stages):
        raise PlanEndsError


SUITE = replace(
    Suite(prepare_inputs, _measure, tasks=lambda _, samples, stage: hits_as_they_came(samples, stage)),
    name="scaling",
    scoring=SCORING,
    views=VIEWS,
)
