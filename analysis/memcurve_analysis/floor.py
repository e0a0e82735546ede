"""Quality floors: for each system and stage, the smallest context that meets one, and what it saves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from statistics import fmean, median
from typing import NamedTuple

from memcurve_analysis.catalogue import FLOOR_BUDGET, FLOOR_K, FLOOR_TOKENS, TOKEN_SAVING
from memcurve_analysis.controls import RANKS_NOTHING
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import ALL, BUDGET_PARAM, NO_FACTS, Measurement, join_pairs, split_pairs
from memcurve_analysis.metric import Metric
from memcurve_analysis.ranking import best_fact_ranks, fact_ranks, hit_tokens
from memcurve_analysis.samples import QuerySample, Sample

TOKENS = "context_tokens_p50"

Point = dict[str, float]
"""The figures that are known at one k or budget."""


class _Reply(NamedTuple):
    ranks: Sequence[int | None]
    """Empty for a question with no gold."""
    best_ranks: Sequence[int | None]
    tokens: Sequence[int] | None
    """Of the first 0, 1, 2… hits; None if the query failed."""


class Curves:
    """Those of one run."""

    def __init__(self, rows: Iterable[Measurement], samples: Iterable[tuple[int, Sample]]) -> None:
        self._figures: dict[tuple[str, str, int | None, int | None], Point] = defaultdict(dict)
        for row in rows:
            if row.slice == ALL and row.value is not None:
                self._figures[row.system, row.params, row.repeat, row.stage][row.metric] = row.value
        self._replies: dict[tuple[int, int], list[_Reply]] = defaultdict(list)
        self.whole = set[int]()
        """The cells that hand over the whole history, whatever k is."""
        for cell, query in samples:
            if isinstance(query, QuerySample) and query.purpose == "measured" and query.headline:
                tokens = list(accumulate(map(hit_tokens, query.hits), initial=0)) if query.outcome == "ok" else None
                if query.whole:
                    tokens = [query.whole.tokens]
                    self.whole.add(cell)
                asked = query.gold, query.hits, query.k
                self._replies[cell, query.stage].append(_Reply(fact_ranks(*asked), best_fact_ranks(*asked), tokens))

    def by_k(self, cells: Sequence[CellRecord], stage: int, most: int) -> Iterator[tuple[int, Point]]:
        for k in range(1, most + 1):
            yield k, _mean([self._at_k(cell, stage, k, most) for cell in cells])

    def by_budget(self, cells: Sequence[CellRecord], stage: int, budgets: Sequence[int]) -> Iterator[tuple[int, Point]]:
        for budget in budgets:
            params = join_pairs({**split_pairs(cells[0].params), BUDGET_PARAM: budget})
            yield budget, _mean([self._figures[cell.system, params, cell.repeat, stage] for cell in cells])

    def _at_k(self, cell: CellRecord, stage: int, k: int, most: int) -> Point:
        figures, replies = (
            self._figures[cell.system, cell.params, cell.repeat, stage],
            self._replies[cell.number, stage],
        )
        point = dict(figures) if k == most else {}
        if tokens := [reply.tokens[min(k, len(reply.tokens) - 1)] for reply in replies if reply.tokens]:
            point[TOKENS] = median(tokens)
        # That row has no value where the hits name no events, or no question has gold.
        if f"recall@{most}" in figures:
            found = _found((reply.ranks for reply in replies), k)
            at_best = _found((reply.best_ranks for reply in replies), k)
            point |= {name: value for name, value in found.items() if value == at_best[name]}
        return point


def _found(questions: Iterable[Sequence[int | None]], k: int) -> Point:
    found = [[rank is not None and rank <= k for rank in ranks] for ranks in questions if ranks]
    return {"recall": fmean(map(fmean, found)), "hit": fmean(map(any, found)), "all": fmean(map(all, found))}


def _mean(repeats: Sequence[Mapping[str, float]]) -> Point:
    shared = (name for name in repeats[0] if all(name in point for point in repeats))
    return {name: fmean(point[name] for point in repeats) for name in shared}


_PLANTED = "a saving rests on quality, which planted facts do not rank"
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
    manifest: Manifest, rows: Sequence[Measurement], samples: Iterable[tuple[int, Sample]], budgets: Sequence[int] = ()
) -> Iterator[Measurement]:
    """With `repeat` empty, as a saving spans cells. A stage counts only if every repeat completed it."""
    options = manifest.plan.get("options", {})
    if not (floor := options.get("floor")):
        return
    baseline = options.get("saving_against")
    curves = Curves(rows, () if budgets else samples)
    completed, series = completed_stages(rows), manifest.cells_by_system()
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
            size = (None, RANKS_NOTHING) if series[name][0].number in curves.whole else (meeting.size, meeting.note)
            yield _row(like, FLOOR_BUDGET if budgets else FLOOR_K, *size)
            yield _row(like, FLOOR_TOKENS, meeting.tokens, meeting.note)
            if baseline and name[0] != baseline:
                saving = (None, _PLANTED) if manifest.workload.planted else _saving(meeting, baseline, reference)
                yield _row(like, TOKEN_SAVING, *saving)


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


def completed_stages(rows: Iterable[Measurement]) -> dict[tuple[str, str, int | None, int | None], Measurement]:
    """By system, params, repeat and stage, a row of each stage whose questions were all asked."""
    rates = (row for row in rows if (row.metric, row.slice) == ("error_rate", ALL) and row.value is not None)
    return {(row.system, row.params, row.repeat, row.stage): row for row in rates}
