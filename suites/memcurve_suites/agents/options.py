"""The agents suite's settings, and what a plan of it may not say."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from memcurve_suites.api import PlanFault, SuitePlan
from memcurve_suites.common.options import RisingCounts, Section, ladder, spelled
from memcurve_workloads.agents.population import MOST_AGENTS, MOST_EVENTS_AN_AGENT

_MOST_EVENTS = 10**9
_MOST_QUERIES = 10**5
"""Over all steps of a stage, which are scored together."""


class AgentsOptions(Section):
    """These stand directly under `options`."""

    agents: RisingCounts = Field(default=[1, 10, 100, 1000, 10_000])
    """The numbers of agents at which the suite measures."""
    events_per_agent: RisingCounts = Field(default=[100])
    """The length of their histories. Each gets a fresh start."""


def check(plan: SuitePlan[AgentsOptions]) -> Iterator[PlanFault]:
    counts, lengths = plan.own.agents, plan.own.events_per_agent
    yield from plan.refuse(
        "the agents suite grows by agents. Give options.agents and options.events_per_agent instead.", "stages"
    )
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


def sized(agents: int, events: int) -> dict[str, Any]:
    events = min(events, MOST_EVENTS_AN_AGENT)
    counts = ladder(1, min(agents, MOST_AGENTS, _MOST_EVENTS // events))
    return {"options": {"agents": counts, "events_per_agent": spelled(events)}}
