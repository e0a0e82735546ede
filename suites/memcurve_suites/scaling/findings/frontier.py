"""Who is not beaten on both recall and a cost."""

from collections.abc import Callable, Sequence

from memcurve_analysis.findings.groups import Group, amount, telling
from memcurve_analysis.findings.model import Finding, FindingChart
from memcurve_analysis.findings.words import caveats, marked
from memcurve_analysis.formatting import named
from memcurve_analysis.results import Reading, Stage
from memcurve_analysis.standings import at_words
from memcurve_suites.scaling.findings.growth import ram_of

COSTS: dict[str, Callable[[Group], tuple[str, str]]] = {
    "disk": lambda _: ("disk_without_logs_bytes", "disk"),
    "ram": ram_of,
    "time": lambda _: ("retrieve_ms_p50", "query time"),
}
"""Each gives a metric and its name."""
_MOST_NAMED = 4

_Point = tuple[Reading, Reading]
"""A recall and its cost."""


def _points(group: Group, metric: str, stage: Stage) -> list[_Point]:
    """Of the ranked systems that find more than chance, from the cheapest. To keep nothing is no way to be cheap."""
    recalls = {one.series: one for one in group.figures(group.recall, stage) if group.beats_chance(one)}
    costs = (cost for cost in group.figures(metric, stage) if cost.series in recalls and not cost.facts.lower_bound)
    return [(recalls[cost.series], cost) for cost in costs]


def _unbeaten(points: Sequence[_Point]) -> list[_Point]:
    def beats(one: _Point, other: _Point) -> bool:
        gains = amount(one[0]) - amount(other[0]), amount(other[1]) - amount(one[1])
        return min(gains) >= 0 and max(gains) > 0

    return [point for point in points if not any(beats(other, point) for other in points)]


def frontier_finding(key: str, name: str, group: Group) -> Finding | None:
    """None unless two systems can be compared at some size."""
    metric, cost = COSTS[key](group)
    points = {stage: own for stage in group.stages if len(own := _points(group, metric, stage)) > 1}
    if not (stage := telling({stage: len(own) for stage, own in points.items()})):
        return None
    last = points[stage]
    front = [f"{recall.series.name} ({recall.text} for {paid.text})" for recall, paid in _unbeaten(last)]
    best = f"{named(front, _MOST_NAMED)} {'give' if len(front) > 1 else 'gives'} the best trade"
    sentences = [f"{at_words(stage)}, {best}: no other system has both more recall and less {cost}."]
    # One that stopped, or was not run, has lost no place.
    start, there = next(iter(points)), {one.series for one in group.figures(metric, stage)}
    before = [recall.series for recall, _ in _unbeaten([one for one in points[start] if one[0].series in there])]
    if before and set(before) != {recall.series for recall, _ in _unbeaten(last)}:
        sentences.append(f"{at_words(start)}, that held for {named((one.name for one in before), _MOST_NAMED)}.")
    recalls, costs = [recall for recall, _ in last], [paid for _, paid in last]
    caption = f"{at_words(stage)}. The line joins the systems that no other beats on both. A small lead may be chance."
    caption += " Disk is without logs." * (key == "disk")
    chart = FindingChart(name, f"Recall against {cost}", caption, group.recall, recalls, costs, (cost, group.recall))
    idle = (one.name for one in group.ranked if one.series not in {recall.series for recall in recalls})
    left_out = marked("Left out, for want of a cost or of recall above chance at that size", idle)
    return Finding(group.basis, sentences, [*left_out, *caveats(group, metric)], chart)
