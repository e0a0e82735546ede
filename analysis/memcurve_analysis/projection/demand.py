"""What a projection is asked for."""

from dataclasses import dataclass

SECONDS_A_MONTH = 30 * 24 * 3600


@dataclass(frozen=True, slots=True, kw_only=True)
class Demand:
    """The deployment to size."""

    agents: int
    events: int
    """Of each agent."""
    writes_per_s: float = 0
    queries_per_s: float = 0
    """Both over all agents."""
    machine_ram_bytes: int | None = None
    """That of the machine measured, unless set."""
    machine_disk_bytes: int | None = None
    """Unless set, a machine gets the disk that it needs."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Prices:
    """In any one currency. What has no price is left out of the cost, and named."""

    machine_month: float | None = None
    disk_gb_month: float | None = None
    embedding_million: float | None = None
    chat_input_million: float | None = None
    chat_output_million: float | None = None
    context_million: float | None = None
    """What the agent's own model charges for reading the hits."""
