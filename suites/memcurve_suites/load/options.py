"""A plan's `options.load`."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, StrictBool, StrictInt, field_validator, model_validator

from memcurve_suites.api import PlanFault, SuitePlan
from memcurve_suites.common.options import Section
from memcurve_suites.load.samples import MIXES, Mix
from memcurve_suites.load.trial_figures import FEWEST_CALLS

Rate = Annotated[StrictInt, Field(ge=1, le=100_000)]
Connections = Annotated[StrictInt, Field(ge=1, le=512)]

_USUAL_TRIALS = 9


class LoadOptions(Section):
    """The suite's settings, the same for every system. Each has an upper bound, so that every load ends."""

    mixes: list[Mix] = Field(default=list(MIXES), min_length=1)
    write_share: float = Field(default=0.2, ge=0.01, le=0.99)
    """Of the calls in `mixed`."""
    p99_ms: float = Field(default=100, gt=0, le=60_000)
    start_rate: Rate = 100
    min_rate: Rate = 5
    max_rate: Rate = 10_000
    rates: list[Rate] | None = Field(default=None, min_length=1, max_length=20)
    """Tried in place of the search."""
    connections: Connections = 32
    """Of the open loop."""
    concurrency: list[Connections] = Field(default=[1, 4, 16, 64], max_length=20)
    trial_s: float = Field(default=3, gt=0, le=600)
    trial_calls: StrictInt = Field(default=30_000, ge=FEWEST_CALLS, le=200_000)
    trial_writes: StrictInt = Field(default=1000, ge=FEWEST_CALLS, le=200_000)
    max_writes: StrictInt = Field(default=30_000, ge=FEWEST_CALLS, le=10_000_000)
    """By all loads of one stage."""
    search_s: float = Field(default=60, gt=0, le=7200)
    """For one mix."""
    reply_s: float = Field(default=20, gt=0, le=600)
    """How long the calls that are under way at a trial's deadline are waited for."""
    findable_writes: StrictInt = Field(default=100, ge=0, le=10_000)
    """The most writes that are looked for under load."""
    findable_s: float = Field(default=5, gt=0, le=600)
    """Within which they are made."""
    findable_timeout_s: float = Field(default=10, gt=0, le=600)
    outside: StrictBool = False
    """Allows loading what the lab did not start."""

    @field_validator("mixes")
    @classmethod
    def _in_running_order(cls, mixes: list[Mix]) -> list[Mix]:
        return [mix for mix in MIXES if mix in mixes]

    @field_validator("rates", "concurrency")
    @classmethod
    def _rising(cls, numbers: list[int] | None) -> list[int] | None:
        return numbers and sorted(set(numbers))

    @model_validator(mode="after")
    def _bounds_agree(self) -> Self:
        if self.min_rate > self.max_rate:
            raise ValueError(f"min_rate ({self.min_rate}) is above max_rate ({self.max_rate}). Lower it")
        if self.trial_writes > self.max_writes:
            raise ValueError(f"trial_writes ({self.trial_writes}) is above max_writes ({self.max_writes}). Lower it")
        return self

    @property
    def usual_s(self) -> float:
        """About how long one stage's loads take."""
        search_s = min(_USUAL_TRIALS * self.trial_s, self.search_s)
        if self.rates:
            search_s = sum(max(self.trial_s, FEWEST_CALLS / rate) for rate in self.rates)
        return len(self.mixes) * (search_s + len(self.concurrency) * self.trial_s) + self.findable_s * bool(
            self.findable_writes
        )

    def share_of_writes(self, mix: Mix) -> float:
        return {"read": 0.0, "mixed": self.write_share, "write": 1.0}[mix]


def check(plan: SuitePlan[LoadOptions]) -> Iterator[PlanFault]:
    for index, entry in enumerate(plan.systems):
        if entry.fused:
            reason = "the lab fuses in its own client, one call at a time, so there is no server to load."
            yield ["systems", index, "fuse"], f"{reason} List its parts by themselves."
        if entry.reranked:
            reason = "the lab reranks in its own client, one call at a time, so the load would pass it by."
            yield ["systems", index], f"{reason} Remove rerank."
    if not plan.own.outside:
        remedy = "If you own it or have its owner's leave, set options.load.outside to true."
        for index, where in plan.outside_hosts().items():
            yield ["systems", index], f"this would put {where} under load, which the lab did not start. {remedy}"
        for role in plan.model_urls:
            yield ["models", role, "url"], f"a system under load may call this for every request. {remedy}"
