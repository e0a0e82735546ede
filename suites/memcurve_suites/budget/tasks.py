"""What the reader gets in the budget suite."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from memcurve_analysis.measurements import BUDGET_PARAM
from memcurve_analysis.reading.tasks import Passage, ReadingTask, dates_of, passage_of
from memcurve_analysis.samples import QuerySample, Sample
from memcurve_suites.budget.evidence import frozen_rankings
from memcurve_suites.budget.packing import Piece, pack


def reading_tasks(plan: Mapping[str, Any], samples: Sequence[Sample], stage: int) -> Iterator[ReadingTask]:
    """Every question at the first budget that is read, then at the next."""
    options, dates = plan["options"]["budget"], dates_of(samples, stage)
    for budget in options.get("read") or options["budgets"]:
        for query, ranking in frozen_rankings(samples, stage):
            pieces = pack((hit.text for hit in ranking), budget)
            passages = [_as_packed(passage_of(ranking[piece.rank], dates), piece, query) for piece in pieces]
            yield ReadingTask(query, passages, {BUDGET_PARAM: budget})


def _as_packed(whole: Passage, piece: Piece, query: QuerySample) -> Passage:
    """A cut passage still counts as gold only if the gold's own words are left in it."""
    facts = query.gold if piece.cut else []
    lost = {event_id for fact in facts if fact.text.strip() not in piece.text for event_id in fact.event_ids}
    # The id of the remainder is no gold's, yet shows that the hit could be traced.
    ids = [f"{event_id}:start" if event_id in lost else event_id for event_id in whole.event_ids]
    return replace(whole, text=piece.text, event_ids=ids)
