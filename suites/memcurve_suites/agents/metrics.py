"""The agents suite's own metrics. It shares the rest with the scaling suite."""

from typing import NamedTuple

from memcurve_analysis.metric import UNBOUNDED, Metric

AGENTS = "agents"


class Cost(NamedTuple):
    """Something of which agents need more, and the metrics that tell of it."""

    level: str
    """The figure at each step."""
    per_agent: str
    shared: str
    noise_bytes: int
    """A change below this says nothing: pages, blocks and allocators' arenas come and go in such sizes."""


COSTS = (
    Cost("disk_without_logs_bytes", "disk_bytes_per_agent", "disk_shared_bytes", 2**16),
    Cost("ram_idle_bytes", "ram_bytes_per_agent", "ram_shared_bytes", 2**20),
    Cost("state_bytes", "state_bytes_per_agent", "state_shared_bytes", 0),
    Cost("vram_idle_bytes", "vram_bytes_per_agent", "vram_shared_bytes", 2**21),
)
FITTED = frozenset(name for cost in COSTS for name in (cost.per_agent, cost.shared))
"""Rows of these span the steps, and their `agents` is the largest count that was fitted."""

AGENTS_METRICS = (
    Metric("vram_idle_bytes", "gpu", "bytes", "GPU memory of the system's own processes after the rest."),
    Metric("idle_query_ms_p50", "time", "ms", "The first query ever to an agent, untouched since the step before."),
    Metric("idle_for_s", "time", "s", "How long those agents had been left alone, at least."),
    Metric("leaked_hits", "integrity", "hits", "Hits that hold another agent's event, by their ids or their text."),
    Metric("leak_share", "integrity", "share", "Their share of the hits whose owner can be told."),
    Metric("short_reply_share", "integrity", "share", "Replies with fewer hits than both k and the agent's events."),
    Metric(
        "disk_bytes_per_agent",
        "storage",
        "bytes/agent",
        "What one more agent adds to disk without logs.",
        bounds=UNBOUNDED,
    ),
    Metric("disk_shared_bytes", "storage", "bytes", "The rest of that disk, the baseline included."),
    Metric("ram_bytes_per_agent", "ram", "bytes/agent", "What one more agent adds to idle RAM.", bounds=UNBOUNDED),
    Metric("ram_shared_bytes", "ram", "bytes", "The rest of idle RAM, the baseline included."),
    Metric(
        "state_bytes_per_agent",
        "storage",
        "bytes/agent",
        "What one more agent adds to the state.",
        "reported",
        bounds=UNBOUNDED,
    ),
    Metric("state_shared_bytes", "storage", "bytes", "The rest of the state.", "reported"),
    Metric(
        "vram_bytes_per_agent", "gpu", "bytes/agent", "What one more agent adds to idle GPU memory.", bounds=UNBOUNDED
    ),
    Metric("vram_shared_bytes", "gpu", "bytes", "The rest of idle GPU memory, the baseline included."),
)
