"""What the samples of all suites derive from."""

from typing import Literal

from pydantic import BaseModel, Field

CallOutcome = Literal["ok", "error", "timeout"]


class BaseSample(BaseModel):
    """What all samples share."""

    stage: int
    """Events per agent; 0 for the baseline."""
    population: int | None = Field(default=None, exclude_if=lambda agents: agents is None)
    """In the agents suite, the agents of its step. There, a stage's own baseline has 0."""
    beside_run: bool = Field(default=False, exclude_if=lambda beside: not beside)
    """On the sample that ends a stage or a step: whether another run was going in the same home meanwhile."""


class Call(BaseSample):
    """One timed request."""

    ms: float
    """From sending to the end of the reply, as the client sees it."""
    system_ms: float | None = None
    """The system's own time, from `Server-Timing`."""
    outcome: CallOutcome = "ok"
    note: str = ""
    """Why the call failed."""


class QuestionLabels(BaseModel):
    """What only the lab knows of a question, and slices and scores it by."""

    history: int
    entity: str | None = None
    question_class: str | None = None
    age: str | None = None
    headline: bool = True
    """Whether the question counts in `slice=all`."""
    answerable: bool = True
    answer_parts: list[str] = []


class Trial(BaseSample):
    """A sample of one suite's own. Each subclass has a field `trial`, whose value no other has."""

    kind: Literal["trial"] = "trial"
