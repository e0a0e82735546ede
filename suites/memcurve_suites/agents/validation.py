"""What a plan may not say of the agents suite."""

from collections.abc import Iterator

from memcurve.errors import Objection
from memcurve.plans.plan import Plan
from memcurve_workloads.agents.population import MOST_AGENTS, MOST_EVENTS_AN_AGENT

_MOST_EVENTS = 10**9
_MOST_QUERIES = 10**5
"""Over all steps of a stage, which are scored together."""


def objections_to_steps(plan: Plan) -> Iterator[Objection]:
    counts, lengths = plan.options.agents, plan.options.events_per_agent
    if plan.suite != "agents":
        for key in (key for key, given in (("agents", counts), ("events_per_agent", lengths)) if given):
            yield ["options", key], "this is for the agents suite. Remove it, or set `suite: agents`."
        return
    assert counts and lengths
    if plan.stages:
        yield ["stages"], "the agents suite grows by agents. Give options.agents and options.events_per_agent instead."
    if plan.options.exact_system:
        yield ["options", "exact_system"], "this is for the scaling and budget suites. Remove it."
    for index, entry in enumerate(plan.systems):
        if entry.until and entry.until < counts[0]:
            yield ["systems", index, "until"], f"in this suite it is a number of agents. Give at least {counts[0]}."
    asked = len(counts) * ((plan.queries or 0) + plan.options.warmups)
    limits: list[tuple[list[str | int], str, int, int]] = [
        (["options", "agents"], "agents", counts[-1], MOST_AGENTS),
        (["options", "events_per_agent"], "events an agent", lengths[-1], MOST_EVENTS_AN_AGENT),
        (["options", "events_per_agent"], "events over all agents", counts[-1] * sum(lengths), _MOST_EVENTS),
        (["queries"], "questions and warm-ups over all steps", asked, _MOST_QUERIES),
    ]
    for location, what, found, most in limits:
        if found > most:
            yield location, f"the agents suite takes at most {most:,} {what}. Ask for fewer."
