"""A plan's `options.knowledge`."""

from collections.abc import Iterator

from memcurve_suites.api import PlanFault, SuitePlan
from memcurve_suites.common.options import Section
from memcurve_suites.common.scenarios.engine import check_scenarios
from memcurve_suites.knowledge.samples import AgentKind


class KnowledgeOptions(Section):
    """The same for every system of a run."""

    agent: AgentKind = "first-match"
    """With `model`, the plan's reader does the tasks."""


def check(plan: SuitePlan[KnowledgeOptions]) -> Iterator[PlanFault]:
    yield from check_scenarios(plan)
    if plan.own.agent == "model" and not plan.has_reader:
        yield ["options", "knowledge", "agent"], "the reader's model does the tasks. Name one with --reader."
