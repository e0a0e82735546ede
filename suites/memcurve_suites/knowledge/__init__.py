"""The knowledge suite: scenarios, some of which set an agent tasks."""

from functools import partial
from pathlib import Path

from memcurve_suites.api import Lab, Suite
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.scenarios.engine import load_and_prepare, outline_of_scenarios, play_scenarios
from memcurve_suites.common.script import Script
from memcurve_suites.knowledge.figures import SCORING
from memcurve_suites.knowledge.options import KnowledgeOptions, check
from memcurve_suites.knowledge.tasks import FirstMatch, ModelAgent, Task, TaskHandler
from memcurve_suites.knowledge.views import VIEWS

SCENARIOS = Path(__file__).with_name("scenarios")


def _run(lab: Lab[KnowledgeOptions], script: Script) -> None:
    reading = lab.plan.options.reading or ReadingOptions()
    agent = ModelAgent(lab.chat("other"), reading) if lab.plan.own.agent == "model" else FirstMatch()
    play_scenarios(lab, script, {Task: TaskHandler(agent)})


SUITE = Suite(
    name="knowledge",
    run=_run,
    scoring=SCORING,
    views=VIEWS,
    prepare=partial(load_and_prepare, SCENARIOS, {"task": Task}),
    options=KnowledgeOptions,
    check=check,
    outline=outline_of_scenarios,
    scenarios=SCENARIOS,
    scenario_formats=("engram",),
)
