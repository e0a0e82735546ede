"""A plan's `options`."""

from typing import Annotated

from pydantic import BaseModel, Field

from memcurve.plans.counts import RisingCounts
from memcurve_suites.budget.options import BudgetOptions
from memcurve_suites.coding.options import CodingOptions
from memcurve_suites.common.reading.options import ReadingOptions
from memcurve_suites.durability.options import DurabilityOptions
from memcurve_suites.knowledge.options import KnowledgeOptions
from memcurve_suites.load.options import LoadOptions
from memcurve_suites.scaling.protocol import ScalingOptions
from memcurve_workloads.opening import FileOptions

SUITE_OPTIONS: dict[str, type[BaseModel]] = {
    "budget": BudgetOptions,
    "coding": CodingOptions,
    "durability": DurabilityOptions,
    "knowledge": KnowledgeOptions,
    "load": LoadOptions,
}
"""A suite's own settings stand under its name, and only in a plan of that suite."""
AGENTS_DEFAULTS = {"agents": (1, 10, 100, 1000, 10_000), "events_per_agent": (100,)}


class Options(FileOptions, ScalingOptions):
    """The suite's settings, and those of its workload."""

    portuguese_share: float = Field(default=0, ge=0, le=1)
    """Of the synthetic world's text."""
    plant: bool = True
    """Plants facts in a file that comes with no questions, and asks about them."""
    planted_share: float = Field(default=0.05, ge=0.001, le=0.25)
    """Of a history's events, near misses included."""
    filler: bool = False
    """Extends each history of a file up to the last stage."""
    floor: dict[str, Annotated[float, Field(gt=0, le=1, strict=True)]] | None = Field(
        default=None, exclude_if=lambda floor: not floor
    )
    """The least of each figure of quality at which a context counts as good enough."""
    saving_against: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """The plan's system against whose context at the floor the others' is held."""
    agents: RisingCounts | None = Field(default=None, exclude_if=lambda counts: counts is None)
    """The numbers of agents at which the agents suite measures."""
    events_per_agent: RisingCounts | None = Field(default=None, exclude_if=lambda counts: counts is None)
    """The length of their histories. Each gets a fresh start."""
    budget: BudgetOptions | None = Field(default=None, exclude_if=lambda own: own is None)
    coding: CodingOptions | None = Field(default=None, exclude_if=lambda own: own is None)
    reading: ReadingOptions | None = Field(default=None, exclude_if=lambda own: own is None)
    knowledge: KnowledgeOptions | None = Field(default=None, exclude_if=lambda own: own is None)
    durability: DurabilityOptions | None = Field(default=None, exclude_if=lambda own: own is None)
    load: LoadOptions | None = Field(default=None, exclude_if=lambda own: own is None)
