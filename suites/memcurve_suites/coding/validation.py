"""What a plan may not say of a model that drives the memory."""

from collections.abc import Iterator

from memcurve.plans.plan import Plan


def objections_to_agent(plan: Plan) -> Iterator[tuple[list[str | int], str]]:
    if plan.options.coding and plan.options.coding.agent:
        if not plan.models.reader:
            yield ["options", "coding", "agent"], "the agent is the reader's model. Name one with --reader."
        return
    for index, entry in enumerate(plan.systems):
        if any(one.instructions is not None for one in (entry, *entry.members)):
            remedy = "Remove them, or set `suite: coding` with `options: {coding: {agent: true}}`."
            yield ["systems", index, "instructions"], f"only the coding suite's agent reads instructions. {remedy}"
