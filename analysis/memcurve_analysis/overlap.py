"""Recall against exact search: how much of an exact system's first k another system of the run returned too."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from memcurve_analysis.facts import NO_FACTS
from memcurve_analysis.floor import completed_stages
from memcurve_analysis.intervals import clusters_of, share_interval
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.ranking import name_no_event, ranked_ids
from memcurve_analysis.samples import QuerySample, Sample

OVERLAP = "exact_overlap"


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
            own.append(_Reply(ids, query.filter is not None, name_no_event(query.hits), untraced))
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
