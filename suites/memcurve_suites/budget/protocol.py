"""Freezing a system's rankings, and what the controls hand over in their place. Nothing is timed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

import orjson

from memcurve_analysis.controls import Control
from memcurve_analysis.samples import QuerySample, Sample
from memcurve_analysis.tokens import count_tokens
from memcurve_suites.api import Lab, Preparation, Prepared, SuitePlan
from memcurve_suites.budget.evidence import SEPARATOR_TOKENS, packings, ranking_of
from memcurve_suites.budget.options import BudgetOptions
from memcurve_suites.budget.samples import HandedHistory, HistoryEvent
from memcurve_suites.common.asking import Asker, Dates
from memcurve_suites.common.controls import History, control_samples, first_hits
from memcurve_suites.common.losses import Losses
from memcurve_suites.common.script import Script, Stage
from memcurve_suites.common.storing import confirm_fresh, store_stage
from memcurve_workloads.model import Question, WorkloadError

_ASKED_ONCE = "Each question was asked once, and its results were cut to fit every budget."
_OF_THE_HISTORY = ("history-in-order", "history-hashed")


def prepare(preparation: Preparation[BudgetOptions]) -> Prepared:
    script, workload, notes = preparation.replay()
    if not any(stage.questions for stage in script.stages):
        source = preparation.plan.workload
        raise WorkloadError(f"{source}: the budget suite needs questions. Give some with --questions.")
    return Prepared(script, workload, [*notes, _ASKED_ONCE])


def freeze_rankings(lab: Lab[BudgetOptions], script: Script) -> None:
    cell, k, budgets, options = lab.start(), lab.plan.k, lab.plan.own.budgets, lab.plan.options
    confirm_fresh(cell, script.id_mapping, options.settle_timeout_s)

    def add_packings(query: QuerySample) -> None:
        query.packed = packings(query, query.hits, budgets)

    for stage in script.stages:
        store_stage(cell, script, stage, options)
        asker = Asker(cell, script, stage.size, k, structured=options.structured, complete=add_packings)
        dates = Dates(script, stage.size)
        losses = Losses(cell, script, stage.size, asker.tracer, script.questions_after(stage))
        with (
            cell.phase("query", stage.size, len(stage.questions)) as advance,
            asker.asking(stage.questions, "measured") as samples,
        ):
            for sample in samples:
                dates.notice(sample)
                losses.notice(sample)
                advance(1)
        cell.record(losses.check())
        cell.record(dates.sample())
        cell.finish_stage(stage.size)


def play_control(plan: SuitePlan[BudgetOptions], script: Script, stage: Stage, control: Control) -> Iterator[Sample]:
    return control_samples(control, script, stage, plan.k, partial(_hand_over, plan.own.budgets))


def _hand_over(
    budgets: Sequence[int], history: History, questions: Sequence[Question], queries: Sequence[QuerySample]
) -> Iterator[Sample]:
    """The history controls hand over all that fits, and not only k events."""
    handed = None
    if history.control in _OF_THE_HISTORY:
        events = history.take(_within(history, questions, max(budgets))).values()
        kept = [HistoryEvent(id=event["id"], text=event["text"]) for event in events]
        yield (handed := HandedHistory(stage=history.stage, history=history.number, hashed=history.hashed, events=kept))
    else:
        first_hits(history, questions, queries)
    for query in queries:
        query.hits_returned = len(query.hits)
        query.packed = packings(query, ranking_of(query, handed), budgets)


def _within(history: History, questions: Sequence[Question], budget: int) -> set[int]:
    """The events that any of these questions has room for, whole or cut."""
    # Every event takes a token and a separator, so no more than this many can be reached.
    most = budget // (1 + SEPARATOR_TOKENS) + 1
    lines = islice(history.script.lines(history.number, history.stage), None if history.hashed else most)
    tokens = [count_tokens(orjson.loads(line)["text"].strip()) for line in lines]
    return {at for question in questions for at in _until_full(history.ranking(question, most), tokens, budget)}


def _until_full(ranking: Iterable[int], tokens: Sequence[int], room: int) -> Iterator[int]:
    for position in ranking:
        if room <= 0:
            return
        yield position
        room -= tokens[position] and tokens[position] + SEPARATOR_TOKENS
