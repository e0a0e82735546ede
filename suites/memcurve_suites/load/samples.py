"""What the load suite observes. A trial is one sample, with an array for each thing that is known of its calls."""

import re
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from memcurve_analysis.redaction.rules import Rules
from memcurve_analysis.samples import Sparse, Trial

Mix = Literal["read", "mixed", "write"]
MIXES: tuple[Mix, ...] = ("read", "mixed", "write")
"""In the order in which they are run, so that the history grows as late as it can."""
Purpose = Literal["rate", "concurrency", "findable"]

READ, WRITE = "r", "w"
OK, ERROR, REFUSED, TIMEOUT = ".", "e", "b", "t"
"""A call's outcome. `REFUSED` is a 429, which is not tried again."""


class Ranking(BaseModel):
    """One way in which a question came out in a trial."""

    question: int = Field(ge=0)
    """Its place among the stage's measured queries, from 0."""
    ranks: list[int | None]
    """For each of its facts, the first rank that stated it. A call that failed or was never sent found none."""
    untraced_from: Sparse[int | None] = Field(default=None, ge=1)
    """The rank of the first hit that could not be traced to an event."""
    calls: int = Field(ge=1)


class Probe(BaseModel):
    """A write that was looked for under load. Times count from its acknowledgement."""

    outcome: Literal["found", "unfound", "unwritten"]
    ms: float = 0
    """The end of the first reply that had it, or when the lab gave up."""
    absent_ms: float = 0
    """When the last query without it was sent."""
    found_at_rest: bool | None = None
    """For one that was not found, whether it was once the load had drained."""


class LoadTrial(Trial):
    """Calls at one rate (open loop), or from so many clients that each wait for their reply (closed loop)."""

    trial: Literal["load"] = "load"
    mix: Mix
    purpose: Purpose
    rate: int | None = Field(default=None, ge=1)
    """Call number i was due i / rate seconds after the start."""
    connections: int
    target_ms: float
    grown: int
    """Events that had been written to the history since the stage's own."""
    seconds: float = Field(gt=0)
    """Until the last reply, and no less than the schedule took."""
    kinds: str = Field(pattern=r"^[rw]*$")
    outcomes: str = Field(pattern=r"^[.ebt]*$")
    service_ms: list[float]
    waited_ms: list[float]
    """From the scheduled time to the send; empty in a closed loop. All four hold the calls that were sent, in order."""
    unsent: int = Field(default=0, ge=0)
    """The rest of the schedule, for which no connection came free before the deadline."""
    deadline_s: float
    first_error: str = ""
    rankings: list[Ranking] = Field(default_factory=list)
    probes: list[Probe] = Field(default_factory=list)
    lag_ms: float
    """The generator's longest delay with a call that was due and had a connection."""
    busy_s: float
    """The generator's time outside its wait for replies and timers, also while the machine gave it no core."""
    cpu_s: float
    overflowed: bool = False
    """Whether the generator stopped sending because it could hold no more replies."""
    drain_s: float | None = None
    """None if the system never recovered."""
    unsettled_s: float = 0
    """How much longer it then took to settle than after a few writes at rest."""

    @model_validator(mode="after")
    def _arrays_are_alike(self) -> Self:
        calls = len(self.kinds)
        if (len(self.outcomes), len(self.service_ms), len(self.waited_ms)) != (calls, calls, calls if self.rate else 0):
            raise ValueError("a trial's arrays differ in length")
        return self

    @property
    def calls(self) -> int:
        return len(self.kinds) + self.unsent

    @property
    def writes_sent(self) -> int:
        return self.kinds.count(WRITE) + len(self.probes)

    @property
    def writes_acknowledged(self) -> int:
        scheduled = sum(pair == (WRITE, OK) for pair in zip(self.kinds, self.outcomes, strict=True))
        return scheduled + sum(probe.outcome != "unwritten" for probe in self.probes)


Ending = Literal[
    "complete", "max_rate", "min_rate", "search_s", "max_writes", "timeouts", "no_rate", "unfindable", "keeps_nothing"
]  # fmt: skip


class PartEnd(Trial):
    """Why a series of trials ended, or never began."""

    trial: Literal["load-end"] = "load-end"
    mix: Mix
    purpose: Purpose
    why: Ending


class RestingWrites(Trial):
    """A few writes with no load, before the first trial that writes."""

    trial: Literal["load-rest"] = "load-rest"
    events: int
    found: int
    """By their own text, once settled."""
    settle_s: float


KEPT_NOTES = r"(Under load the questions repeat|The generator shares|Each stage starts afresh)[\w ,'.-]+\."

_FAILED_CALL = re.compile(r"POST /v1/(store|retrieve) (answered \d{3}|failed|broke the contract)")


def _first_error(trial: LoadTrial) -> str:
    """How a call failed is the lab's word, and what follows it is the system's."""
    match = _FAILED_CALL.match(trial.first_error)
    return trial.first_error and (match[0] if match else "the reason was left out")


RULES: Rules = {LoadTrial: {"kinds": None, "outcomes": None, "first_error": _first_error}}
