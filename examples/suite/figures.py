"""The samples, and the figures that follow from them alone, so that `memcurve verify` can compute them again."""

from collections.abc import Iterator
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from memcurve_analysis.figures import NO_QUESTIONS, Figure, StageView, absent
from memcurve_analysis.intervals import clusters_of, share_interval
from memcurve_analysis.metric import Metric
from memcurve_analysis.ranking import best_fact_ranks, fact_ranks
from memcurve_analysis.samples import QuerySample, Trial
from memcurve_analysis.scoring import Scoring


class Ranks(BaseModel):
    """Where each gold fact stood among the first k hits. A failed call finds none."""

    found_at: list[int | None]
    certain: bool
    """False if a hit that cannot be traced to an event might have been gold."""

    @classmethod
    def of(cls, query: QuerySample) -> "Ranks":
        ranks = fact_ranks(query.gold, query.hits, query.k)
        return cls(found_at=ranks, certain=ranks == best_fact_ranks(query.gold, query.hits, query.k))


class Pair(Trial):
    """One question, asked twice. With no rule of its own, `--no-text` leaves out `typed` and keeps the numbers."""

    trial: Literal["typos"] = "typos"
    typed: str
    written: Ranks
    mistyped: Ranks


def figures(view: StageView) -> Iterator[Figure]:
    # A stage that was cut short gets its reason in place of figures.
    if (questions := view.questions()) is None:
        return
    scored = [
        (query, pair) for query, pair in zip(questions, view.of(Pair), strict=True) if query.headline and query.gold
    ]
    clusters = clusters_of([query for query, _ in scored])
    for metric, asked in (
        ("recall_as_written", [pair.written for _, pair in scored]),
        ("recall_with_typos", [pair.mistyped for _, pair in scored]),
    ):
        if not asked or not all(ranks.certain for ranks in asked):
            yield absent(metric, "some hits cannot be traced to events" if asked else NO_QUESTIONS)
        else:
            scores = [fmean(rank is not None for rank in ranks.found_at) for ranks in asked]
            yield Figure(metric, fmean(scores), n=len(scores), interval=share_interval(scores, clusters))


SCORING = Scoring(
    samples=[Pair],
    metrics=[
        Metric("recall_as_written", "retrieval", "share", "The share of a question's gold facts in the first k hits."),
        Metric("recall_with_typos", "retrieval", "share", "The same, when the question has typos."),
    ],
    figures=[figures],
)
