"""What an agent did with a task."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from memcurve_analysis.redaction.rules import LEFT_OUT, Rules
from memcurve_suites.common.scenarios.samples import OfStep

AgentKind = Literal["first-match", "model"]


class Move(BaseModel):
    """One choice."""

    question: str
    options: list[str]
    right: list[int]
    """The places, from 0, of the options that do the task."""
    chosen: int | None
    """None if a model named no single option."""

    @property
    def was_right(self) -> bool:
        return self.chosen in self.right


class DecisionSample(OfStep):
    """One task, done with the memory's hits and once more with none. Each ends at its first wrong move."""

    kind: Literal["decision"] = "decision"
    agent: AgentKind
    model: str = ""
    round: int
    """Among the scenario's tasks about the same subject, from 1."""
    moves: list[Move]
    unaided_moves: list[Move]

    @property
    def named_agent(self) -> str:
        return f"model {self.model}" if self.agent == "model" else f"{self.agent} (rule-based)"


def all_right(moves: Sequence[Move]) -> bool:
    return all(move.was_right for move in moves)


RULES: Rules = {
    # It may be a folder's name. The manifest names the model where it is not.
    DecisionSample: {"model": lambda one: one.model if one.model in ("", "scripted") else LEFT_OUT},
    Move: {"question": lambda _: "", "options": lambda move: [LEFT_OUT] * len(move.options)},
}
