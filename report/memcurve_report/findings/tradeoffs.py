"""The frontier of recall against one cost, as sentences, a chart and tables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from memcurve_analysis.formatting import counted, format_count, format_value
from memcurve_analysis.results import Stage
from memcurve_analysis.tables import Table, TableCell
from memcurve_report.findings.caveats import caveats, marked
from memcurve_report.findings.cohorts import Cohort
from memcurve_report.findings.entrants import amount, capped
from memcurve_report.findings.exhibits import MOST_IN_A_CHART, cell
from memcurve_report.findings.frontier import (
    Certainty,
    Overtaking,
    Point,
    beaten_by,
    overtakings,
    points_by_stage,
    unbeaten,
)
from memcurve_report.findings.growth import Cost
from memcurve_report.findings.model import Finding, Plot
from memcurve_report.findings.words import listed, named, sentence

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


def frontier_finding(cost: Cost, name: str, cohort: Cohort) -> Finding | None:
    """None unless two systems can be compared at some size."""
    points = points_by_stage(cohort, cost.metric)
    if all(len(at) < 2 for at in points.values()):
        return None
    changes = list(overtakings(cohort, cost.metric))
    sentences = [_members(cost, points), *(_order(cost, changes) if len(points) > 1 else ())]
    placed = {point.series for at in points.values() for point in at}
    idle = [one.label for one in cohort.ranked if one.series not in placed and one.curve(cohort.recall)]
    left_out = marked("Left out, for want of a cost or of recall above chance", idle, 0)
    tables = [_table(cost, name, cohort, points), _changes_table(cost, name, changes)]
    return Finding(
        cohort.basis,
        sentences,
        [*left_out, *caveats(cohort, cost.metric, cohort.recall)],
        _plots(cost, name, cohort, points),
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


def _plots(cost: Cost, name: str, cohort: Cohort, points: dict[Stage, list[Point]]) -> list[Plot]:
    """One for all sizes where there are few systems, and otherwise one for each."""

    def plot(key: str, title: str, caption: str, shown: Sequence[Point], faint: Sequence[Point] = ()) -> Plot:
        return Plot(
            key,
            f"Recall against {cost.fitted}{title}",
            f"{caption} Up and to the left is better.",
            [point.recall for point in shown],
            cohort.recall,
            against=[point.cost for point in shown],
            axes=(cost.fitted, cohort.recall),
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


def _table(cost: Cost, name: str, cohort: Cohort, points: dict[Stage, list[Point]]) -> Table:
    lead = f"Recall@{cohort.k} for its {cost.fitted}. A defeat is beyond the intervals only if it is so in both."
    table = Table(name, f"Recall against {cost.fitted}", lead, [stage.label for stage in cohort.stages])
    for one in cohort.ranked:
        cells = []
        for stage in cohort.stages:
            recall, paid = one.reading(cohort.recall, stage), one.reading(cost.metric, stage)
            if gap := next((reading for reading in (recall, paid) if reading.value is None), None):
                cells.append(cell(table, gap))
                continue
            text = f"{format_value(amount(recall), recall.unit)} for {format_value(amount(paid), paid.unit)}"
            if (point := Point(recall, paid)) not in points.get(stage, []):
                why = "a lower bound, after timeouts" if capped(paid) else "not shown to be above chance"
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
