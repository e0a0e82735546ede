"""The agents suite's own sample. Its others are the scaling suite's, each with a `population`."""

from typing import Literal

from memcurve_analysis.samples import StepEnd


class FinishedStep(StepEnd):
    """The last sample of a step that was measured whole."""

    trial: Literal["agents-step"] = "agents-step"
    distinct_histories: int
    """Fewer than the agents where a file's histories are reused."""
    idle_s: float | None
    """From the end of the step before until the first query to an idle agent. None where there was no such query."""
    idle_events: int
    """What other agents stored meanwhile."""
