"""What a plan may not say of scenarios."""

from collections.abc import Iterator

from memcurve.plans.plan import SYNTHETIC, Plan
from memcurve_workloads.scenarios.names import suites


def objections_to_scenarios(plan: Plan) -> Iterator[tuple[list[str | int], str]]:
    if plan.suite not in suites():
        if plan.scenarios:
            yield ["scenarios"], f"the {plan.suite} suite has no scenarios. Set the suite to {' or '.join(suites())}."
        return
    for key, given in (("workload", plan.workload != SYNTHETIC), ("queries", plan.queries)):
        if given:
            yield [key], "scenarios bring their own events and questions. Remove it, or name files with --scenario."
    for index, entry in enumerate(plan.systems):
        if entry.until and not (plan.stages and entry.until >= plan.stages[0]):
            yield ["systems", index, "until"], "no background is as small as this. Remove it, or give stages."
