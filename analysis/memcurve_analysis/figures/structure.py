"""What a system made of filters and counts."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.formatting import counted
from memcurve_analysis.intervals import clusters_of, share_interval
from memcurve_analysis.measurements import ALL, join_pairs
from memcurve_analysis.samples import CountSample, QuerySample, Use, WindowsSample

_OFF = "options.structured is off"
_NO_FILTER = "no `filter` capability"


def figures(view: StageView) -> Iterator[Figure]:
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


def filter_remark(uses: Sequence[Use | None]) -> str:
    """What became of these questions' filters. Empty if none has one."""
    if not (carried := [use for use in uses if use]):
        return ""
    questions = counted(len(carried), "question", "questions")
    if carried[0] == "sent":
        return f"{questions} sent with a filter"
    return f"{questions} with a filter sent as text alone: {_OFF if carried[0] == 'off' else _NO_FILTER}"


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
            yield absent(metric, _OFF) if use == "off" else absent(metric, "no `count` capability", "unsupported")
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
            reason = absent("", _NO_FILTER, "unsupported")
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
