"""What is planted, and how a run's figures are held against it. methodology/calibration.md gives the reasons.

The workload is numbered notes, and questions whose own text tells the system `obedient` what to return.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import log2
from pathlib import Path
from statistics import median
from typing import Literal

from memcurve_analysis.growth import BEND, GROWTH, LEVEL_BEFORE, curve_slice, law_of
from memcurve_analysis.measurements import ALL, Measurement, join_pairs

STAGES = (100, 200, 400, 800, 1600, 3200, 6400)
K = 10
HITS = 3 * K

_QUESTIONS_A_CLASS = 5
# For each class: the hits before the gold one, and the other ids that are ahead of gold in its own hit.
_CLASSES = {"third": (2, 0), "tenth": (9, 0), "eleventh": (10, 0), "stuffed": (0, 60), "crowded": (0, 4)}


def note(number: int) -> str:
    return f"note-{number:05}"


def notes_plan(folder: Path) -> dict[str, object]:
    """Writes the files of events and of questions, and gives the plan's keys that replay them."""
    events = ({"id": note(number), "text": note(number)} for number in range(STAGES[-1]))
    return {
        "workload": str(_write(folder / "notes.jsonl", events)),
        "questions": _write(folder / "questions.jsonl", _questions()),
        "stages": list(STAGES),
        "k": K,
        # Small batches, so that what the host keeps from parsing one is little beside the planted RAM.
        "options": {"idle_s": 0, "batch": 200, "single_writes": 10, "warmups": 2},
    }


def _questions() -> Iterator[dict[str, object]]:
    for name, (hits_before, ids_before) in _CLASSES.items():
        # Gold is what the first stage stores last, so it is the first to be missed by a lab that does not wait.
        for gold in map(note, range(STAGES[0] - _QUESTIONS_A_CLASS, STAGES[0])):
            hits = [note(number) for number in range(HITS - 1)]
            hits.insert(hits_before, "+".join([*map(note, range(HITS, HITS + ids_before)), gold]))
            yield {"question": "|".join(hits), "evidence": [gold], "class": name}


def _write(path: Path, rows: Iterable[object]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


# A machine may hide these from the lab. Any other figure that is missing is a fault.
_MAY_BE_HIDDEN = ("ram_", "disk_", "serving_")

PlanKeys = Callable[[Path], dict[str, object]]
"""A plan less its systems, given a folder for its inputs."""


class _NoFigureError(Exception):
    def __init__(self, reason: str, *, hidden: bool = False) -> None:
        super().__init__(reason)
        self.hidden = hidden


@dataclass(frozen=True, slots=True)
class Figures:
    """The rows of a run with one repeat, as one of its systems is checked."""

    rows: Sequence[Measurement]
    system: str

    def row(self, metric: str, stage: int | None, slice: str = ALL) -> Measurement:
        for row in self.rows:
            if (row.system, row.stage, row.metric, row.slice) == (self.system, stage, metric, slice):
                return row
        raise _NoFigureError(f"the run has no {metric} for {self.system}")

    def value(self, metric: str, stage: int, slice: str = ALL) -> float:
        row = self.row(metric, stage, slice)
        if row.value is None:
            raise _NoFigureError(row.note, hidden=row.outcome == "not_measurable" and metric.startswith(_MAY_BE_HIDDEN))
        return row.value

    def of(self, system: str) -> "Figures":
        return Figures(self.rows, system)


@dataclass(frozen=True, slots=True)
class Calibrated:
    """How a check came out. Where there is no figure, `note` says why."""

    check: "Expectation"
    verdict: Literal["held", "off", "not measurable"]
    measured: float | str | None
    note: str = ""


@dataclass(frozen=True, slots=True)
class Expectation:
    """One figure of one planted system, and what it must read."""

    name: str
    system: str
    read: Callable[[Figures], float | str]
    planted: float | str
    tolerance: float = 0
    unit: str = ""
    beside: str | None = None
    """Another system whose figures it reads."""
    plan: PlanKeys = notes_plan
    """That of the run in which it is measured."""

    @property
    def is_timing(self) -> bool:
        return self.unit in ("ms", "s")

    def judge(self, rows: Sequence[Measurement]) -> Calibrated:
        try:
            measured = self.read(Figures(rows, self.system))
        except _NoFigureError as error:
            return Calibrated(self, "not measurable" if error.hidden else "off", None, str(error))
        if isinstance(measured, str) or isinstance(self.planted, str):
            held = measured == self.planted
        else:
            # Exact means as far as floating point goes.
            held = abs(measured - self.planted) <= max(self.tolerance, 1e-12)
        return Calibrated(self, "held" if held else "off", measured)


QUERY_MS = 20
FLOOR = "paced"
"""The system that answers at once, and is asked at the pace of the one that takes `QUERY_MS`."""

_FIRST, _LAST = STAGES[0], STAGES[-1]
_DISK_AN_EVENT = 1000
_SPARSE_WRITTEN = 4_000_000
_HEAP_AN_EVENT = 20_000
_BLOCK_OF_RAM = 128_000_000
_STORE, _MAPPED, _READ = 32_000_000, 16_000_000, 8_000_000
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
    "floored": ("ballast", {"law": "floored", "disk_bytes": _DISK_AN_EVENT}),
    "sparse": ("ballast", {"disk_bytes": _SPARSE_WRITTEN, "hole_bytes": 1_000_000_000}),
    "heap": ("ballast", {"heap_bytes": _HEAP_AN_EVENT}),
    "shared": ("ballast", {"shared_bytes": _BLOCK_OF_RAM}),
    "spike": ("ballast", {"spike_bytes": _BLOCK_OF_RAM, "spike_s": 0.5}),
    "mapping": ("ballast", {"disk_bytes": _STORE, "mapped_bytes": _MAPPED}),
    "reading": ("ballast", {"disk_bytes": _STORE, "read_bytes": _READ}),
    "hoarding": ("ballast", {"disk_bytes": _STORE}),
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
    def read(figures: Figures) -> str:
        bends = (row for row in figures.rows if row.metric == BEND.name and row.system == figures.system)
        fit = _disk_fit(figures)
        has_floor = any(row.slice == fit.slice and LEVEL_BEFORE in row.facts.flags for row in bends)
        return "floor, " * has_floor + law_of(fit)

    return Expectation(f"{system} growth: law", system, read, planted)


def _bend(figures: Figures) -> float:
    return figures.row(BEND.name, None, _disk_fit(figures).slice).value or 0


def _exponent(figures: Figures) -> float | str:
    fit = _disk_fit(figures)
    return fit.value if fit.value is not None and law_of(fit) == "power" else law_of(fit)


def _size(name: str, system: str, read: Read, planted: int, share: float) -> Expectation:
    return Expectation(name, system, read, planted, planted * share, "bytes")


def _serving(name: str, system: str, planted: int) -> Expectation:
    read = _above("serving_ram_bytes", "ram_query_peak_bytes")
    return Expectation(f"{name}: serving", system, read, planted, _STORE * 0.01, "bytes")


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
    _serving("half a file mapped", "mapping", _MAPPED),
    _serving("a quarter read", "reading", _READ),
    _serving("a file left alone", "hoarding", 0),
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
    _law("floored", "floor, linear"),
    Expectation("floored growth: bend", "floored", _bend, 500, 25, "events"),
    _of_agents("disk an agent", _figure("disk_bytes_per_agent", _EVENTS_AN_AGENT), _AN_AGENT),
    _of_agents("disk that agents share", _figure("disk_shared_bytes", _EVENTS_AN_AGENT), _SHARED_BY_AGENTS),
    _of_agents("RAM an agent", _figure("ram_bytes_per_agent", _EVENTS_AN_AGENT), _AN_AGENT),
    _of_agents("RAM that agents share", _shared_ram, _SHARED_BY_AGENTS, "vacant"),
    # The slowest hundredth of the trial are the calls that were due in the stall's first tenth of a second.
    _under_load("1 s stall: latency p99", "latency_ms_p99", 0.9 * _STALL_MS, 50),
    _under_load("1 s stall: service p99", "service_ms_p99", 0, 20),
)
