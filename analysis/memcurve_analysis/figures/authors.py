"""The figures of a data set's authors, beside the lab's own."""

from collections.abc import Iterator

from memcurve_analysis.authors import authors_of
from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.figures.retrieval import NO_IDS, mean_score, withheld
from memcurve_analysis.intervals import clusters_of
from memcurve_analysis.ranking import best_fact_ranks, fact_ranks, name_no_event


def authors_figures(view: StageView) -> Iterator[Figure]:
    """Over the questions that have gold, as in the authors' run script."""
    subject, authors = view.subject, authors_of(view.subject.workload_kind)
    if not authors.rank_metrics:
        return
    queries = [query for query in view.questions() or [] if query.gold and query.headline]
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
