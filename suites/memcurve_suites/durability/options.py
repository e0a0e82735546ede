"""A plan's `options.durability`."""

from collections.abc import Iterator

from pydantic import Field, StrictInt

from memcurve_suites.api import PlanFault, SuitePlan
from memcurve_suites.common.options import Section

_MOST_EVENTS_BEFORE_KILLS = 100_000


class DurabilityOptions(Section):
    """The suite's settings, the same for every system."""

    kills: StrictInt = Field(default=20, ge=1, le=1000)
    writers: StrictInt = Field(default=8, ge=2, le=64)
    """Connections that write at once, and processes that update one counter."""
    writes: StrictInt = Field(default=25, ge=1, le=1000)
    """By each of them."""
    facts: StrictInt = Field(default=5, ge=1, le=20)
    """That are corrected."""
    restatements: StrictInt = Field(default=25, ge=1, le=90)
    """Of each fact."""


def check(plan: SuitePlan[DurabilityOptions]) -> Iterator[PlanFault]:
    own_events = "the durability suite writes its own events, and asks no questions. Remove it."
    yield from plan.refuse(own_events, "workload", "queries")
    yield from plan.refuse("the durability suite has one stage. Remove it.", "until")
    if plan.stages and (len(plan.stages) > 1 or plan.stages[0] > _MOST_EVENTS_BEFORE_KILLS):
        yield ["stages"], "the durability suite takes one: the events stored before the first kill. Give up to 100k."
