"""A plan's `options.coding`."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field, StrictInt

from memcurve_suites.api import PlanFault, SuitePlan
from memcurve_suites.common.chat import TOOL_REPLY_TOKENS
from memcurve_suites.common.options import Section
from memcurve_suites.common.scenarios.engine import check_scenarios


class CodingOptions(Section):
    """The suite's settings, the same for every system."""

    agent: bool = False
    """Whether the reader's model decides what is stored and what is searched for."""
    turns: StrictInt = Field(default=16, ge=2, le=100)
    """Its replies in one conversation, at most."""
    reply_tokens: StrictInt = Field(default=TOOL_REPLY_TOKENS, ge=16, le=100_000)
    """At the default, a model that thinks gets room for that beside it."""


def check(plan: SuitePlan[CodingOptions]) -> Iterator[PlanFault]:
    yield from check_scenarios(plan)
    if not plan.own.agent:
        yield from refuse_instructions(plan)
    elif not plan.has_reader:
        yield ["options", "coding", "agent"], "the agent is the reader's model. Name one with --reader."


def refuse_instructions(plan: SuitePlan[Any]) -> Iterator[PlanFault]:
    for index, entry in enumerate(plan.systems):
        if entry.instructed:
            remedy = "Remove them, or set `suite: coding` with `options: {coding: {agent: true}}`."
            yield ["systems", index, "instructions"], f"only the coding suite's agent reads instructions. {remedy}"
