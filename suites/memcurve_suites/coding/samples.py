"""What a model did with a memory's tools."""

# ruff: noqa: RUF012 - pydantic copies defaults, and ruff does not see a model in a class from another file

from typing import Literal

from pydantic import BaseModel

from memcurve_analysis.samples import Trial
from memcurve_suites.common.scenarios.samples import OfStep


class ToolUse(BaseModel):
    tool: str
    arguments: str
    """As the model wrote them."""
    result: str = ""
    valid: bool = True
    """Whether it named a tool on offer, with arguments that fit."""


class AgentTurn(BaseModel):
    """One reply of the model."""

    text: str
    calls: list[ToolUse] = []
    prompt_tokens: int | None
    completion_tokens: int | None


class Conversation(Trial, OfStep):
    """One session or question, in a fresh context."""

    trial: Literal["conversation"] = "conversation"
    task: Literal["session", "question"]
    system_prompt: str
    """It begins with the system's own instructions."""
    request: str
    scripted: bool
    turns: list[AgentTurn] = []
    ending: Literal["done", "cut_short", "out_of_turns", "too_long", "cut_off", "refused", "error"] = "error"
    """`cut_short`: an answer ran into its limit. `cut_off`: thinking or a call did. `too_long`: the prompt did not fit.
    `refused`: the model's server turned it down. `error`: the memory failed."""
