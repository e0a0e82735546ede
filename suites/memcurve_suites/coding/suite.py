"""The coding suite: project histories on the scenario engine, stored by the lab or by a model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from memcurve.cells.session import Session
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_suites.coding.agent import Agent, for_an_agent
from memcurve_suites.coding.figures import SCORING
from memcurve_suites.coding.findable import time_until_findable
from memcurve_suites.coding.views import VIEWS
from memcurve_suites.common.scenarios.script import ScenarioScript
from memcurve_suites.common.scenarios.steps import HANDLERS as ENGINE_HANDLERS
from memcurve_suites.common.scenarios.steps import Handler
from memcurve_suites.common.scenarios.suite import scenario_suite
from memcurve_suites.common.script import Script
from memcurve_workloads.scenarios.coding_steps import CODING_STEPS, Findable, Question
from memcurve_workloads.scenarios.steps import Ask

HANDLERS: dict[type, Handler] = {Question: ENGINE_HANDLERS[Ask], Findable: time_until_findable}

_DRIVEN = "The reader's model drives the memory through tool calls."


def instructions_of(candidate: Candidate) -> str:
    """The plan's, even if empty; or else those of its system.yaml, or of its parts."""
    if candidate.entry.instructions is not None:
        return candidate.entry.instructions
    if candidate.manifest:
        return candidate.manifest.instructions
    return "\n\n".join(dict.fromkeys(filter(None, map(instructions_of, candidate.parts))))


def _handlers(session: Session) -> Mapping[type, Handler]:
    options = session.plan.options.coding
    if not (options and options.agent):
        return HANDLERS
    chat = session.chat("reader", "read")
    assert chat
    return HANDLERS | Agent(chat, instructions_of(session.request.candidate), options).handlers


def _prepare(plan: Plan, scratch: Path, progress: Progress) -> tuple[Script, WorkloadRecord, list[str]]:
    script, record, notes = _PLAYED_BY_THE_LAB.prepare(plan, scratch, progress)
    if not (plan.options.coding and plan.options.coding.agent):
        return script, record, notes
    assert isinstance(script, ScenarioScript)
    return replace(script, scenarios=list(map(for_an_agent, script.scenarios))), record, [*notes, _DRIVEN]


_PLAYED_BY_THE_LAB = scenario_suite(CODING_STEPS, _handlers)
SUITE = replace(replace(_PLAYED_BY_THE_LAB, prepare=_prepare), name="coding", scoring=SCORING, views=VIEWS)
