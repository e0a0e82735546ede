"""Figures across fresh repeats."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from statistics import fmean

from memcurve_analysis.catalogue import metrics_by_name
from memcurve_analysis.facts import Facts
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.intervals import repeats_interval
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.metric import Metric
from memcurve_analysis.suites import DEFAULT_SUITE


def across_repeats(rows: Iterable[Measurement], repeats: int, k: int, suite: str = DEFAULT_SUITE) -> list[Measurement]:
    """One row, with `repeat` empty, for each figure that the repeats share. A single repeat has none."""
    if repeats < 2:
        return []
    groups: dict[tuple[object, ...], list[Measurement]] = defaultdict(list)
    # Cells finish in shuffled order, which must not show in a note.
    for row in sorted(rows, key=lambda row: row.repeat or 0):
        if row.repeat is not None:
            groups[row.system, row.params, row.stage, row.agents, row.slice, row.metric].append(row)
    metrics = metrics_by_name(k, suite)
    return [_combine(group, repeats, metrics[group[0].metric]) for group in groups.values()]


def _combine(group: Sequence[Measurement], repeats: int, metric: Metric) -> Measurement:
    measured = [row for row in group if row.value is not None]
    if not measured:
        return replace(group[0], repeat=None)
    missing = Facts(missing_repeats=repeats - len(measured))
    if metric.pooling == "mean of all" and (gap := next((row for row in group if row.value is None), None)):
        note = join_remarks(f"{len(measured)} of {repeats} repeats gave a figure", f"repeat {gap.repeat}: {gap.note}")
        return replace(gap, repeat=None, note=note, facts=gap.facts | missing)
    values = [row.value for row in measured if row.value is not None]
    word, pool = ("highest", max) if metric.pooling == "max" else ("mean", fmean)
    note = join_remarks(f"{word} of {len(values)} of {repeats} repeats", *(row.note for row in measured))
    facts = reduce(or_, (row.facts for row in measured), missing)
    combined = replace(measured[0], repeat=None, value=pool(values), note=note, facts=facts)
    # Repeats ask the same questions, so they neither narrow the interval over questions nor give one of their own.
    if metric.of_questions:
        lows, highs = [row.low for row in measured], [row.high for row in measured]
        return replace(combined, low=_mean_bound(lows), high=_mean_bound(highs))
    # Student's interval is for a mean of exact values.
    if facts.lower_bound or metric.pooling == "max" or (interval := repeats_interval(values)) is None:
        return replace(combined, n=len(values), low=None, high=None, note=join_remarks(note, "interval not estimable"))
    low, high = metric.clip(interval)
    return replace(combined, n=len(values), low=low, high=high)


def _mean_bound(bounds: Sequence[float | None]) -> float | None:
    known = [bound for bound in bounds if bound is not None]
    return fmean(known) if len(known) == len(bounds) else None
