"""For each system and stage: where it first meets the plan's floor, and what it saves there."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from memcurve_analysis.facts import NO_FACTS
from memcurve_analysis.floor.curves import TOKENS, Curves, Point
from memcurve_analysis.floor.metrics import FLOOR_BUDGET, FLOOR_K, FLOOR_TOKENS, TOKEN_SAVING
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_analysis.metric import Metric
from memcurve_analysis.samples import Sample

_ROUNDING = 1e-12


@dataclass(frozen=True, slots=True)
class Meeting:
    """Where a curve first meets a floor. If it does not, the note says why."""

    note: str
    size: int | None = None
    tokens: float | None = None


def first_meeting(curve: Iterable[tuple[int, Point]], floor: Mapping[str, float], axis: str) -> Meeting:
    """A point that lacks one of the floor's figures does not meet it."""
    wanted = " and ".join(f"{name} >= {least:g}" for name, least in sorted(floor.items()))
    why, passed_over = f"{' and '.join(sorted(floor))} could not be measured at one {axis}", False
    for size, point in curve:
        if not point.keys() >= {TOKENS, *floor}:
            passed_over = True
        elif short := [name for name, least in sorted(floor.items()) if point[name] < least - _ROUNDING]:
            why = f"{short[0]} is {point[short[0]]:.3f} at {axis} = {size}"
        else:
            unknown = f"not measured at every smaller {axis}" if passed_over else ""
            return Meeting(join_remarks(f"{wanted} at {axis} = {size}", unknown), size, point[TOKENS])
    return Meeting(f"the floor of {wanted} is not met: {why}")


def at_the_floor(
    manifest: Manifest, rows: Sequence[Measurement], samples: Iterable[tuple[int, Sample]]
) -> Iterator[Measurement]:
    """With `repeat` empty, as a saving spans cells. A stage counts only if every repeat completed it."""
    options = manifest.plan.get("options", {})
    if not (floor := options.get("floor")):
        return
    budgets, baseline = (options.get("budget") or {}).get("budgets"), options.get("saving_against")
    curves = Curves(rows, () if budgets else samples)
    completed = {
        (row.system, row.params, row.repeat, row.stage): row
        for row in rows
        if (row.metric, row.slice) == ("error_rate", ALL) and row.value is not None
    }
    series: dict[tuple[str, str], list[CellRecord]] = defaultdict(list)
    for cell in sorted(manifest.cells, key=lambda cell: (cell.system, cell.params, cell.repeat)):
        series[cell.system, cell.params].append(cell)
    for stage in (record.stage for record in manifest.workload.stages):
        meetings = {
            name: first_meeting(curves.by_budget(cells, stage, budgets), floor, "budget")
            if budgets
            else first_meeting(curves.by_k(cells, stage, manifest.plan["k"]), floor, "k")
            for name, cells in series.items()
            if all((*name, cell.repeat, stage) in completed for cell in cells)
        }
        reference = next((meeting for (system, _), meeting in meetings.items() if system == baseline), None)
        for name, meeting in meetings.items():
            like = completed[*name, series[name][0].repeat, stage]
            yield _row(like, FLOOR_BUDGET if budgets else FLOOR_K, meeting.size, meeting.note)
            yield _row(like, FLOOR_TOKENS, meeting.tokens, meeting.note)
            if baseline and name[0] != baseline:
                yield _row(like, TOKEN_SAVING, *_saving(meeting, baseline, reference))


def _saving(own: Meeting, baseline: str, reference: Meeting | None) -> tuple[float | None, str]:
    if own.tokens is None:
        return None, own.note
    if reference is None:
        return None, f"{baseline} did not complete this stage"
    if not reference.tokens:
        return None, f"{baseline} {'does not meet the floor' if reference.tokens is None else 'needs no tokens'}"
    return 1 - own.tokens / reference.tokens, join_remarks(f"against {baseline}", own.note)


def _row(like: Measurement, metric: Metric, value: float | None, note: str) -> Measurement:
    blank = replace(
        like, repeat=None, metric=metric.name, unit=metric.unit, low=None, high=None, note=note, facts=NO_FACTS
    )
    return replace(blank, value=None, outcome="not_measurable") if value is None else replace(blank, value=float(value))
