"""The knowledge suite: scenarios, some of which set an agent tasks."""

from collections.abc import Mapping
from dataclasses import replace

from memcurve.cells.session import Session
from memcurve_suites.common.reading.options import ReadingOptions
from memcurve_suites.common.scenarios.steps import Handler
from memcurve_suites.common.scenarios.suite import scenario_suite
from memcurve_suites.knowledge.agents import Agent, FirstMatch, ModelAgent
from memcurve_suites.knowledge.figures import SCORING
from memcurve_suites.knowledge.tasks import TaskHandler
from memcurve_suites.knowledge.views import VIEWS
from memcurve_workloads.scenarios.tasks import Task


def _handlers(session: Session) -> Mapping[type, Handler]:
    return {Task: TaskHandler(_agent(session))}


def _agent(session: Session) -> Agent:
    options = session.plan.options
    if not (options.knowledge and options.knowledge.agent == "model"):
        return FirstMatch()
    chat = session.chat("reader", "other")
    assert chat
    return ModelAgent(chat, options.reading or ReadingOptions())


SUITE = replace(scenario_suite({"task": Task}, _handlers), name="knowledge", scoring=SCORING, views=VIEWS)
