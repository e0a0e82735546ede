"""How much text a system hands to the reader."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean, median

from memcurve_analysis.figures import Figure, StageView, absent, percentiles, why_no_replies
from memcurve_analysis.formatting import counted
from memcurve_analysis.measurements import CUTOFF_PARAM
from memcurve_analysis.ranking import cutoffs
from memcurve_analysis.texts import hit_bytes, hit_tokens


def figures(view: StageView) -> Iterator[Figure]:
    questions = view.questions()
    if questions is None:
        return
    headline = [query for query in questions if query.headline]
    # A failed query has no context, which is not the same as an empty one.
    answered = [query for query in headline if query.outcome == "ok"]
    failed = len(headline) - len(answered)
    note = f"{counted(failed, 'failed query is', 'failed queries are')} left out" if failed else ""
    reason = why_no_replies(headline)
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
