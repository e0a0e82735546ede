"""The scaling suite's metrics and figures: the shared families, and its own of filters, counts and misses."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from statistics import fmean, median

from memcurve_analysis import catalogue, interim
from memcurve_analysis.controls import NO_COST
from memcurve_analysis.figures import Figure, StageView, absent, models, ram, retrieval, storage, timing
from memcurve_analysis.figures.retrieval import NO_FILTER, STRUCTURE_OFF, chance_figures, context_figures, filter_remark
from memcurve_analysis.floor import at_the_floor
from memcurve_analysis.formatting import counted, join_remarks
from memcurve_analysis.gates import GATE_METRICS
from memcurve_analysis.growth import BEND
from memcurve_analysis.intervals import clusters_of, share_interval
from memcurve_analysis.measurements import ALL, join_pairs
from memcurve_analysis.metric import Metric
from memcurve_analysis.samples import (
    COMMON_KINDS,
    FILE_KINDS,
    WORLD_KINDS,
    CountSample,
    DeeperAsking,
    MissSample,
    QuerySample,
    WindowsSample,
)
from memcurve_analysis.scoring import Scoring
from memcurve_analysis.tenfold import TENFOLD
from memcurve_suites.scaling.full_context import RULES, WholeHistory, reading_tasks
from memcurve_suites.scaling.same_questions import CHANGE_METRIC, KEPT_NOTES, panel_figures

_BAND_ENDS_IN_K = (1, 2, 5)
_right = partial(Metric, family="structure", unit="share", higher_is_better=True)

METRICS = (
    *catalogue.COST_METRICS,
    *catalogue.RETRIEVAL_METRICS,
    _right("filter_sent_share", meaning="Questions with a filter that were sent with it."),
    _right("count_accuracy", meaning="Counts that equal the number that was asked for."),
    _right("event_count_accuracy", meaning="Counts that equal the events that state the gold."),
    Metric("filter_short_share", "structure", "share", "Queries under a 1% filter that got fewer than k hits."),
    Metric("filter_leak_share", "structure", "share", "Queries under a 1% filter that got a hit outside it."),
    Metric("miss_first_share", "forensics", "share", "Misses, by the kind of the first hit that was not gold."),
    Metric("miss_rank_share", "forensics", "share", "Misses, by the rank of the gold when asked for more hits."),
    Metric("miss_rank_p50", "forensics", "rank", "The median of that rank."),
    *catalogue.RANKING_METRICS,
    CHANGE_METRIC,
    *catalogue.CONTEXT_METRICS,
    *catalogue.MODEL_METRICS,
    *catalogue.ANSWER_METRICS,
    catalogue.FLOOR_K,
    catalogue.FLOOR_TOKENS,
    catalogue.TOKEN_SAVING,
    *catalogue.LEDGER_METRICS,
    catalogue.GROWTH_METRIC,
    TENFOLD,
    BEND,
    *interim.INTERIM_METRICS,
    *GATE_METRICS,
)


def structure_figures(view: StageView) -> Iterator[Figure]:
    queries = view.questions()
    if queries is None:
        return
    counts = {count.question: count for count in view.of(CountSample)}
    clusters = clusters_of(queries)
    places: dict[str, list[int]] = defaultdict(list)
    for place, query in enumerate(queries):
        if query.filter_use or query.count_use:
            places[ALL].append(place)
            places[join_pairs({"class": query.question_class})].append(place)
    for name, own in places.items():
        found = [
            *_filters([queries[place] for place in own]),
            *_counts([(queries[place], counts.get(place), clusters[place]) for place in own]),
        ]
        yield from (replace(figure, slice=name) for figure in found)
    for windows in view.of(WindowsSample):
        yield from _windows(windows)


def _filters(queries: Sequence[QuerySample]) -> Iterator[Figure]:
    if uses := [query.filter_use for query in queries if query.filter_use]:
        yield Figure("filter_sent_share", fmean(use == "sent" for use in uses), n=len(uses), note=filter_remark(uses))


def _counts(questions: Sequence[tuple[QuerySample, CountSample | None, Hashable]]) -> Iterator[Figure]:
    for metric in ("count_accuracy", "event_count_accuracy"):
        of_events = metric == "event_count_accuracy"
        applying = [one for one in questions if one[0].count_use and (of_events or one[0].asks_number)]
        if not applying:
            continue
        if (use := applying[0][0].count_use) != "sent":
            off = use == "off"
            yield absent(metric, STRUCTURE_OFF) if off else absent(metric, "no `count` capability", "unsupported")
            continue
        answered = [count if count and count.outcome == "ok" else None for _, count, _ in applying]
        scores = [
            float(count is not None and count.count == (count.true_events if of_events else count.true_count))
            for count in answered
        ]
        failed = sum(count is None for count in answered)
        yield Figure(
            metric,
            fmean(scores),
            n=len(scores),
            note=f"{counted(failed, 'failed call counts', 'failed calls count')} against it" if failed else "",
            interval=share_interval(scores, [cluster for *_, cluster in applying]),
        )


def _windows(sample: WindowsSample) -> Iterator[Figure]:
    answered = [query for query in sample.queries if query.outcome == "ok"]
    if not answered:
        if not sample.supported:
            reason = absent("", NO_FILTER, "unsupported")
        elif sample.queries:
            reason = absent("", f"every query failed; the first: {sample.queries[0].note}", sample.queries[0].outcome)
        else:
            reason = absent("", "no time window holds both k events and only a hundredth of the history")
        yield from (replace(reason, metric=metric) for metric in ("filter_short_share", "filter_leak_share"))
        return
    failed = len(sample.queries) - len(answered)
    note = f"{counted(failed, 'failed query is', 'failed queries are')} left out" if failed else ""
    yield _share("filter_short_share", [query.hits < sample.k for query in answered], note)
    if leaks := [bool(query.outside) for query in answered if query.outside is not None]:
        yield _share("filter_leak_share", leaks, note)
    else:
        yield absent("filter_leak_share", "the system's hits carry no event ids")


def _share(metric: str, faults: Sequence[bool], note: str) -> Figure:
    scores = list(map(float, faults))
    return Figure(metric, fmean(scores), n=len(scores), note=note, interval=share_interval(scores, range(len(scores))))


def miss_figures(view: StageView) -> Iterator[Figure]:
    misses = view.of(MissSample)
    if not misses or view.end.outcome != "ok":
        return
    firsts = Counter(miss.first for miss in misses)
    usual = WORLD_KINDS if view.subject.workload == "synthetic" else FILE_KINDS
    # Also the kinds that did not occur, or a mean over repeats would leave out their zeros.
    for kind in dict.fromkeys([*usual, *COMMON_KINDS, *firsts]):
        yield Figure("miss_first_share", firsts[kind] / len(misses), n=len(misses), slice=join_pairs({"first": kind}))
    if asked := [miss.deeper for miss in misses if miss.deeper]:
        yield from _ranks(asked, view.subject.k, len(misses))


def _ranks(asked: Sequence[DeeperAsking], k: int, misses: int) -> Iterator[Figure]:
    answered = [again for again in asked if again.outcome == "ok"]
    if not answered:
        yield absent("miss_rank_p50", f"every deeper query failed; the first: {asked[0].note}", asked[0].outcome)
        return
    failed, depth = len(asked) - len(answered), answered[0].depth
    note = join_remarks(
        f"{len(asked):,} of {counted(misses, 'miss', 'misses')} asked again for {depth:,} hits",
        f"{counted(failed, 'failed query is', 'failed queries are')} left out" if failed else "",
    )
    found = [min(ranks) for again in answered if (ranks := [rank for rank in again.ranks if rank])]
    ends = sorted({0, depth, *(min(times * k, depth) for times in _BAND_ENDS_IN_K)})
    bands = {f"{low + 1}-{high}": sum(low < rank <= high for rank in found) for low, high in pairwise(ends)}
    for band, count in (bands | {"beyond": len(answered) - len(found)}).items():
        name = join_pairs({"rank": band})
        yield Figure("miss_rank_share", count / len(answered), n=len(answered), slice=name, note=note)
    # Leaving out those that lie deeper would flatter a system that finds only its near misses.
    if 2 * len(found) > len(answered):
        middle = median(found + [depth + 1] * (len(answered) - len(found)))
        yield Figure("miss_rank_p50", middle, n=len(answered), note=note)
    else:
        yield absent("miss_rank_p50", f"half or more were not in the first {depth:,} ranks", n=len(answered))


def _no_cost(view: StageView) -> Iterator[Figure]:
    """A control has evidence and no cost."""
    for metric in catalogue.COST_METRICS:
        if metric.family not in catalogue.OCCASIONAL_FAMILIES:
            yield from (absent(name, NO_COST) for name in catalogue.names_of(metric, view.subject.k))


SCORING = Scoring(
    samples=(interim.InterimSizes, interim.InterimQueries, WholeHistory),
    metrics=METRICS,
    figures=(
        storage.figures,
        ram.figures,
        timing.figures,
        interim.figures,
        retrieval.figures,
        retrieval.authors_figures,
        structure_figures,
        miss_figures,
        context_figures,
        models.figures,
        chance_figures,
        panel_figures,
    ),
    control_figures=(_no_cost, retrieval.figures, retrieval.authors_figures, context_figures, panel_figures),
    kept_notes=KEPT_NOTES,
    across=at_the_floor,
    tasks=lambda _, samples, stage: reading_tasks(samples, stage),
    redaction=RULES,
)
