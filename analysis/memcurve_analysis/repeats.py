"""Figures across fresh repeats."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from memcurve_analysis.catalogue import SCALING, metrics_by_name
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.intervals import repeats_interval
from memcurve_analysis.measurements import Measurement

_OF_QUESTIONS = ("retrieval", "structure", "forensics", "context", "answers", "longmemeval", "scenarios")


def across_repeats(rows: Iterable[Measurement], repeats: int, k: int, suite: str = SCALING) -> list[Measurement]:
    """One row, with `repeat` empty, for each figure that the repeats share. A single repeat has none."""
    if repeats < 2:
        return []
    groups: dict[tuple[object, ...], list[Measurement]] = defaultdict(list)
    # Cells finish in shuffled order, which must not show in a note.
    for row in sorted(rows, key=lambda row: row.repeat or 0):
        if row.repeat is not None:
            groups[row.system, row.params, row.stage, row.agents, row.slice, row.metric].append(row)
    metrics = metrics_by_name(k, suite)
    return [
        _combine(group, repeats, of_questions=metrics[group[0].metric].family in _OF_QUESTIONS)
        for group in groups.values()
    ]


def _combine(group: Sequence[Measurement], repeats: int, *, of_questions: bool) -> Measurement:
    measured = [row for row in group if row.value is not None]
    if not measured:
        return replace(group[0], repeat=None)
    values = [row.value for row in measured if row.value is not None]
    mean = fmean(values)
    note = join_remarks(f"mean of {len(values)} of {repeats} repeats", *(row.note for row in measured))
    combined = replace(measured[0], repeat=None, value=mean, note=note)
    # Repeats ask the same questions, so they neither narrow the interval over questions nor give one of their own.
    if of_questions:
        lows, highs = [row.low for row in measured], [row.high for row in measured]
        return replace(combined, low=_mean_bound(lows), high=_mean_bound(highs))
    if (interval := repeats_interval(values)) is None:
        return replace(combined, n=len(values), note=join_remarks(note, "interval not estimable"))
    # Only a slope can be below zero.
    low = interval[0] if combined.unit == "bytes/event" else max(interval[0], 0.0)
    return replace(combined, n=len(values), low=low, high=interval[1])


def _mean_bound(bounds: Sequence[float | None]) -> float | None:
    known = [bound for bound in bounds if bound is not None]
    return fmean(known) if len(known) == len(bounds) else None
