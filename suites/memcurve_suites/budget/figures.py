"""The budget suite's metrics, its figures, and the checks of its samples."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from memcurve_analysis import catalogue
from memcurve_analysis.controls import RANKS_NOTHING
from memcurve_analysis.figures import Figure, StageView, absent, models, percentiles, retrieval, why_no_replies
from memcurve_analysis.figures.retrieval import chance_figures
from memcurve_analysis.floor import at_the_floor
from memcurve_analysis.formatting import counted
from memcurve_analysis.intervals import clusters_of
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import ALL, BUDGET_PARAM, Measurement
from memcurve_analysis.metric import PERCENTILES
from memcurve_analysis.ranking import hit_tokens
from memcurve_analysis.reading.tasks import Passage, ReadingTask, dates_of, passage_of
from memcurve_analysis.samples import Packed, QuerySample, Sample
from memcurve_analysis.scoring import Rows, Scoring
from memcurve_analysis.tenfold import TENFOLD
from memcurve_suites.budget.evidence import SEPARATOR_TOKENS, Piece, frozen_rankings, pack, packings
from memcurve_suites.budget.samples import KEPT_NOTES, RULES, HandedHistory

PER_BUDGET = ("answer_in_context", *(f"context_tokens_p{percentile}" for percentile in PERCENTILES), "hits_mean")


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    budgets = manifest.plan["options"]["budget"]["budgets"]
    for stage in manifest.workload.stages:
        for query, ranking in frozen_rankings(samples, stage.stage):
            if [packed.budget for packed in query.packed] != budgets:
                holds = False
            elif manifest.plan.get("no_text"):
                holds = all(_is_possible(packed, query, cell) for packed in query.packed)
            else:
                holds = all(map(_agrees, query.packed, packings(query, ranking, budgets)))
            if not holds:
                yield f"what question {query.question_id} packed does not follow from its hits and the plan's budgets"
                return


def _agrees(stored: Packed, again: Packed) -> bool:
    """What earlier rules of matching found cannot be worked out again."""
    unchecked = {"answer_found", "matcher"} if stored.matcher < again.matcher else set()
    return stored.model_dump(exclude=unchecked) == again.model_dump(exclude=unchecked)


def _is_possible(packed: Packed, query: QuerySample, cell: CellRecord) -> bool:
    """All that can be told without the text. A history control's events are not among its hits."""
    if cell.control and not query.hits:
        return 0 <= packed.tokens <= packed.budget
    offered = sum(hit_tokens(hit) + SEPARATOR_TOKENS for hit in query.hits)
    return 0 <= packed.tokens <= min(packed.budget, offered) and packed.passages <= len(query.hits)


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


def figures(view: StageView) -> Iterator[Figure]:
    queries = view.questions()
    if queries is not None:
        yield from (*_of_ranking(view), *chance_figures(view))
    for place, budget in enumerate(view.subject.options["budget"]["budgets"]):
        if queries is None:
            found = [absent(metric, view.end.note, view.end.outcome) for metric in PER_BUDGET]
        else:
            found = [*_answer_in_context(queries, place), *_sizes(queries, place)]
        yield from (replace(figure, params={BUDGET_PARAM: budget}) for figure in found)


def _of_ranking(view: StageView) -> Iterator[Figure]:
    unranked = bool(view.of(HandedHistory))
    for figure in retrieval.figures(view):
        if figure.metric in PER_BUDGET:
            continue
        if not unranked or figure.metric == "error_rate":
            yield figure
        elif figure.slice == ALL:
            yield absent(figure.metric, RANKS_NOTHING)


def _answer_in_context(queries: Sequence[QuerySample], place: int) -> Iterator[Figure]:
    slices: dict[str, list[tuple[QuerySample, Hashable]]] = defaultdict(list, {ALL: []})
    for query, cluster in zip(queries, clusters_of(queries), strict=True):
        if query.packed[place].answer_found is not None:
            for name in retrieval.slices_of(query):
                slices[name].append((query, cluster))
    for name, members in slices.items():
        if not members:
            yield absent("answer_in_context", "no question has a known answer")
            continue
        scores = [float(bool(query.packed[place].answer_found)) for query, _ in members]
        remark = retrieval.counted_against(sum(query.outcome != "ok" for query, _ in members))
        figure = retrieval.mean_score("answer_in_context", scores, [cluster for _, cluster in members], remark)
        yield replace(figure, slice=name)


def _sizes(queries: Sequence[QuerySample], place: int) -> Iterator[Figure]:
    headline = [query for query in queries if query.headline]
    # A failed query has no context, which is not the same as an empty one.
    packed = [query.packed[place] for query in headline if query.outcome == "ok"]
    failed, reason = len(headline) - len(packed), why_no_replies(headline)
    note = f"{counted(failed, 'failed query is', 'failed queries are')} left out" if failed else ""
    yield from percentiles("context_tokens", [one.tokens for one in packed], reason, note)
    if packed:
        yield Figure("hits_mean", fmean(one.passages for one in packed), n=len(packed), note=note)
    else:
        yield replace(reason, metric="hits_mean")


def _at_the_floor(manifest: Manifest, rows: Rows, _: object) -> Iterator[Measurement]:
    return at_the_floor(manifest, rows, (), manifest.plan["options"]["budget"]["budgets"])


SCORING = Scoring(
    samples=[HandedHistory],
    metrics=(
        *catalogue.RETRIEVAL_METRICS,
        *catalogue.RANKING_METRICS,
        *(metric for metric in catalogue.CONTEXT_METRICS if metric.unit != "bytes"),
        *catalogue.MODEL_METRICS,
        *catalogue.ANSWER_METRICS,
        catalogue.FLOOR_BUDGET,
        catalogue.FLOOR_TOKENS,
        catalogue.TOKEN_SAVING,
        *catalogue.LEDGER_METRICS,
        catalogue.GROWTH_METRIC,
        TENFOLD,
    ),
    figures=(figures, retrieval.authors_figures, models.figures),
    # A control that hands over the whole history ranks nothing.
    control_figures=(figures, lambda view: () if view.of(HandedHistory) else retrieval.authors_figures(view)),
    row_params=(BUDGET_PARAM,),
    across=_at_the_floor,
    faults=cell_faults,
    tasks=reading_tasks,
    redaction=RULES,
    kept_notes=[KEPT_NOTES],
    kept_options=("budget",),
    compared_at=lambda options: [{BUDGET_PARAM: tokens} for tokens in options["budget"]["budgets"]],
    headlines=("answer_in_context",),
    free_options=("controls", "read"),
)
