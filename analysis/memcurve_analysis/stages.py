"""The places at which a run has figures: history sizes, and within them budgets, numbers of agents and loads."""

from collections.abc import Sequence
from dataclasses import dataclass

from memcurve_analysis.formatting import format_count
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement, join_pairs, split_pairs
from memcurve_suites.agents.metrics import AGENTS

_HEADINGS = {"tokens": "Budget", "agents": "Agents", "calls a second": "Rate", "clients": "Clients"}


@dataclass(frozen=True, slots=True)
class Stage:
    """A history size at which the run measured, or meant to."""

    per_agent: int
    events: int | None
    """Over all agents; None where no system got that far."""
    background: bool = False
    """Whether the events are a background to scenarios."""
    budget: int | None = None
    cutoff: int | None = None
    """Either narrows it to the rows that have this in their `params`."""
    agents: int | None = None
    """Narrows it to one step of the agents suite. Without it, that suite has only its fits."""
    rate: int | None = None
    clients: int | None = None
    """Either narrows it to one trial of the load suite."""

    @property
    def size(self) -> int | None:
        """Its place on a chart's horizontal axis."""
        return self.budget or self.agents or self.rate or self.clients or self.events

    @property
    def noun(self) -> str:
        """What `size` counts."""
        nouns = {"tokens": self.budget, "agents": self.agents, "calls a second": self.rate, "clients": self.clients}
        events = "background events" if self.background else "events"
        return next((noun for noun, size in nouns.items() if size), events)

    @property
    def heading(self) -> str:
        """Over a column of sizes."""
        return _HEADINGS.get(self.noun, "Events")

    @property
    def label(self) -> str:
        if self.size is None:
            return f"{format_count(self.per_agent)} events per agent"
        noun = self.noun.removesuffix("s") if 1 in (self.agents, self.clients) else self.noun
        each = f" of {format_count(self.per_agent)} events" if self.agents else ""
        return f"{format_count(self.size)} {noun}{each}"

    @property
    def load(self) -> dict[str, int]:
        """What its trial adds to a slice."""
        return {key: size for key, size in (("rate", self.rate), ("concurrency", self.clients)) if size}

    def narrow(self, slice: str) -> str:
        return join_pairs({**split_pairs(slice), **self.load}) if self.load else slice


def stages_of(manifest: Manifest, rows: Sequence[Measurement]) -> list[Stage]:
    """Rising. Those of the agents suite are its steps."""
    # A stage that was cut short has only a part of its events, so a row without a value says nothing of its size.
    events: dict[int, int | None] = {row.stage: None for row in rows if row.stage is not None}
    events |= {row.stage: row.events for row in rows if row.stage is not None and row.value is not None}
    events |= {record.stage: record.events for record in manifest.workload.stages}
    if manifest.plan["suite"] == AGENTS:
        counts = manifest.plan["options"]["agents"]
        return [Stage(each, each * count, agents=count) for each in sorted(events) for count in counts]
    return [Stage(per_agent, events[per_agent]) for per_agent in sorted(events)]
