"""Figures that span a run's stages, its fresh repeats, or its systems, such as recall against exact search."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from statistics import fmean
from typing import NamedTuple

from memcurve_analysis.catalogue import FLOOR_BUDGET, FLOOR_K, FLOOR_TOKENS, TOKEN_SAVING, metrics_by_name
from memcurve_analysis.floor import completed_stages
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.gates import GATE_NAMES, USEFUL, gate_rows
from memcurve_analysis.growth import across_stages
from memcurve_analysis.intervals import clusters_of, repeats_interval, share_interval
from memcurve_analysis.machines import unpooled
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import NO_FACTS, Facts, Measurement
from memcurve_analysis.metric import Metric
from memcurve_analysis.ranking import name_no_event, ranked_ids
from memcurve_analysis.samples import QuerySample, Sample
from memcurve_analysis.suites import DEFAULT_SUITE, find_suite
from memcurve_analysis.tenfold import TENFOLD, tenfold_rows

OVERLAP = "exact_overlap"

POOLING = 4
"""The scoring revision that last changed how rows are pooled over repeats, or fitted over stages."""
_OF_SAMPLES = (OVERLAP, *(metric.name for metric in (FLOOR_K, FLOOR_BUDGET, FLOOR_TOKENS, TOKEN_SAVING)))


class _Reply(NamedTuple):
    ids: frozenset[str]
    filtered: bool
    unnamed: bool
    untraced: bool


def across_systems(
    manifest: Manifest, rows: Sequence[Measurement], samples: Iterable[tuple[int, Sample]]
) -> Iterator[Measurement]:
    """A row for each other system and each stage that it completed, with `repeat` empty, as it spans cells."""
    exact = manifest.plan.get("options", {}).get("exact_system")
    if not exact:
        return
    completed, series = completed_stages(rows), manifest.cells_by_system()
    replies, clusters = _read(samples)
    for stage in (record.stage for record in manifest.workload.stages):
        done = {
            name: [cell for cell in cells if (*name, cell.repeat, stage) in completed] for name, cells in series.items()
        }
        # Exact search gives the same in every repeat, so any one of them will do.
        reference = next((cells[0] for (system, _), cells in done.items() if system == exact and cells), None)
        for (system, params), cells in done.items():
            if system != exact and cells:
                like = completed[system, params, cells[0].repeat, stage]
                blank = replace(like, repeat=None, metric=OVERLAP, value=None, low=None, high=None, n=0, facts=NO_FACTS)
                wanted = replies[reference.number, stage] if reference else None
                yield _row(blank, exact, wanted, [replies[cell.number, stage] for cell in cells], clusters[stage])


def _read(
    samples: Iterable[tuple[int, Sample]],
) -> tuple[Mapping[tuple[int, int], Sequence[_Reply]], Mapping[int, Sequence[Hashable]]]:
    """The replies by cell and stage, and each stage's clusters."""
    replies: dict[tuple[int, int], list[_Reply]] = defaultdict(list)
    questions: dict[int, list[QuerySample]] = defaultdict(list)
    for cell, query in samples:
        if isinstance(query, QuerySample) and query.purpose == "measured":
            own = replies[cell, query.stage]
            ids = frozenset(filter(None, ranked_ids(query.hits, query.k)))
            untraced = any(hit.traced == "no" for hit in query.hits)
            unnamed = name_no_event(query.hits) or bool(query.whole)
            own.append(_Reply(ids, query.filter is not None, unnamed, untraced))
            if len(own) > len(questions[query.stage]):
                questions[query.stage].append(query.model_copy(update={"hits": [], "gold": []}))
    return replies, defaultdict(list, {stage: clusters_of(asked) for stage, asked in questions.items()})


def _row(
    blank: Measurement,
    exact: str,
    wanted: Sequence[_Reply] | None,
    repeats: Sequence[Sequence[_Reply]],
    clusters: Sequence[Hashable],
) -> Measurement:
    if wanted is None:
        return replace(blank, outcome="not_measurable", note=f"{exact} did not complete this stage")
    given = [reply for replies in repeats for reply in replies]
    if any(reply.unnamed for reply in given) and not any(reply.ids for reply in given):
        return replace(blank, outcome="not_measurable", note="the system's hits carry no event ids")
    # Also where a filter was not sent, so that all systems are held to the same questions.
    places = [place for place, reply in enumerate(wanted) if reply.ids and not reply.filtered]
    if not places:
        return replace(blank, outcome="not_measurable", note=f"{exact} named no event for a question without a filter")
    pairs = [(replies[place], wanted[place]) for replies in repeats for place in places]
    if any(reference.untraced or (own.untraced and reference.ids - own.ids) for own, reference in pairs):
        return replace(blank, outcome="not_measurable", note="it rests on hits that could not be traced to an event")
    scores = [
        fmean(len(replies[place].ids & wanted[place].ids) / len(wanted[place].ids) for replies in repeats)
        for place in places
    ]
    low, high = share_interval(scores, [clusters[place] for place in places]) or (None, None)
    note = f"against {exact}" + (f"; mean of {len(repeats)} repeats" if len(repeats) > 1 else "")
    return replace(blank, value=fmean(scores), low=low, high=high, n=len(scores), note=note)


def across_run(
    manifest: Manifest, rows: Sequence[Measurement], queries: Iterable[tuple[int, Sample]] = ()
) -> list[Measurement]:
    """From the rows of single stages of single cells. Each row that it gives has `repeat` or `stage` empty.

    `queries` are the run's query samples with their cells' numbers, read only if the plan names an exact system
    or a floor.
    """
    options = manifest.plan.get("options", {})
    if options.get("exact_system") and options.get("floor"):
        queries = list(queries)
    spanning = [
        *_pooled(manifest, rows),
        *across_systems(manifest, rows, queries),
        *find_suite(manifest.plan["suite"]).scoring.across(manifest, rows, queries),
    ]
    spanning = unpooled(manifest, spanning)
    return spanning + _gates(manifest, [*rows, *spanning])


def is_pooled(row: Measurement) -> bool:
    """Whether it follows from other rows alone."""
    return row.repeat is None and row.metric not in _OF_SAMPLES


def pooled_afresh(manifest: Manifest, rows: Sequence[Measurement]) -> Sequence[Measurement]:
    """An earlier release's rows, with today's intervals and pooling: its own claimed more than they could.

    Those, and the rows of a run that is still going, also get the gates and the growth that they lack.
    """
    if manifest.scoring < POOLING and any(map(is_pooled, rows)):
        kept = [row for row in rows if not is_pooled(row)]
        rows = kept + unpooled(manifest, _pooled(manifest, [row for row in kept if row.repeat]))
    if not any(row.metric == TENFOLD.name for row in rows):
        rows = [*rows, *unpooled(manifest, tenfold_rows(manifest, rows))]
    return rows if any(row.metric in GATE_NAMES for row in rows) else [*rows, *_gates(manifest, rows)]


def _gates(manifest: Manifest, rows: Sequence[Measurement]) -> list[Measurement]:
    return gate_rows(manifest, rows) if find_suite(manifest.plan["suite"]).scoring.has_metric(USEFUL) else []


def _pooled(manifest: Manifest, rows: Sequence[Measurement]) -> list[Measurement]:
    plan = manifest.plan
    if pool := find_suite(plan["suite"]).scoring.pool:
        return [*pool(manifest, rows), *tenfold_rows(manifest, rows)]
    return [
        *across_repeats(rows, plan["repeats"], plan["k"], plan["suite"]),
        *across_stages(rows, plan["k"], plan["suite"]),
        *tenfold_rows(manifest, rows),
    ]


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
