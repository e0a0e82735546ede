"""What is planted, and what the lab must read of it. methodology/calibration.md gives the reasons."""

from collections.abc import Callable
from math import log2
from statistics import median

from memcurve.calibration.agents import AGENTS_CHECKS, AGENTS_SYSTEMS
from memcurve.calibration.checks import Check, Figures
from memcurve.calibration.load import LOAD_CHECKS, LOAD_SYSTEMS
from memcurve.calibration.workload import HITS, STAGES, K, note
from memcurve_analysis.fits import GROWTH, curve_slice, law_of
from memcurve_analysis.measurements import Measurement

QUERY_MS = 20
FLOOR = "paced"
"""The system that answers at once, and is asked at the pace of the one that takes `QUERY_MS`."""

_FIRST, _LAST = STAGES[0], STAGES[-1]
_DISK_AN_EVENT = 1000
_SPARSE_WRITTEN = 4_000_000
_HEAP_AN_EVENT = 20_000
_BLOCK_OF_RAM = 128_000_000
_LAG_S = 2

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
    **AGENTS_SYSTEMS,
    **LOAD_SYSTEMS,
}
"""Each planted system's folder and parameters."""

Read = Callable[[Figures], float]


def _figure(metric: str, stage: int = _FIRST) -> Read:
    return lambda figures: figures.value(metric, stage)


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


def _law(system: str, planted: str) -> Check:
    return Check(f"{system} growth: law", system, lambda figures: law_of(_disk_fit(figures)), planted)


def _exponent(figures: Figures) -> float | str:
    fit = _disk_fit(figures)
    return fit.value if fit.value is not None and law_of(fit) == "power" else law_of(fit)


def _size(name: str, system: str, read: Read, planted: int, share: float) -> Check:
    return Check(name, system, read, planted, planted * share, "bytes")


def _score(name: str, question_class: str, metric: str, planted: float, system: str = "prompt") -> Check:
    def read(figures: Figures) -> float:
        return figures.value(metric, _FIRST, f"class={question_class}")

    return Check(f"{name}: {metric}", system, read, planted, unit="score")


CHECKS = (
    _size("disk an event", "linear", _figure("disk_bytes_per_event", _LAST), _DISK_AN_EVENT, 0.01),
    _size("written to a sparse 1 GB", "sparse", _above("disk_bytes", "disk_baseline_bytes"), _SPARSE_WRITTEN, 0.01),
    _size("heap an event", "heap", _heap_an_event, _HEAP_AN_EVENT, 0.05),
    _size("shared by two: idle", "shared", _above("ram_idle_bytes", "ram_baseline_bytes"), _BLOCK_OF_RAM, 0.05),
    _size("shared by two: peak", "shared", _above("ram_query_peak_bytes", "ram_baseline_bytes"), _BLOCK_OF_RAM, 0.05),
    _size("0.5 s spike: peak", "spike", _above("ram_query_peak_bytes", "ram_idle_bytes"), _BLOCK_OF_RAM, 0.05),
    Check(
        "0.5 s spike: afterwards",
        "spike",
        _above("ram_after_query_bytes", "ram_idle_bytes"),
        0,
        _BLOCK_OF_RAM * 0.05,
        "bytes",
    ),
    Check("query: over the floor", "slow", _over_the_floor, QUERY_MS, 1, "ms", beside=FLOOR),
    Check("query: inside the system", "slow", _figure("retrieve_system_ms_p50", _LAST), QUERY_MS, 1, "ms"),
    Check("indexing lag: settle_s", "lagging", _figure("settle_s"), _LAG_S, 0.1, "s"),
    Check("no lag: settle_s", "prompt", _figure("settle_s"), 0, 0.01, "s"),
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
    Check(f"{HITS} hits: hits_mean", "prompt", _figure("hits_mean"), K),
    Check(f"{HITS} hits: context", "prompt", _figure("context_bytes_p50"), K * len(note(0)), unit="bytes"),
    _law("constant", "constant"),
    _law("logarithmic", "log"),
    _law("linear", "linear"),
    _law("quadratic", "power"),
    Check("quadratic growth: exponent", "quadratic", _exponent, 2, 0.05),
    *AGENTS_CHECKS,
    *LOAD_CHECKS,
)
