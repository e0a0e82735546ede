"""What a plan may not say, given its suite."""

from collections.abc import Iterator

from memcurve.errors import Objection
from memcurve.plans.cluster_rules import objections_to_cluster
from memcurve.plans.options import SUITE_OPTIONS
from memcurve.plans.plan import SYNTHETIC, SYNTHETIC_LOAD_STAGES, SYNTHETIC_STAGES, Plan
from memcurve_suites.agents.validation import objections_to_steps
from memcurve_suites.budget.validation import objections_to_arms, objections_to_floor
from memcurve_suites.coding.validation import objections_to_agent
from memcurve_suites.common.scenarios.validation import objections_to_scenarios
from memcurve_suites.load.validation import objections_to_load

_MOST_EVENTS_BEFORE_KILLS = 100_000


def objections(plan: Plan) -> Iterator[Objection]:
    for suite in SUITE_OPTIONS:
        if suite != plan.suite and getattr(plan.options, suite):
            yield ["options", suite], f"this is for the {suite} suite. Remove it, or set `suite: {suite}`."
    yield from objections_to_arms(plan)
    yield from objections_to_floor(plan)
    yield from objections_to_scenarios(plan)
    yield from objections_to_agent(plan)
    yield from objections_to_cluster(plan)
    yield from objections_to_steps(plan)
    if own := _OF_SUITES.get(plan.suite):
        yield from own(plan)


def _of_durability(plan: Plan) -> Iterator[Objection]:
    for key, given in (("workload", plan.workload != SYNTHETIC), ("queries", plan.queries)):
        if given:
            yield [key], "the durability suite writes its own events, and asks no questions. Remove it."
    for index, entry in enumerate(plan.systems):
        if entry.until:
            yield ["systems", index, "until"], "the durability suite has one stage. Remove it."
    if plan.stages and (len(plan.stages) > 1 or plan.stages[0] > _MOST_EVENTS_BEFORE_KILLS):
        yield ["stages"], "the durability suite takes one: the events stored before the first kill. Give up to 100k."


def _of_auditability(plan: Plan) -> Iterator[Objection]:
    for key, given in (("workload", plan.workload != SYNTHETIC), ("queries", plan.queries), ("stages", plan.stages)):
        if given:
            yield [key], "the auditability suite plants its own few facts, and asks its own questions. Remove it."
    for index, entry in enumerate(plan.systems):
        if entry.until:
            yield ["systems", index, "until"], "the auditability suite has one stage. Remove it."


def _of_knowledge(plan: Plan) -> Iterator[Objection]:
    if plan.options.knowledge and plan.options.knowledge.agent == "model" and not plan.models.reader:
        yield ["options", "knowledge", "agent"], "the reader's model does the tasks. Name one with --reader."


def _of_load(plan: Plan) -> Iterator[Objection]:
    if plan.options.exact_system:
        yield ["options", "exact_system"], "this is for the scaling and budget suites. Remove it."
    else:
        yield from _of_scaling(plan)
    yield from objections_to_load(plan)


def _of_scaling(plan: Plan) -> Iterator[Objection]:
    usual = SYNTHETIC_LOAD_STAGES if plan.suite == "load" else SYNTHETIC_STAGES
    stages = plan.stages or (usual if plan.workload == SYNTHETIC else [1])
    for index, entry in enumerate(plan.systems):
        if entry.until and entry.until < stages[0]:
            yield ["systems", index, "until"], f"this is below the first stage. Give at least {stages[0]}."
    if (exact := plan.options.exact_system) is None:
        return
    place: list[str | int] = ["options", "exact_system"]
    entries = [entry for entry in plan.systems if entry.name == exact]
    if not entries:
        yield place, f"the plan has no system {exact!r}. Add it to systems, or name one that is there."
    elif len(entries) > 1 or any(isinstance(given, list) and len(given) > 1 for given in entries[0].params.values()):
        yield place, f"{exact} is measured with several settings. Name a system that has one."


_OF_SUITES = {
    "scaling": _of_scaling,
    "budget": _of_scaling,
    "durability": _of_durability,
    "auditability": _of_auditability,
    "knowledge": _of_knowledge,
    "load": _of_load,
}
