"""The two gates (does the state stay bounded, does retrieval stay useful?) and the recall ceiling, as rows.

The thresholds are the same for every system and run. methodology/working-memory.md gives the reasons.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from memcurve_analysis.ceiling import CEILING_SLICES, CEILING_WORKLOAD, recall_ceiling
from memcurve_analysis.formatting import format_count
from memcurve_analysis.intervals import Interval
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import ALL, NO_FACTS, PANEL, Measurement
from memcurve_analysis.metric import Metric

Answer = Literal["yes", "no", "cannot tell"]

SPAN = 4
"""A size is held against the latest one at a history that was at least this many times shorter."""
MOST_GROWTH = 0.1
BLOCK_BYTES = 4096
"""Growth by no more than a disk block is rounding."""
RECORD_BYTES = 100
"""With this much room for each event, a flat size may be space that was set aside and has yet to fill."""
RECALL_FLOOR = 0.5
MOST_CHANCE = 0.25
"""Where picking blindly finds this much, passing the floor shows little."""

STATE_BYTES, RETAINED, DISK, CHANCE = "state_bytes", "retained_bytes_per_agent", "disk_bytes", "chance_recall"
BOUNDED = {STATE_BYTES: "state_stays_bounded", RETAINED: "retained_stays_bounded"}
"""The gate on each size."""
USEFUL, CEILING, LEAK = "recall_stays_useful", "recall_ceiling", "likely_leak"
GATE_METRICS = tuple(
    Metric(name, "gates", "share" if name == CEILING else "flag", meaning, revised=5 if name == USEFUL else 4)
    for name, meaning in {
        BOUNDED[STATE_BYTES]: "The first gate, on `state_bytes`: 1 is yes and 0 no. The note gives the reason.",
        BOUNDED[RETAINED]: "The same on `retained_bytes_per_agent`. A gate that cannot tell has no value.",
        USEFUL: "The second gate, on recall at the plan's k: the panel's, where there is one.",
        CEILING: "Theory, and no measurement: the most that a state of this size can recall.",
        LEAK: "Whether the whole interval of a class's recall lies over that ceiling.",
    }.items()
)
GATE_NAMES = frozenset(metric.name for metric in GATE_METRICS)
SLICES = (ALL, PANEL, *CEILING_SLICES.values())
_VALUES: dict[Answer, float | None] = {"yes": 1.0, "no": 0.0, "cannot tell": None}

_Figures = Mapping[tuple[str, str], Measurement]
"""One system's at one stage, by metric and slice."""


@dataclass(frozen=True, slots=True)
class Judgement:
    """A gate's answer at one stage."""

    answer: Answer
    reason: str


def stays_bounded(sizes: Mapping[int, float], events: int, room: float = 0) -> Judgement:
    """From the bytes at each history's length. `room` is the disk taken, if that may be more. All are one agent's."""
    if events not in sizes:
        return Judgement("cannot tell", "no figure")
    earlier = max((length for length in sizes if length * SPAN <= events), default=None)
    if earlier is None:
        return Judgement("cannot tell", "no earlier stage to compare")
    size, before = sizes[events], sizes[earlier]
    at = format_count(earlier)
    if size - before > max(MOST_GROWTH * before, BLOCK_BYTES):
        return Judgement("no", f"{size / before:,.1f} times the size at {at}" if before else f"up from nothing at {at}")
    if max(size, room) >= RECORD_BYTES * events:
        return Judgement("cannot tell", "flat, but with room for every event")
    return Judgement("yes", f"flat since {at}")


def stays_useful(recall: float | None, interval: Interval | None, chance: float | None) -> Judgement:
    """From recall@k, and the recall of picking blindly on the same questions."""
    if recall is None:
        return Judgement("cannot tell", "no figure")
    if interval is None:
        return Judgement("cannot tell", "no interval")
    if interval[1] < RECALL_FLOOR:
        return Judgement("no", "under the floor")
    if interval[0] < RECALL_FLOOR:
        return Judgement("cannot tell", "the interval spans the floor")
    if chance is None:
        return Judgement("cannot tell", "what chance finds is not known")
    if chance >= MOST_CHANCE:
        return Judgement("cannot tell", "chance finds too much")
    return Judgement("yes", "over the floor")


def answer_of(gate: Measurement) -> Answer:
    return next(answer for answer, value in _VALUES.items() if value == gate.value)


def judged_metrics(k: int) -> tuple[str, ...]:
    """With `CHANCE`, all that `gate_rows` reads, and only in `SLICES`."""
    return STATE_BYTES, RETAINED, DISK, f"recall@{k}"


def per_agent(manifest: Manifest, row: Measurement) -> float:
    """The value of a judged figure, for one agent."""
    assert row.value is not None
    return row.value / manifest.workload.agents if row.metric in (STATE_BYTES, DISK) else row.value


def history_of(manifest: Manifest, row: Measurement) -> int:
    """The mean number of events that an agent has at the row's stage."""
    events = next((stage.events for stage in manifest.workload.stages if stage.stage == row.stage), row.events)
    return max(events // manifest.workload.agents, 1) if events else row.stage or 1


def judged_rows(manifest: Manifest, rows: Iterable[Measurement]) -> list[Measurement]:
    """Only a figure that stands for all repeats is judged."""
    metrics, single = judged_metrics(manifest.plan["k"]), manifest.plan["repeats"] == 1
    found = (row for row in rows if row.metric in metrics and row.slice in SLICES and row.value is not None)
    return [row for row in found if single or row.repeat is None]


def gate_rows(manifest: Manifest, rows: Sequence[Measurement]) -> list[Measurement]:
    """From a run's rows, the pooled ones included. A figure that is missing has no gate."""
    # Other questions at each size would let an easier set pass for recall that stays.
    asked = PANEL if any(record.panel for record in manifest.workload.stages) else ALL
    chances = {r.stage: r.value for r in rows if (r.metric, r.slice) == (CHANCE, asked) and r.value is not None}
    systems: dict[tuple[str, str], dict[int, dict[tuple[str, str], Measurement]]] = defaultdict(dict)
    for row in judged_rows(manifest, rows):
        systems[row.system, row.params].setdefault(row.stage or 0, {})[row.metric, row.slice] = row
    # A fused system's other parts may search anything, so its state says nothing of what it can recall.
    fused = {(cell.system, cell.params) for cell in manifest.cells if cell.parts}
    found = list[Measurement]()
    for system, stages in sorted(systems.items()):
        for metric in (RETAINED,) if system in fused else BOUNDED:
            found += _bounded(manifest, [at for _, at in sorted(stages.items()) if (metric, ALL) in at], metric)
        for stage, figures in sorted(stages.items()):
            found += _useful(manifest, figures, asked, chances.get(stage))
            if manifest.workload.kind == CEILING_WORKLOAD and system not in fused and (STATE_BYTES, ALL) in figures:
                found += _ceiling(manifest, figures)
    return found


def _bounded(manifest: Manifest, stages: Sequence[_Figures], metric: str) -> Iterator[Measurement]:
    sizes = {history_of(manifest, at[metric, ALL]): per_agent(manifest, at[metric, ALL]) for at in stages}
    for at in stages:
        room = per_agent(manifest, at[DISK, ALL]) if metric == RETAINED and (DISK, ALL) in at else 0
        size = at[metric, ALL]
        yield _gate(size, BOUNDED[metric], stays_bounded(sizes, history_of(manifest, size), room))


def _useful(manifest: Manifest, figures: _Figures, asked: str, chance: float | None) -> Iterator[Measurement]:
    k = manifest.plan["k"]
    if recall := figures.get((f"recall@{k}", asked)):
        # Earlier releases stored none. With one agent, its history is the stage's events.
        if chance is None and manifest.workload.agents == 1:
            chance = k / history_of(manifest, recall)
        interval = None if recall.low is None or recall.high is None else (recall.low, recall.high)
        yield _gate(recall, USEFUL, stays_useful(recall.value, interval, chance))


def _ceiling(manifest: Manifest, figures: _Figures) -> Iterator[Measurement]:
    k, state = manifest.plan["k"], figures[STATE_BYTES, ALL]
    ceiling = recall_ceiling(8 * per_agent(manifest, state), history_of(manifest, state), k)
    yield replace(_gate(state, CEILING, Judgement("yes", "theory, not a measurement")), value=ceiling, unit="share")
    for questions in CEILING_SLICES.values():
        if recall := figures.get((f"recall@{k}", questions)):
            yield _gate(recall, LEAK, _leaks(recall, ceiling))


def _leaks(recall: Measurement, ceiling: float) -> Judgement:
    if ceiling == 1:
        return Judgement("no", "the state could hold every answer")
    if (recall.low or 0) > ceiling:
        return Judgement("yes", "over it beyond the interval")
    if (recall.value or 0) > ceiling:
        return Judgement("cannot tell", "over it, but no interval shows that")
    return Judgement("no", "under it")


def _gate(judged: Measurement, metric: str, judgement: Judgement) -> Measurement:
    value = _VALUES[judgement.answer]
    row = replace(judged, repeat=None, metric=metric, unit="flag", low=None, high=None, facts=NO_FACTS)
    return replace(row, value=value, outcome="not_measurable" if value is None else "ok", note=judgement.reason)
