"""What the questions got back: its quality by the lab's and a data set's metrics, its size, chance and losses."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from math import hypot, prod
from statistics import fmean, median
from typing import NamedTuple

from memcurve_analysis.authors import authors_of
from memcurve_analysis.controls import RANKS_NOTHING
from memcurve_analysis.figures import NO_QUESTIONS, Figure, StageView, absent, percentiles, why_no_replies
from memcurve_analysis.formatting import counted, join_remarks
from memcurve_analysis.intervals import CLUSTERS_NEEDED, clusters_of, share_interval
from memcurve_analysis.measurements import ALL, CUTOFF_PARAM, join_pairs, split_pairs
from memcurve_analysis.ranking import (
    answer_in_context,
    best_fact_ranks,
    cutoffs,
    fact_ranks,
    hit_bytes,
    hit_tokens,
    is_untraced,
    name_no_event,
    ranking_scores,
)
from memcurve_analysis.reading.samples import AnswerSample
from memcurve_analysis.samples import LossSample, QuerySample, ReturnedHit, Use
from memcurve_analysis.ties import LazyScores

Scores = dict[str, float]
Slicing = Callable[[QuerySample], Iterable[str]]

UNTRACED = "untraced_share"
STRUCTURE_OFF = "options.structured is off"
NO_FILTER = "no `filter` capability"
NO_IDS = "the system's hits carry no event ids"
RESTS_ON_UNTRACED = "it rests on hits that could not be traced to an event"
_ROUNDING = 1e-12
TOO_FEW = f"interval not estimable: fewer than {CLUSTERS_NEEDED} histories or, within one, entities"
GONE = "gone_share"
_BY_DESIGN = "it forgets by design"
_LEARNS = "asking changes its answers, so it is checked only once no question is left"


class _Scored(NamedTuple):
    scores: Scores
    at_best: Mapping[str, float]
    """The ranking metrics, if its untraced hits were gold. Empty where no question has such a hit."""
    cluster: Hashable
    filter_use: Use | None


def figures(view: StageView) -> Iterator[Figure]:
    queries = view.questions()
    if queries is None:
        return
    yield from quality(queries, view.subject.k, slices_of, always=[ALL])
    yield from _untraced([hit for query in queries for hit in query.hits])
    # Samples from before this was checked give none.
    yield from map(_gone, view.of(LossSample))


def quality(queries: Sequence[QuerySample], k: int, slicing: Slicing, always: Sequence[str] = ()) -> Iterator[Figure]:
    """Of each slice. Those in `always` also say why a figure has no questions."""
    hits = [hit for query in queries for hit in query.hits]
    untraceable, in_doubt = name_no_event(hits), any(map(is_untraced, hits))
    slices: dict[str, list[_Scored]] = defaultdict(list, {name: [] for name in always})
    for query, cluster in zip(queries, clusters_of(queries), strict=True):
        question = _Scored(question_scores(query), best_scores(query) if in_doubt else {}, cluster, query.filter_use)
        for name in slicing(query):
            slices[name].append(question)
    ranking, unranked = list(ranking_scores([None], k)), any(query.whole for query in queries)
    for name, scored in slices.items():
        asked = filter_remark([question.filter_use for question in scored]) if name.startswith("class=") else ""
        for figure in _summarise(scored, ranking):
            if unranked and figure.metric in ranking:
                yield from [replace(absent(figure.metric, RANKS_NOTHING), slice=name)] * (name in always)
            elif untraceable and figure.metric in ranking and figure.n:
                yield replace(absent(figure.metric, NO_IDS), slice=name)
            elif in_doubt and figure.metric in ranking and (doubt := _doubt(figure, scored)):
                yield replace(doubt, slice=name)
            elif figure.n or name in always:
                yield replace(figure, slice=name, note=join_remarks(figure.note, asked) if asked else figure.note)


def sure_scores(query: QuerySample) -> Mapping[str, float]:
    # All of the gold is in a whole history, and a recall of 1 would pass for retrieval.
    ranked = query.gold and not query.whole
    return ranking_scores(fact_ranks(query.gold, query.hits, query.k), query.k) if ranked else {}


def best_scores(query: QuerySample) -> Mapping[str, float]:
    return ranking_scores(best_fact_ranks(query.gold, query.hits, query.k), query.k) if query.gold else {}


def mean_score(
    metric: str, values: Sequence[float], clusters: Sequence[Hashable], remark: str = "", places: Sequence[int] = ()
) -> Figure:
    """Over questions, with its interval or the reason why it has none.

    `places` tells which they are, where not every system has the same.
    """
    interval = share_interval(values, clusters)
    note = join_remarks(remark, "" if interval else TOO_FEW)
    scores = LazyScores(places or range(len(values)), values, clusters)
    return Figure(metric, fmean(values), n=len(values), note=note, interval=interval, scores=scores)


def counted_against(failed: int) -> str:
    return f"{counted(failed, 'failed question counts', 'failed questions count')} against it" if failed else ""


def withheld(metric: str, least: Sequence[float], most: Sequence[float]) -> Figure | None:
    """In place of a mean that untraced hits could raise. Leaving their questions out would reward invented text."""
    if all(high - low < _ROUNDING for low, high in zip(least, most, strict=True)):
        return None
    bounds = f"from {fmean(least):.3f} to {fmean(most):.3f}"
    return absent(metric, f"{RESTS_ON_UNTRACED}, and could be anything {bounds}")


def _doubt(figure: Figure, scored: Sequence[_Scored]) -> Figure | None:
    metric, with_gold = figure.metric, [question for question in scored if question.at_best]
    return withheld(metric, [one.scores[metric] for one in with_gold], [one.at_best[metric] for one in with_gold])


def _untraced(hits: Sequence[ReturnedHit]) -> Iterator[Figure]:
    """Only for a system whose ids did not account for all of its hits."""
    if any(hit.traced for hit in hits):
        by_text = sum(hit.traced == "by_text" for hit in hits)
        note = f"{by_text:,} of {counted(len(hits), 'hit', 'hits')} had no stored event's id, and were traced by text"
        yield Figure(UNTRACED, fmean(map(is_untraced, hits)), n=len(hits), note=note if by_text else "")


def filter_remark(uses: Sequence[Use | None]) -> str:
    """What became of these questions' filters. Empty if none has one."""
    if not (carried := [use for use in uses if use]):
        return ""
    questions = counted(len(carried), "question", "questions")
    if carried[0] == "sent":
        return f"{questions} sent with a filter"
    return f"{questions} with a filter sent as text alone: {STRUCTURE_OFF if carried[0] == 'off' else NO_FILTER}"


def slices_of(query: QuerySample | AnswerSample) -> Iterator[str]:
    """The slices in which a question counts."""
    if query.headline:
        yield ALL
    if query.question_class:
        yield join_pairs({"class": query.question_class})
    if query.age and query.headline:
        yield join_pairs({"age": query.age})
    if query.age and query.question_class:
        yield join_pairs({"age": query.age, "class": query.question_class})


def question_scores(query: QuerySample) -> Scores:
    """Only the metrics that apply to this question. A failed one has no hits, so it misses."""
    failed = query.outcome != "ok"
    scores = {"error_rate": float(failed), **sure_scores(query)}
    if not query.answerable:
        scores["false_retrieval_rate"] = float(failed or bool(query.hits or query.whole))
        return scores
    scores["answered"] = float(bool(query.hits or query.whole))
    if (found := answer_in_context(query)) is not None:
        scores["answer_in_context"] = float(found)
    return scores


def _summarise(scored: Sequence[_Scored], ranking: Sequence[str]) -> Iterator[Figure]:
    def mean(metric: str, if_empty: str) -> Figure:
        applying = [question for question in scored if metric in question.scores]
        if not applying:
            return absent(metric, if_empty if scored else NO_QUESTIONS)
        values = [question.scores[metric] for question in applying]
        failed = sum(int(question.scores["error_rate"]) for question in applying) if metric != "error_rate" else 0
        return mean_score(metric, values, [question.cluster for question in applying], counted_against(failed))

    for metric in ranking:
        yield mean(metric, "no question has evidence")
    yield mean("answer_in_context", "no question has a known answer")
    yield mean("error_rate", NO_QUESTIONS)
    false = mean("false_retrieval_rate", "no question in this slice is unanswerable")
    yield false
    yield balanced_abstention(mean("answered", "no question in this slice is answerable"), false)


def balanced_abstention(answered: Figure, false: Figure) -> Figure:
    if false.value is None or answered.value is None:
        return absent("abstention_accuracy", false.note if false.value is None else answered.note)
    value = (answered.value + 1 - false.value) / 2
    figure = Figure("abstention_accuracy", value, n=answered.n + false.n)
    if not (answered.interval and false.interval):
        return replace(figure, note=TOO_FEW)
    # Newcombe's interval for the difference of two shares, halved.
    down = hypot(answered.value - answered.interval[0], false.interval[1] - false.value)
    up = hypot(answered.interval[1] - answered.value, false.value - false.interval[0])
    return replace(figure, interval=(value - down / 2, value + up / 2))


def _gone(sample: LossSample) -> Figure:
    checked, design = sample.checked, _BY_DESIGN * sample.by_design
    if not checked:
        return absent(GONE, join_remarks(_LEARNS if sample.learns else "no event could be looked for", design))
    among = counted(checked, "checked event", "checked events")
    if sample.undecided:
        unfound = f"{sample.gone + sample.undecided:,} of {among} could not be found by their own text"
        return absent(GONE, join_remarks(f"{unfound}, but nothing tells gone from ranked low", design), n=checked)
    flags = [float(place < sample.gone) for place in range(checked)] if checked < sample.events else []
    interval = share_interval(flags, range(checked)) if flags else None
    note = design or f"it acknowledged and no longer holds {sample.gone:,} of {among}"
    return Figure(GONE, sample.gone / checked, n=checked, note=note if sample.gone else "", interval=interval)


def chance_figures(view: StageView) -> Iterator[Figure]:
    """Over the questions of recall's `slice=all`, and of each class. Samples without `history_events` give none."""
    return by_chance(view.questions() or (), view.subject.k, slices_of)


def by_chance(queries: Sequence[QuerySample], k: int, slicing: Slicing) -> Iterator[Figure]:
    slices = defaultdict[str, list[tuple[float, bool]]](list)
    for query in queries:
        if query.gold and (events := query.history_events):
            recall = fmean(_chance_of_any(len(fact.event_ids), events, k) for fact in query.gold)
            for name in slicing(query):
                if "age" not in split_pairs(name):
                    slices[name].append((recall, events <= k))
    for name, asked in slices.items():
        yield Figure("chance_recall", fmean(recall for recall, _ in asked), n=len(asked), slice=name)
        yield Figure("vacuous_share", fmean(vacuous for _, vacuous in asked), n=len(asked), slice=name)


@lru_cache(maxsize=1024)
def _chance_of_any(stating: int, events: int, k: int) -> float:
    """That k events, drawn without putting back, include one of those that state a fact."""
    return 1 - prod(max(events - stating - drawn, 0) / (events - drawn) for drawn in range(min(k, events)))


def context_figures(view: StageView) -> Iterator[Figure]:
    questions = view.questions()
    if questions is None:
        return
    headline = [query for query in questions if query.headline]
    # A failed query has no context, which is not the same as an empty one.
    answered = [query for query in headline if query.outcome == "ok"]
    failed = len(headline) - len(answered)
    note = f"{counted(failed, 'failed query is', 'failed queries are')} left out" if failed else ""
    reason = why_no_replies(headline)
    if wholes := [query.whole for query in answered if query.whole]:
        yield from percentiles("context_tokens", [whole.tokens for whole in wholes], reason, note)
        yield Figure("context_bytes_p50", median(whole.bytes for whole in wholes), n=len(wholes))
        yield Figure("hits_mean", fmean(whole.events for whole in wholes), n=len(wholes))
        return
    tokens = [[hit_tokens(hit) for hit in query.hits] for query in answered]
    for cutoff in cutoffs(view.subject.k):
        params = {} if cutoff == view.subject.k else {CUTOFF_PARAM: cutoff}
        for figure in percentiles("context_tokens", [sum(counts[:cutoff]) for counts in tokens], reason, note):
            yield replace(figure, params=params)
    if not answered:
        yield from (absent(metric, reason.note, reason.outcome) for metric in ("context_bytes_p50", "hits_mean"))
        return
    sizes = [sum(hit_bytes(hit) for hit in query.hits) for query in answered]
    yield Figure("context_bytes_p50", median(sizes), n=len(answered), note=note)
    yield Figure("hits_mean", fmean(len(query.hits) for query in answered), n=len(answered), note=note)


def authors_figures(view: StageView) -> Iterator[Figure]:
    """Over the questions that have gold, as in the authors' run script."""
    subject, authors = view.subject, authors_of(view.subject.workload_kind)
    if not authors.rank_metrics:
        return
    queries = [query for query in view.questions() or [] if query.gold and query.headline and not query.whole]
    hits = [hit for query in queries for hit in query.hits]
    scored = [authors.rank_scores(fact_ranks(query.gold, query.hits, query.k), subject.k) for query in queries]
    at_best = [authors.rank_scores(best_fact_ranks(query.gold, query.hits, query.k), subject.k) for query in queries]
    recipe = authors.departure(subject.options)
    for metric in scored[0] if scored else ():
        values = [scores[metric] for scores in scored]
        if name_no_event(hits):
            yield absent(metric, NO_IDS)
            continue
        if doubt := withheld(metric, values, [scores[metric] for scores in at_best]):
            yield doubt
            continue
        yield mean_score(metric, values, clusters_of(queries), recipe)
