"""Who is not beaten on both recall and a cost, at each size, and where the order changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import Literal

from memcurve_analysis.findings.groups import Group, amount, direction
from memcurve_analysis.findings.model import MOST_IN_A_CHART, Finding, Plot
from memcurve_analysis.findings.words import caveats, listed, marked, named, sentence
from memcurve_analysis.formatting import counted, format_count, format_value
from memcurve_analysis.results import Reading, Series, Stage
from memcurve_analysis.tables import Table, TableCell
from memcurve_suites.scaling.findings.growth import Cost, cell

Certainty = Literal["real", "noise", "untested"]
"""Beyond the intervals, within them, or without any."""


COSTS = {
    "disk": Cost("disk_without_logs_bytes", "disk without logs"),
    "ram": Cost("ram_idle_bytes", "idle RAM"),
    "time": Cost("retrieve_ms_p50", "median query time"),
}
_CERTAINTY: dict[Certainty, str] = {
    "real": "beyond the intervals",
    "noise": "within the noise",
    "untested": "with no interval to judge by",
}
_MOST_NAMED = 5
_NONE_SHOWN = "no change of order lies beyond the intervals"


@dataclass(frozen=True, slots=True)
class Point:
    """One system at one size."""

    recall: Reading
    cost: Reading

    @property
    def series(self) -> Series:
        return self.recall.series

    def beats(self, other: "Point") -> bool:
        gains = amount(self.recall) - amount(other.recall), amount(other.cost) - amount(self.cost)
        return min(gains) >= 0 and max(gains) > 0


@dataclass(frozen=True, slots=True)
class Overtaking:
    """One system was behind another at one size, and ahead of it at the next."""

    before: Stage
    after: Stage
    winner: Series
    loser: Series
    in_recall: bool
    """Otherwise in the cost."""
    certainty: Certainty


def points_by_stage(group: Group, metric: str) -> dict[Stage, list[Point]]:
    """Of the ranked systems that find more than chance, from the cheapest. To keep nothing is no way to be cheap."""
    placed = {stage: _useful(group, _points(group, metric, stage).values()) for stage in group.stages}
    return {stage: points for stage, points in placed.items() if points}


def _points(group: Group, metric: str, stage: Stage) -> dict[Series, Point]:
    recalls = {one.series: one for one in group.figures(group.recall, stage)}
    costs = (cost for cost in group.figures(metric, stage) if cost.series in recalls and not cost.facts.lower_bound)
    return {cost.series: Point(recalls[cost.series], cost) for cost in costs}


def _useful(group: Group, points: Iterable[Point]) -> list[Point]:
    return [point for point in points if group.beats_chance(point.recall)]


def unbeaten(points: Sequence[Point]) -> list[Point]:
    return [point for point in points if not any(other.beats(point) for other in points)]


def beaten_by(point: Point, points: Sequence[Point]) -> tuple[Point, Certainty] | None:
    """The one that beats it most surely. That is real only if both of its leads lie beyond the intervals."""
    rivals = [
        (other, _certainty(direction(point.recall, other.recall), direction(point.cost, other.cost)))
        for other in points
        if other.beats(point)
    ]
    return max(rivals, key=lambda rival: (rival[1] == "real", amount(rival[0].recall)), default=None)


def overtakings(group: Group, metric: str) -> Iterator[Overtaking]:
    """Among those on the frontier at either of two neighbouring sizes.

    One that stopped has changed no order, but one whose recall sank to chance has.
    """
    for before, after in pairwise(points_by_stage(group, metric)):
        early, late = (_points(group, metric, stage) for stage in (before, after))
        both = [series for series in late if series in early]
        front = {one.series for at in (early, late) for one in unbeaten(_useful(group, map(at.__getitem__, both)))}
        for a, b in combinations((series for series in both if series in front), 2):
            for in_recall in (True, False):
                pairs = [
                    (at[a].recall, at[b].recall) if in_recall else (at[b].cost, at[a].cost) for at in (early, late)
                ]
                leads = [amount(ours) - amount(theirs) for ours, theirs in pairs]
                if leads[0] * leads[1] < 0:
                    winner, loser = (a, b) if leads[1] > 0 else (b, a)
                    certainty = _certainty(*(direction(*pair) for pair in pairs))
                    yield Overtaking(before, after, winner, loser, in_recall, certainty)


def _certainty(*directions: int | None) -> Certainty:
    return "noise" if 0 in directions else "untested" if None in directions else "real"


def frontier_finding(cost: Cost, name: str, group: Group) -> Finding | None:
    """None unless two systems can be compared at some size."""
    points = points_by_stage(group, cost.metric)
    if all(len(at) < 2 for at in points.values()):
        return None
    changes = list(overtakings(group, cost.metric))
    sentences = [_members(cost, points), *(_order(cost, changes) if len(points) > 1 else ())]
    placed = {point.series for at in points.values() for point in at}
    idle = [one.label for one in group.ranked if one.series not in placed and one.curve(group.recall)]
    left_out = marked("Left out, for want of a cost or of recall above chance", idle, 0)
    tables = [_table(cost, name, group, points), _changes_table(cost, name, changes)]
    return Finding(
        group.basis,
        sentences,
        [*left_out, *caveats(group, cost.metric, group.recall)],
        _plots(cost, name, group, points),
        [table for table in tables if table.rows],
    )


def _size(stage: Stage) -> str:
    return format_count(stage.events or 0)


def _members(cost: Cost, points: dict[Stage, list[Point]]) -> str:
    """Neighbouring sizes that have the same frontier share a clause."""
    spans: list[tuple[list[Stage], list[str]]] = []
    for stage, at in points.items():
        front = [point.series.label for point in unbeaten(at)]
        front = [f"{front[0]}, the only one placed"] if len(at) == 1 else front
        if spans and set(spans[-1][1]) == set(front):
            spans[-1][0].append(stage)
        else:
            spans.append(([stage], front))
    clauses = [f"at {listed(map(_size, stages))} events, {named(front, _MOST_NAMED)}" for stages, front in spans]
    return sentence(f"not beaten on both recall and {cost.fitted}, as read: " + "; ".join(clauses))


def _order(cost: Cost, changes: Sequence[Overtaking]) -> list[str]:
    if not changes:
        return ["No two systems on this frontier change places from one size to the next."]
    steps: dict[Certainty, dict[str, list[Overtaking]]] = defaultdict(lambda: defaultdict(list))
    for change in changes:
        steps[change.certainty][f"from {_size(change.before)} to {_size(change.after)}"].append(change)
    real = [
        f"{step} events, where {first.winner.label} overtakes {first.loser.label} in {_what(cost, first)}"
        + (f" (and {counted(len(others), 'more change', 'more changes')})" if others else "")
        for step, (first, *others) in steps["real"].items()
    ]
    unsure = [
        f"places {'also ' * bool(real)}change {listed(steps[kind])} events, but {_CERTAINTY[kind]}"
        for kind in ("noise", "untested")
        if steps[kind]
    ]
    first = "the order changes beyond the intervals " + "; and ".join(real) if real else _NONE_SHOWN
    return list(filter(None, (sentence(first), sentence(*unsure))))


def _what(cost: Cost, change: Overtaking) -> str:
    return "recall" if change.in_recall else cost.fitted


def _plots(cost: Cost, name: str, group: Group, points: dict[Stage, list[Point]]) -> list[Plot]:
    """One for all sizes where there are few systems, and otherwise one for each."""

    def plot(key: str, title: str, caption: str, shown: Sequence[Point], faint: Sequence[Point] = ()) -> Plot:
        return Plot(
            key,
            f"Recall against {cost.fitted}{title}",
            f"{caption} Up and to the left is better.",
            [point.recall for point in shown],
            group.recall,
            against=[point.cost for point in shown],
            axes=(cost.fitted, group.recall),
            front=[point.recall for at in points.values() for point in unbeaten(at)],
            background=[(point.recall, point.cost) for point in faint],
        )

    few = max(map(len, points.values())) <= MOST_IN_A_CHART
    if few and len(points) > 1:
        caption = "Each line joins the systems that no other beats at one size. The table has the others."
        return [plot(name, "", caption, [point for at in points.values() for point in unbeaten(at)])]
    plots = []
    for stage, at in points.items():
        shown = at if few else unbeaten(at)
        faint = [point for point in at if point not in shown]
        caption = "The line joins the systems that no other beats." + " Grey dots are the others." * bool(faint)
        key = name if len(points) == 1 else f"{name}_at_{stage.events}"
        plots.append(plot(key, f", at {stage.label}", caption, shown, faint))
    return plots


def _table(cost: Cost, name: str, group: Group, points: dict[Stage, list[Point]]) -> Table:
    lead = f"Recall@{group.k} for its {cost.fitted}. A defeat is beyond the intervals only if it is so in both."
    table = Table(name, f"Recall against {cost.fitted}", lead, [stage.label for stage in group.stages])
    for one in group.ranked:
        cells = []
        for stage in group.stages:
            recall, paid = one.reading(group.recall, stage), one.reading(cost.metric, stage)
            if gap := next((reading for reading in (recall, paid) if reading.value is None), None):
                cells.append(cell(table, gap))
                continue
            text = f"{format_value(amount(recall), recall.unit)} for {format_value(amount(paid), paid.unit)}"
            if (point := Point(recall, paid)) not in points.get(stage, []):
                why = "a lower bound, after timeouts" if paid.facts.lower_bound else "not shown to be above chance"
                cells.append(TableCell(text, why, "quiet"))
            elif rival := beaten_by(point, points[stage]):
                beaten = f"beaten by {rival[0].series.label}, {_CERTAINTY[rival[1]]}"
                cells.append(TableCell(text, beaten))
            else:
                cells.append(TableCell(text, "on the frontier", "yes"))
        table.add(one.series, *cells)
    return table


def _changes_table(cost: Cost, name: str, changes: Sequence[Overtaking]) -> Table:
    lead = "Among the systems on the frontier at either size."
    table = Table(f"{name}_changes", "Where the order changes", lead, ["Overtakes", "In", "Between", "The change is"])
    for change in changes:
        verdict = TableCell(_CERTAINTY[change.certainty], tone="quiet")
        table.add(
            change.winner,
            TableCell(change.loser.label),
            TableCell(_what(cost, change)),
            TableCell(f"{_size(change.before)} and {change.after.label}"),
            replace(verdict, tone="yes") if change.certainty == "real" else verdict,
        )
    return table
