"""The rows that rank a run's systems, and looking up each system's place on a figure."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import attrgetter, or_
from typing import NamedTuple

from memcurve_analysis.across import across_run
from memcurve_analysis.catalogue import BEHIND, LEAST, RANK
from memcurve_analysis.comparison.changes import higher_is_better
from memcurve_analysis.figures.retrieval import TOO_FEW
from memcurve_analysis.findings.groups import why_unranked
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import ALL, Facts, Measurement, flagged, join_pairs, split_pairs
from memcurve_analysis.measuring import scored_rows, subject_of
from memcurve_analysis.reading.metrics import PAIRED, RUBRIC_METRICS
from memcurve_analysis.results import FULL_SCALES, Reading, Results, Series, Stage
from memcurve_analysis.samples import Sample, StageSample
from memcurve_analysis.ties import Difference, Key, Place, QuestionScores, blended, paired_places, placed

__all__ = ["Difference", "Place", "least_difference", "places"]

_BEST = "best"
_RANKED = ("mrr@10", "ndcg@10", "answer_in_context", *PAIRED, "judge_accuracy", *(one.name for one in RUBRIC_METRICS))
"""Beside recall at the plan's k, and the scores of scenarios."""
_where = attrgetter("system", "params", "repeat", "stage", "agents", "slice", "metric")

CellSamples = Callable[[int], Iterable[Sample]]
"""Gives all samples of the cell with that number."""


class Entry(NamedTuple):
    """One system's figure, with what each question added to it."""

    rows: list[Measurement]
    """Of each repeat that has the figure."""
    scores: QuestionScores


class Contest(NamedTuple):
    """A figure on which systems are ranked."""

    stage: int
    agents: int
    params: str
    """What its rows add to their cell's, such as a budget."""
    slice: str
    metric: str


def spanning_rows(
    manifest: Manifest, rows: Sequence[Measurement], queries: Iterable[tuple[int, Sample]], samples: CellSamples
) -> list[Measurement]:
    """All that a run adds to the rows of its cells: those of `across_run`, and the ranks."""
    return [*across_run(manifest, rows, queries), *rank_rows(Results(manifest, rows), samples)]


def ranked_slice(metric: str, slice: str = ALL) -> str:
    """The `slice` of the rows that rank a metric's slice."""
    pairs = split_pairs(slice) or ({} if slice == ALL else {"questions": slice})
    return join_pairs({**pairs, "of": metric})


def contests(
    results: Results, samples: CellSamples, wanted: Callable[[Measurement], bool]
) -> dict[Contest, dict[Series, Entry]]:
    """Scored again from the samples, one cell at a time, for the stored figures that are `wanted`."""
    stored = [row for row in results.measurements if row.repeat and row.value is not None and wanted(row)]
    # Today's rule would not give an earlier release's figure.
    stored = [row for row in stored if results.metrics[row.metric].revised <= results.manifest.scoring]
    keys, due = set(map(_where, stored)), {(row.system, row.repeat, row.stage) for row in stored}
    found: dict[Contest, dict[Series, list[tuple[Measurement, QuestionScores]]]] = defaultdict(dict)
    for series in _contenders(results) if stored else ():
        for cell in sorted(results.cells(series), key=attrgetter("repeat")):
            own, subject = list(samples(cell.number)), subject_of(results.manifest, cell)
            ends = {one.stage for one in own if isinstance(one, StageSample)}
            for stage in sorted(stage for stage in ends if (cell.system, cell.repeat, stage) in due):
                for row, scores in scored_rows(subject, stage, own):
                    if _where(row) in keys:
                        added = split_pairs(row.params).items() - split_pairs(cell.params).items()
                        contest = Contest(stage, row.agents, join_pairs(dict(added)), row.slice, row.metric)
                        found[contest].setdefault(series, []).append((row, scores))
    return {
        contest: {one: Entry([row for row, _ in own], blended([of for _, of in own])) for one, own in entries.items()}
        for contest, entries in sorted(found.items())
    }


def _contenders(results: Results) -> list[Series]:
    return [one for one in results.series if not why_unranked(results, one)]


def rank_rows(results: Results, samples: CellSamples) -> Iterator[Measurement]:
    def is_ranked(row: Measurement) -> bool:
        if results.metrics[row.metric].family == "scenarios":
            return higher_is_better(results.metrics[row.metric])
        return row.metric in (results.recall, *_RANKED) and not split_pairs(row.slice)

    # Under load, each system is asked as many questions as it can answer.
    if results.scoring.machine_bound or len(_contenders(results)) < 2:
        return
    for contest, entries in contests(results, samples, is_ranked).items():
        if results.metrics[contest.metric].is_pass_rate:
            # Or a system would gain by keeping the hardest checks out of the lab's reach.
            most = max(len(entry.scores) for entry in entries.values())
            entries = {one: entry for one, entry in entries.items() if len(entry.scores) == most}
        found = paired_places({one: entry.scores for one, entry in entries.items()})
        best = next(one for one, place in found.items() if place.behind is None)
        for one, place in found.items():
            yield from _rows_of(results, entries[one], place, best, len(found))


def _rows_of(results: Results, entry: Entry, place: Place, best: Series, among: int) -> Iterator[Measurement]:
    first, gap = entry.rows[0], place.behind or Difference(0.0, n=len(entry.scores))
    facts = reduce(or_, (row.facts for row in entry.rows), Facts(missing_repeats=results.repeats - len(entry.rows)))
    facts = Facts(scripted=facts.scripted, missing_repeats=facts.missing_repeats)
    of, too_few = ranked_slice(first.metric, first.slice), TOO_FEW * bool(place.behind and not gap.interval)
    blank = replace(first, repeat=None, slice=of, low=None, high=None, n=gap.n, facts=facts)
    yield replace(blank, metric=RANK, value=float(place.rank), unit="rank", note=join_remarks(f"of {among}", too_few))
    scale = FULL_SCALES.get(first.unit, 1)
    # Verifying compares notes, so they name a system as rows do.
    against = f"against {best.plain_label}"
    if gap.least is not None:
        yield replace(blank, metric=LEAST, value=scale * gap.least, note=against)
    behind = replace(blank, metric=BEHIND, value=scale * gap.value, note=join_remarks(against, too_few))
    if gap.interval:
        behind = replace(behind, low=scale * gap.interval[0], high=scale * gap.interval[1])
    yield behind if place.behind else replace(behind, note="the best figure", facts=facts | flagged(_BEST))


def places(results: Results, metric: str, stage: Stage, slice: str = ALL) -> dict[Series, Place]:
    """In rank order. Those without the figure, and those that are never ranked, such as controls, are left out.

    A figure that has no rank rows is ranked as far as each system's own interval allows.
    """
    of, contenders = ranked_slice(metric, slice), _contenders(results)
    if ranks := {one: rows[0] for one in contenders if (rows := results.rows(RANK, one, stage, of))}:
        gaps = {one: results.rows(BEHIND, one, stage, of)[0] for one in ranks}
        every = [row.value for row in ranks.values()]
        order = sorted(ranks, key=lambda one: (ranks[one].value, _BEST not in gaps[one].facts.flags, -_gap(gaps[one])))
        return {
            one: Place(int(ranks[one].value or 0), every.count(ranks[one].value) > 1, _behind(gaps[one]), paired=True)
            for one in order
        }
    readings = {one: results.reading(metric, one, stage, slice) for one in contenders}
    readings = {one: reading for one, reading in readings.items() if reading.value is not None}
    return unpaired_places(readings, higher=higher_is_better(results.metrics[metric])) if readings else {}


def _gap(row: Measurement) -> float:
    return row.value or 0


def _behind(row: Measurement) -> Difference | None:
    interval = None if row.low is None or row.high is None else (row.low, row.high)
    return None if _BEST in row.facts.flags else Difference(_gap(row), interval, row.n)


def unpaired_places(readings: Mapping[Key, Reading], *, higher: bool) -> dict[Key, Place]:
    """Two systems are told apart only where their own intervals do not meet."""
    sign = 1 if higher else -1

    def difference(a: Key, b: Key) -> Difference:
        one, other = readings[a], readings[b]
        ends = [sign * (own - theirs) for own in one.interval or () for theirs in other.interval or ()]
        return Difference(sign * ((one.value or 0) - (other.value or 0)), (min(ends), max(ends)) if ends else None)

    found = placed(sorted(readings, key=lambda one: -sign * (readings[one].value or 0)), difference, paired=False)
    return found if higher else {one: replace(at, behind=at.behind and -at.behind) for one, at in found.items()}


def least_difference(results: Results, stage: Stage, slice: str = ALL) -> float | None:
    """In recall: what the run would tell between its best system and any other. None where it has no such rows."""
    of = ranked_slice(results.recall, slice)
    rows = (row for series in results.series for row in results.rows(LEAST, series, stage, of))
    return max((row.value for row in rows if row.value is not None), default=None)
