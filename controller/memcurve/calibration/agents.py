"""What is planted for the agents suite, and what the lab must read of it."""

from collections.abc import Callable

from memcurve.calibration.checks import Check, Figures

_EVENTS = 2
"""Few, so that what the host keeps from parsing them is little beside the planted RAM."""
_AN_AGENT = 64 * 1024
_SHARED = 100_000_000
_WITHIN = 0.05
_FLOOR = "vacant"
"""The same program with nothing planted. Shared RAM includes the interpreter's own, which this one shows."""

AGENTS_PLAN: dict[str, object] = {
    "k": 1,
    "queries": 5,
    "options": {"agents": [1, 10, 100, 500], "events_per_agent": _EVENTS, "idle_s": 0, "warmups": 2},
}
AGENTS_SYSTEMS: dict[str, tuple[str, dict[str, object]]] = {
    "tenanted": ("tenement", {"shared_bytes": _SHARED, "agent_bytes": _AN_AGENT}),
    _FLOOR: ("tenement", {}),
}


def _figure(metric: str) -> Callable[[Figures], float]:
    return lambda figures: figures.value(metric, _EVENTS)


def _shared_ram(figures: Figures) -> float:
    return figures.value("ram_shared_bytes", _EVENTS) - figures.of(_FLOOR).value("ram_shared_bytes", _EVENTS)


def _check(name: str, read: Callable[[Figures], float], planted: int, beside: str | None = None) -> Check:
    return Check(name, "tenanted", read, planted, planted * _WITHIN, "bytes", beside, suite="agents")


AGENTS_CHECKS = (
    _check("disk an agent", _figure("disk_bytes_per_agent"), _AN_AGENT),
    _check("disk that agents share", _figure("disk_shared_bytes"), _SHARED),
    _check("RAM an agent", _figure("ram_bytes_per_agent"), _AN_AGENT),
    _check("RAM that agents share", _shared_ram, _SHARED, _FLOOR),
)
