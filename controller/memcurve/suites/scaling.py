"""The scaling suite: one start of the system, and the plan's workload."""

from memcurve.inputs import prepare_inputs
from memcurve.session import Session
from memcurve.suites.base import Suite
from memcurve_suites.scaling import Scaling
from memcurve_suites.script import Script


def _measure(session: Session, script: Script) -> None:
    with session.launch() as launched, session.attach(launched) as cell:
        Scaling(cell, script, session.plan.k, session.plan.options).run()


SCALING = Suite(prepare_inputs, _measure)
