"""What is planted, and what the lab must read of it. methodology/calibration.md gives the reasons."""

from collections.abc import Callable
from math import log2
from pathlib import Path
from statistics import median

from memcurve.calibration.checks import Expectation, Figures
from memcurve.calibration.workload import HITS, STAGES, K, note
from memcurve_analysis.growth import GROWTH, curve_slice, law_of
from memcurve_analysis.measurements import ALL, Measurement, join_pairs

QUERY_MS = 20
FLOOR = "paced"
"""The system that answers at once, and is asked at the pace of the one that takes `QUERY_MS`."""

_FIRST, _LAST = STAGES[0], STAGES[-1]
_DISK_AN_EVENT = 1000
_SPARSE_WRITTEN = 4_000_000
_HEAP_AN_EVENT = 20_000
_BLOCK_OF_RAM = 128_000_000
_LAG_S = 2

_EVENTS_AN_AGENT = 2
"""Few, so that what the host keeps from parsing them is little beside the planted RAM."""
_AN_AGENT, _SHARED_BY_AGENTS = 64 * 1024, 100_000_000

_LOAD_EVENTS, _RATE, _TRIAL_S, _STALL_MS = 100, 100, 10, 1000

SYSTEMS: dict[str, tuple[str, dict[str, object]]] = {
    "constant": ("ballast", {"law": "constant", "disk_bytes": 1_000_000}),
    "logarithmic": ("ballast", {"law": "logarithmic", "disk_bytes": 200_000}),
    "linear": ("ballast", {"law": "linear", "disk_bytes": _DISK_AN_EVENT}),
    "quadratic": ("ballast", {"law": "quadratic", "disk_bytes": 1}),
    "sparse": ("ballast", {"disk_bytes": _SPARSE_WRITTEN, "hole_bytes": 1_000_000_000}),
    "heap": ("ballast", {"heap_bytes": _HEAP_AN_EVENT}),
    "shared": ("ballast", {"shared_bytes": _BLOCK_OF_RAM}),
    "spike": ("ballast", {"spike_bytes": _BLOCK_OF_RAM, "spike_s": 0.5}),
    "prompt": ("obedient", {}),
    FLOOR: ("obedient", {}),
    "slow": ("obedient", {"query_ms": QUERY_MS}),
    "lagging": ("obedient", {"lag_s": _LAG_S, "late_notes": _FIRST}),
    "tenanted": ("tenement", {"shared_bytes": _SHARED_BY_AGENTS, "agent_bytes": _AN_AGENT}),
    "vacant": ("tenement", {}),
    "stalling": ("stalling", {"query": _RATE * _TRIAL_S // 2, "stall_s": _STALL_MS / 1000}),
}
"""Each planted system's folder and parameters."""

Read = Callable[[Figures], float]


def _figure(metric: str, stage: int = _FIRST, slice: str = ALL) -> Read:
    return lambda figures: figures.value(metric, stage, slice)


def _above(metric: str, base: str) -> Read:
    return lambda figures: figures.value(metric, _FIRST) - figures.value(base, _FIRST)


def _heap_an_event(figures: Figures) -> float:
    return (figures.value("ram_idle_bytes", _LAST) - figures.value("ram_idle_bytes", _FIRST)) / (_LAST - _FIRST)


def _over_the_floor(figures: Figures) -> float:
    slow, floor = (
        median(system.value("retrieve_ms_p50", stage) for stage in STAGES) for system in (figures, figures.of(FLOOR))
    )
    return slow - floor


def _disk_fit(figures: Figures) -> Measurement:
    # Where the disk is hidden there is no fit, and this says why.
    figures.value("disk_bytes", _LAST)
    return figures.row(GROWTH, None, curve_slice("disk_bytes"))


def _law(system: str, planted: str) -> Expectation:
    return Expectation(f"{system} growth: law", system, lambda figures: law_of(_disk_fit(figures)), planted)


def _exponent(figures: Figures) -> float | str:
    fit = _disk_fit(figures)
    return fit.value if fit.value is not None and law_of(fit) == "power" else law_of(fit)


def _size(name: str, system: str, read: Read, planted: int, share: float) -> Expectation:
    return Expectation(name, system, read, planted, planted * share, "bytes")


def _score(name: str, question_class: str, metric: str, planted: float, system: str = "prompt") -> Expectation:
    read = _figure(metric, _FIRST, f"class={question_class}")
    return Expectation(f"{name}: {metric}", system, read, planted, unit="score")


def _agents_plan(folder: Path) -> dict[str, object]:
    options = {"agents": [1, 10, 100, 500], "events_per_agent": _EVENTS_AN_AGENT, "idle_s": 0, "warmups": 2}
    return {"suite": "agents", "k": 1, "queries": 5, "options": options}


def _of_agents(name: str, read: Read, planted: int, beside: str | None = None) -> Expectation:
    return Expectation(name, "tenanted", read, planted, planted * 0.05, "bytes", beside, _agents_plan)


def _shared_ram(figures: Figures) -> float:
    """It includes the interpreter's own, which the same program shows with nothing planted."""
    read = _figure("ram_shared_bytes", _EVENTS_AN_AGENT)
    return read(figures) - read(figures.of("vacant"))


def _load_plan(folder: Path) -> dict[str, object]:
    trial = {"mixes": ["read"], "rates": [_RATE], "trial_s": _TRIAL_S, "connections": 1}
    options = {"idle_s": 0, "load": trial | {"concurrency": [], "findable_writes": 0}}
    return {"suite": "load", "k": K, "stages": [_LOAD_EVENTS], "queries": 5, "options": options}


def _under_load(name: str, metric: str, planted: float, within: float) -> Expectation:
    read = _figure(metric, _LOAD_EVENTS, join_pairs({"mix": "read", "rate": _RATE}))
    return Expectation(name, "stalling", read, planted, within, "ms", plan=_load_plan)


CHECKS = (
    _size("disk an event", "linear", _figure("disk_bytes_per_event", _LAST), _DISK_AN_EVENT, 0.01),
    _size("written to a sparse 1 GB", "sparse", _above("disk_bytes", "disk_baseline_bytes"), _SPARSE_WRITTEN, 0.01),
    _size("heap an event", "heap", _heap_an_event, _HEAP_AN_EVENT, 0.05),
    _size("shared by two: idle", "shared", _above("ram_idle_bytes", "ram_baseline_bytes"), _BLOCK_OF_RAM, 0.05),
    _size("shared by two: peak", "shared", _above("ram_query_peak_bytes", "ram_baseline_bytes"), _BLOCK_OF_RAM, 0.05),
    _size("0.5 s spike: peak", "spike", _above("ram_query_peak_bytes", "ram_idle_bytes"), _BLOCK_OF_RAM, 0.05),
    Expectation(
        "0.5 s spike: afterwards",
        "spike",
        _above("ram_after_query_bytes", "ram_idle_bytes"),
        0,
        _BLOCK_OF_RAM * 0.05,
        "bytes",
    ),
    Expectation("query: over the floor", "slow", _over_the_floor, QUERY_MS, 1, "ms", beside=FLOOR),
    Expectation("query: inside the system", "slow", _figure("retrieve_system_ms_p50", _LAST), QUERY_MS, 1, "ms"),
    Expectation("indexing lag: settle_s", "lagging", _figure("settle_s"), _LAG_S, 0.1, "s"),
    Expectation("no lag: settle_s", "prompt", _figure("settle_s"), 0, 0.01, "s"),
    _score("indexing lag", "third", "recall@5", 1, "lagging"),
    _score("gold 3rd", "third", "recall@1", 0),
    _score("gold 3rd", "third", "recall@5", 1),
    _score("gold 3rd", "third", "mrr@10", 1 / 3),
    _score("gold 3rd", "third", "ndcg@10", 1 / log2(3 + 1)),
    _score("gold 10th", "tenth", "recall@5", 0),
    _score("gold 10th", "tenth", "recall@10", 1),
    _score("gold 10th", "tenth", "precision@10", 1 / 10),
    _score("gold 61st id of a hit", "stuffed", "recall@10", 0),
    _score("gold 5th id of a hit", "crowded", "mrr@10", 1 / 5),
    _score("gold 11th", "eleventh", "recall@10", 0),
    Expectation(f"{HITS} hits: hits_mean", "prompt", _figure("hits_mean"), K),
    Expectation(f"{HITS} hits: context", "prompt", _figure("context_bytes_p50"), K * len(note(0)), unit="bytes"),
    _law("constant", "constant"),
    _law("logarithmic", "log"),
    _law("linear", "linear"),
    _law("quadratic", "power"),
    Expectation("quadratic growth: exponent", "quadratic", _exponent, 2, 0.05),
    _of_agents("disk an agent", _figure("disk_bytes_per_agent", _EVENTS_AN_AGENT), _AN_AGENT),
    _of_agents("disk that agents share", _figure("disk_shared_bytes", _EVENTS_AN_AGENT), _SHARED_BY_AGENTS),
    _of_agents("RAM an agent", _figure("ram_bytes_per_agent", _EVENTS_AN_AGENT), _AN_AGENT),
    _of_agents("RAM that agents share", _shared_ram, _SHARED_BY_AGENTS, "vacant"),
    # The slowest hundredth of the trial are the calls that were due in the stall's first tenth of a second.
    _under_load("1 s stall: latency p99", "latency_ms_p99", 0.9 * _STALL_MS, 50),
    _under_load("1 s stall: service p99", "service_ms_p99", 0, 20),
)
