"""The coding suite: project histories on the scenario engine, stored by the lab or by a model."""

from dataclasses import replace
from pathlib import Path

from memcurve_suites.api import Lab, Preparation, Prepared, Suite
from memcurve_suites.coding.agent import Agent, for_an_agent
from memcurve_suites.coding.figures import SCORING
from memcurve_suites.coding.options import CodingOptions, check, refuse_instructions
from memcurve_suites.coding.steps import CODING_STEPS, Findable, Question, time_until_findable
from memcurve_suites.coding.views import VIEWS
from memcurve_suites.common.scenarios.engine import load_and_prepare, outline_of_scenarios, play_scenarios
from memcurve_suites.common.scenarios.performance import HANDLERS as ENGINE_HANDLERS
from memcurve_suites.common.scenarios.performance import Handler
from memcurve_suites.common.scenarios.script import ScenarioScript
from memcurve_suites.common.script import Script
from memcurve_workloads.scenarios.steps import Ask

SCENARIOS = Path(__file__).with_name("scenarios")
HANDLERS: dict[type, Handler] = {Question: ENGINE_HANDLERS[Ask], Findable: time_until_findable}

_DRIVEN = "The reader's model drives the memory through tool calls."


def _prepare(preparation: Preparation[CodingOptions]) -> Prepared:
    script, record, notes = prepared = load_and_prepare(SCENARIOS, CODING_STEPS, preparation)
    if not preparation.plan.own.agent:
        return prepared
    assert isinstance(script, ScenarioScript)
    return Prepared(replace(script, scenarios=list(map(for_an_agent, script.scenarios))), record, [*notes, _DRIVEN])


def _run(lab: Lab[CodingOptions], script: Script) -> None:
    own = lab.plan.own
    play_scenarios(
        lab, script, HANDLERS | (Agent(lab.chat("read"), lab.instructions, own).handlers if own.agent else {})
    )


SUITE = Suite(
    name="coding",
    run=_run,
    scoring=SCORING,
    views=VIEWS,
    prepare=_prepare,
    options=CodingOptions,
    check=check,
    check_others=refuse_instructions,
    outline=outline_of_scenarios,
    scenarios=SCENARIOS,
)
