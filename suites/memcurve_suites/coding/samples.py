"""What a model did with a memory's tools."""

# ruff: noqa: RUF012 - pydantic copies defaults, and ruff does not see a model in a class from another file

from typing import Literal

from pydantic import BaseModel

from memcurve_analysis.redaction.rules import LEFT_OUT, Rules
from memcurve_analysis.samples import Trial
from memcurve_suites.common.scenarios.samples import SCENARIO_RULES, CheckSample, OfStep, RetrievalSample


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


TYPE_TAG = "question_type"
TYPES = ("fact_recall", "conflict_detection", "decision_tracking", "continuity")
KEPT_NOTES = r"The reader's model drives the memory through tool calls\."


def _tags(sample: CheckSample | RetrievalSample) -> dict[str, str]:
    """A question's type is one of the lab's own words, and the scores rest on it."""
    typed = {TYPE_TAG: kind} if (kind := sample.tags.get(TYPE_TAG, "")) in TYPES else {}
    return sample.tags if sample.built_in else typed


RULES: Rules = {
    **{kind: {**SCENARIO_RULES[kind], "tags": _tags} for kind in (CheckSample, RetrievalSample)},
    Conversation: dict.fromkeys(("system_prompt", "request"), lambda _: ""),
    AgentTurn: {"text": lambda _: ""},
    ToolUse: {
        # A model can make up any name.
        "tool": lambda call: call.tool if call.valid else LEFT_OUT,
        **dict.fromkeys(("arguments", "result"), lambda _: ""),
    },
}
