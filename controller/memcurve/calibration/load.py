"""What is planted for the load suite, and what the lab must read of it."""

from memcurve.calibration.checks import Check
from memcurve_analysis.measurements import join_pairs

_EVENTS = 100
_RATE = 100
_TRIAL_S = 10
_STALL_MS = 1000
_SLICE = join_pairs({"mix": "read", "rate": _RATE})
_LATENCY_P99_MS = 0.9 * _STALL_MS
"""The slowest hundredth of the trial are the calls that were due in the stall's first tenth of a second."""

_ONE_TRIAL = {
    "mixes": ["read"],
    "rates": [_RATE],
    "trial_s": _TRIAL_S,
    "connections": 1,
    "concurrency": [],
    "findable_writes": 0,
}
LOAD_PLAN: dict[str, object] = {"stages": [_EVENTS], "queries": 5, "options": {"idle_s": 0, "load": _ONE_TRIAL}}
LOAD_SYSTEMS: dict[str, tuple[str, dict[str, object]]] = {
    "stalling": ("stalling", {"query": _RATE * _TRIAL_S // 2, "stall_s": _STALL_MS / 1000})
}


def _check(name: str, metric: str, planted: float, within: float) -> Check:
    return Check(
        name, "stalling", lambda figures: figures.value(metric, _EVENTS, _SLICE), planted, within, "ms", suite="load"
    )


LOAD_CHECKS = (
    _check("1 s stall: latency p99", "latency_ms_p99", _LATENCY_P99_MS, 50),
    _check("1 s stall: service p99", "service_ms_p99", 0, 20),
)
