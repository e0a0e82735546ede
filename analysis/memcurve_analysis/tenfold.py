"""How much each curve grew over its last tenfold, as its `growth_per_tenfold` row. It needs no law."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from math import exp, fsum, hypot, log, log10
from operator import or_
from statistics import fmean

from memcurve_analysis.catalogue import COST_FAMILIES, metrics_by_name
from memcurve_analysis.ceiling import CEILING_SLICES
from memcurve_analysis.formatting import format_value, join_remarks
from memcurve_analysis.intervals import Interval, repeats_interval
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import (
    ALL,
    CUTOFF_PARAM,
    PANEL,
    Facts,
    Measurement,
    flagged,
    join_pairs,
    split_pairs,
)
from memcurve_analysis.metric import UNBOUNDED, Metric
from memcurve_analysis.noise import NOISY
from memcurve_analysis.suites import find_suite

TENFOLD = Metric(
    "growth_per_tenfold",
    "growth",
    "factor or difference",
    "The factor by which a curve grew over its last tenfold of history; for a share, the difference.",
    bounds=UNBOUNDED,
    revised=5,
)
FACTOR = "factor"
"""The unit of a row that is no difference."""

EXTRAPOLATED = "extrapolated"
INTERPOLATED = "interpolated"
OTHER_QUESTIONS = "other questions at each size"
"""Flags: less than a tenfold was measured; a tenth of the last size was no stage; the run's panel lacks the metric."""

_LEAST_SPAN = 3
"""Carried on to a tenfold, the noise of this span is doubled."""
_FAMILIES = (*COST_FAMILIES, "retrieval", "context", "answers", "reading", "authors", "integrity")
_DIFFERENCES = ("share", "score", "points")
_CHARTED_PARTS = ({"age"}, {"role"})
_PAIRED = "recall_change"

_Curve = Mapping[int, Mapping[int, Measurement]]
"""By size and repeat."""
_Weights = Mapping[int, float]
"""By size. The weighted sum of a curve's values, or of their logarithms, is its growth."""


def tenfold_slice(metric: str, slice: str = ALL) -> str:
    """The slice of the row that describes a curve. The panel stands for the whole."""
    return join_pairs({**split_pairs(slice), "curve": metric})


def tenfold_rows(manifest: Manifest, rows: Iterable[Measurement]) -> Iterator[Measurement]:
    """With `repeat` empty. Along events `stage` is empty too; along agents it is kept, and `agents` is the last."""
    scoring, k = find_suite(manifest.plan["suite"]).scoring, manifest.plan["k"]
    if not scoring.has_metric(TENFOLD.name):
        return
    metrics = metrics_by_name(k, manifest.plan["suite"])
    measured = [row for row in rows if row.repeat and row.value is not None]
    on_panel = {row.metric for row in measured if row.slice == PANEL}
    paired = {(row.system, row.params, row.repeat, row.stage): row for row in measured if row.metric == _PAIRED}
    curves: dict[tuple[str, str, str, str, int, int], dict[int, dict[int, Measurement]]] = defaultdict(dict)
    for row in measured:
        if row.metric in metrics and _is_drawn(row, metrics[row.metric], PANEL if row.metric in on_panel else ALL):
            name = row.system, row.params, row.metric, row.slice
            axes = [(0, row.agents), (row.stage or 0, 0)] if scoring.axis == "agents" else [(0, 0)]
            for stage, agents in axes:
                size = row.agents if stage else row.events
                curves[*name, stage, agents].setdefault(size, {})[row.repeat or 0] = row
    for (*_, name_of_metric, slice, stage, _), curve in sorted(curves.items()):
        if len(curve) > 1 and min(curve) > 0:
            metric = metrics[name_of_metric]
            changes = paired if (name_of_metric, slice) == (f"recall@{k}", PANEL) else {}
            row = _row(curve, metric, "agents" if stage else "events", changes, manifest.plan["repeats"])
            if on_panel and metric.of_questions and slice != PANEL:
                facts = row.facts | flagged(OTHER_QUESTIONS)
                row = replace(row, note=join_remarks(row.note, OTHER_QUESTIONS), facts=facts)
            yield replace(row, stage=stage or None)


def _is_drawn(row: Measurement, metric: Metric, whole: str) -> bool:
    if metric.family not in _FAMILIES or metric.fitted or CUTOFF_PARAM in split_pairs(row.params):
        return False
    part = metric.name in ("recall@k", "disk_bytes") and (
        split_pairs(row.slice).keys() in _CHARTED_PARTS or row.slice in CEILING_SLICES.values()
    )
    return row.slice == whole or part


def _weights(sizes: Sequence[int]) -> tuple[_Weights, str]:
    """With their flag. Between two sizes, a curve is taken as straight on a chart with a logarithmic axis."""
    last = sizes[-1]
    if 10 * sizes[0] > last:
        tenfolds = log10(last / sizes[0])
        return {sizes[0]: -1 / tenfolds, last: 1 / tenfolds}, EXTRAPOLATED
    below = max(size for size in sizes if 10 * size <= last)
    if 10 * below == last:
        return {below: -1, last: 1}, ""
    above = sizes[sizes.index(below) + 1]
    share = log(last / 10 / below) / log(above / below)
    return {below: share - 1, last: 1} | {above: (above == last) - share}, INTERPOLATED


def _row(
    curve: _Curve,
    metric: Metric,
    noun: str,
    paired: Mapping[tuple[str, str, int | None, int | None], Measurement],
    of: int,
) -> Measurement:
    weights, flag = _weights(sorted(curve))
    first, last = min(weights), max(weights)
    repeats = sorted(set.intersection(*(set(curve[size]) for size in weights)))
    used = {size: [curve[size][repeat] for repeat in repeats] for size in sorted(weights)}
    is_difference = metric.unit in _DIFFERENCES
    blank = replace(
        curve[last][min(curve[last])],
        repeat=None,
        metric=TENFOLD.name,
        value=None,
        low=None,
        high=None,
        unit=metric.unit if is_difference else FACTOR,
        n=0,
        outcome="not_measurable",
        facts=Facts(),
    )
    like = curve[last][min(curve[last])]
    blank = replace(blank, slice=tenfold_slice(like.metric, like.slice))
    if not repeats:
        return replace(blank, note="no repeat has it at both ends")
    means = {size: fmean(row.value or 0 for row in own) for size, own in used.items()}
    ends = (f"{format_value(means[size], metric.unit)} at {size:,}" for size in (first, last))
    span = f"from {' to '.join(ends)} {noun}"
    if last < _LEAST_SPAN * first:
        return replace(blank, note=f"{span}: the last size must be {_LEAST_SPAN} times the first")
    if any(row.facts.lower_bound for size in weights if size != last for row in used[size]):
        return replace(blank, note=f"{span}: it starts from a lower bound")
    if not is_difference and any(means.values()) and min(means.values()) <= 0:
        return replace(blank, note=f"{span}: a factor needs figures above 0")

    value = _difference(weights, means) if is_difference else _factor(weights, means)
    facts = reduce(or_, (row.facts for own in used.values() for row in own), flagged(flag))
    facts |= Facts(missing_repeats=of - len(repeats))
    if facts.lower_bound:
        interval, basis = None, "a lower bound"
    elif not metric.of_questions:
        interval, basis = _over_repeats(weights, used, value, is_difference), "interval from fresh repeats"
    elif first == min(curve) and len(weights) == 2 and (changes := _changes(used[last], paired)):
        interval, basis = _scaled(changes, weights[last]), "interval paired by question"
    else:
        interval, basis = _over_questions(weights, used, value) if is_difference else None, "interval over questions"
    if is_difference:
        most = metric.clip(UNBOUNDED)[1] - metric.clip(UNBOUNDED)[0]
        value, interval = min(max(value, -most), most), interval and (max(interval[0], -most), min(interval[1], most))
    note = join_remarks(
        span,
        {EXTRAPOLATED: f"{flag} to a tenfold", INTERPOLATED: f"{flag} at a tenth of the last size"}.get(flag, ""),
        "on the same questions" * (like.slice == PANEL),
        basis if interval or facts.lower_bound else "interval not estimable",
        NOISY * facts.noisy,
    )
    low, high = map(rounded, interval or (None, None))
    return replace(
        blank,
        source="reported" if any(row.source == "reported" for own in used.values() for row in own) else "measured",
        value=rounded(value),
        low=low,
        high=high,
        n=like.n if metric.of_questions else len(repeats),
        outcome="ok",
        note=note,
        facts=facts,
    )


def _difference(weights: _Weights, values: Mapping[int, float]) -> float:
    return fsum(weight * values[size] for size, weight in weights.items())


def _factor(weights: _Weights, values: Mapping[int, float]) -> float:
    """1 for a curve that stays at 0."""
    return (
        exp(_difference(weights, {size: log(value) for size, value in values.items()})) if any(values.values()) else 1
    )


def _over_repeats(
    weights: _Weights, used: Mapping[int, Sequence[Measurement]], value: float, is_difference: bool
) -> Interval | None:
    """A repeat's figures share its luck, so each repeat gives one estimate."""
    repeats = [
        {size: row.value or 0 for size, row in zip(used, own, strict=True)} for own in zip(*used.values(), strict=True)
    ]
    if not is_difference and any(any(own.values()) and min(own.values()) <= 0 for own in repeats):
        return None
    estimates = [_difference(weights, own) if is_difference else log(_factor(weights, own)) for own in repeats]
    if (interval := repeats_interval(estimates)) is None:
        return None
    margin = (interval[1] - interval[0]) / 2
    return (value - margin, value + margin) if is_difference else (value * exp(-margin), value * exp(margin))


def _over_questions(weights: _Weights, used: Mapping[int, Sequence[Measurement]], value: float) -> Interval | None:
    """Newcombe's, from the sizes' own intervals. It ignores pairing, so it errs on the wide side."""
    down, up = list[float](), list[float]()
    for size, rows in used.items():
        if (ends := _scaled(rows, weights[size])) is None:
            return None
        middle = weights[size] * fmean(row.value or 0 for row in rows)
        down.append(middle - ends[0])
        up.append(ends[1] - middle)
    return value - hypot(*down), value + hypot(*up)


def _changes(
    rows: Sequence[Measurement], paired: Mapping[tuple[str, str, int | None, int | None], Measurement]
) -> list[Measurement]:
    """The paired changes since the first stage, where every row has one."""
    keys = [(row.system, row.params, row.repeat, row.stage) for row in rows]
    return [paired[key] for key in keys] if all(key in paired for key in keys) else []


def _scaled(rows: Sequence[Measurement], weight: float) -> Interval | None:
    """Their mean interval, times a weight. Repeats share their questions, and so do not narrow it."""
    if any(row.low is None or row.high is None for row in rows):
        return None
    ends = weight * fmean(row.low or 0 for row in rows), weight * fmean(row.high or 0 for row in rows)
    return min(ends), max(ends)


def rounded(value: float | None) -> float | None:
    """The last digits of a logarithm or a fit differ between processors, and a bundle has to verify on any."""
    return None if value is None else float(f"{round(value, 12):.6g}") or 0.0
