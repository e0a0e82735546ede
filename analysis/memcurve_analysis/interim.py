"""Readings between stages: their samples, their rows, and the points that they add to a curve's fit.

Disk is read as a stage reads it, so its readings join the stages'. RAM has no rest before it, and the queries are
few, so those are also read at each stage, and make a curve of their own.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean, median
from typing import Literal

from memcurve_analysis.catalogue import COST_METRICS
from memcurve_analysis.figures import Figure, StageView, ram, storage
from memcurve_analysis.measurements import Measurement, join_pairs, split_pairs
from memcurve_analysis.metric import Metric
from memcurve_analysis.noise import noise_remarks
from memcurve_analysis.samples import LoadSample, SizeSample, Trial

_RAM, _QUERY = "ram_idle_bytes", "retrieve_ms_p50"
_MEANINGS = {
    "disk_bytes": "`disk_bytes` between stages, at the size that its slice gives.",
    "disk_without_logs_bytes": "The same less the logs.",
    "retained_bytes_per_agent": "`retained_bytes_per_agent` there.",
    _RAM: "RAM there and after each stage's batches, with no rest.",
    _QUERY: "The median of a few fixed queries, there and after each stage.",
}
_UNITS = {metric.name: metric.unit for metric in COST_METRICS} | {_QUERY: "ms"}
_FOLLOWS_WITHIN = 1.5
"""A curve of its own stands for the stages' if their ratio varies no more than this."""


def interim_name(metric: str) -> str:
    return f"interim_{metric}"


INTERIM_METRICS = tuple(Metric(interim_name(name), "growth", _UNITS[name], said) for name, said in _MEANINGS.items())


class InterimSizes(Trial):
    """Gives its size to the `interim` reading of RAM before it, and to that of storage unless it is `at_stage`."""

    trial: Literal["interim sizes"] = "interim sizes"
    events: int
    at_stage: bool


class InterimQueries(Trial):
    """Whole rounds of the same few queries."""

    trial: Literal["interim queries"] = "interim queries"
    events: int
    ms: list[float]


def figures(view: StageView) -> Iterator[Figure]:
    noise = [remark for load in view.of(LoadSample) for remark in noise_remarks(load)]
    for events, figure in _readings(view):
        if figure.value is not None:
            row = replace(figure, metric=interim_name(figure.metric), slice=join_pairs({"events": events}))
            yield row.disturbed(noise) if figure.metric == _QUERY else row


def _readings(view: StageView) -> Iterator[tuple[int, Figure]]:
    marks = view.of(InterimSizes)
    sizes = [size for size in view.of(SizeSample) if size.moment == "interim"]
    for mark, size in zip((mark for mark in marks if not mark.at_stage), sizes, strict=False):
        yield from ((mark.events, figure) for figure in storage.totals(view, size))
    memories = [reading for reading in ram.believed(view, view.stage) if reading.moment == "interim"]
    for mark, memory in zip(marks, memories, strict=False):
        yield mark.events, Figure(_RAM, memory.ram_bytes)
    for queries in view.of(InterimQueries):
        yield queries.events, Figure(_QUERY, median(queries.ms), n=len(queries.ms))


def events_of(slice: str) -> int:
    """The size at which an interim row was read."""
    return int(split_pairs(slice)["events"])


def with_interim(stages: Sequence[Measurement], interim: Sequence[Measurement]) -> list[tuple[int, float]] | None:
    """A curve's (events, value) in order of size and repeat. None where the interim rows cannot speak for it."""
    ends, between = _by_size(stages, lambda row: row.events), _by_size(interim, lambda row: events_of(row.slice))
    repeats = ends[max(ends)].keys()
    # A size that some repeats lack would show their luck as a bump.
    between = {size: own for size, own in between.items() if size <= max(ends) and own.keys() >= repeats}
    if stages[0].metric not in (_RAM, _QUERY):
        return _points(between | ends, 1) if between else None
    # The last reading of a stage's own is the one beside its figure.
    stage_of = {events_of(row.slice): row.stage for row in interim}
    beside = {stage_of[size]: fmean(between[size].values()) for size in sorted(between)}
    levels = {row.stage: fmean(ends[row.events].values()) for row in stages}
    if len(between) <= len(ends) or not all(beside.get(stage) and level for stage, level in levels.items()):
        return None
    ratios = [level / beside[stage] for stage, level in levels.items()]
    return _points(between, ratios[-1]) if max(ratios) <= _FOLLOWS_WITHIN * min(ratios) else None


def _by_size(rows: Sequence[Measurement], size: Callable[[Measurement], int]) -> dict[int, dict[int, float]]:
    values: dict[int, dict[int, float]] = defaultdict(dict)
    for row in rows:
        values[size(row)][row.repeat or 0] = row.value or 0
    return values


def _points(values: Mapping[int, Mapping[int, float]], scale: float) -> list[tuple[int, float]]:
    return [(size, scale * own[repeat]) for size, own in sorted(values.items()) for repeat in sorted(own)]
