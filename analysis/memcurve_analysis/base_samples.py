"""What the samples of all suites derive from."""

from typing import Literal

from pydantic import BaseModel

CallOutcome = Literal["ok", "error", "timeout"]


class BaseSample(BaseModel):
    """What all samples share."""

    stage: int
    """Events per agent; 0 for the baseline."""


class Call(BaseSample):
    """One timed request."""

    ms: float
    """From sending to the end of the reply, as the client sees it."""
    system_ms: float | None = None
    """The system's own time, from `Server-Timing`."""
    outcome: CallOutcome = "ok"
    note: str = ""
    """Why the call failed."""


class Trial(BaseSample):
    """A sample of one suite's own. Each subclass has a field `trial`, whose value no other has."""

    kind: Literal["trial"] = "trial"
