"""The protocol, on one system. Nothing is timed."""

from collections.abc import Sequence

from memcurve_analysis.samples import QuerySample
from memcurve_suites.api import Cell
from memcurve_suites.budget.evidence import packings
from memcurve_suites.common.asking import Asker
from memcurve_suites.common.dates import Dates
from memcurve_suites.common.inspecting import confirm_fresh
from memcurve_suites.common.losses import Losses
from memcurve_suites.common.script import Script, Stage
from memcurve_suites.common.writing import consolidate, settle, store, warm_embeddings
from memcurve_suites.scaling.protocol import ScalingOptions


def freeze_rankings(cell: Cell, script: Script, k: int, budgets: Sequence[int], options: ScalingOptions) -> None:
    agents = [script.disguise.agent(history, cell.agent_salt) for history in range(script.agents)]
    confirm_fresh(cell, agents[0], script.disguise.scratch_agent(cell.agent_salt), options.settle_timeout_s)

    def add_packings(query: QuerySample) -> None:
        query.packed = packings(query, query.hits, budgets)

    for stage in script.stages:
        if cell.uses_embeddings():
            warm_embeddings(cell, script, stage)
        _ingest(cell, script, stage, agents, options)
        asker = Asker(cell, script, stage.size, k, structured=options.structured, complete=add_packings)
        dates = Dates(script, stage.size)
        losses = Losses(cell, script, stage.size, asker.tracer, script.questions_after(stage))
        with cell.phase("query", stage.size, len(stage.questions)) as advance:
            for question in stage.questions:
                dates.notice(sample := asker.ask(question, "measured"))
                losses.notice(sample)
                advance(1)
        cell.record(losses.check())
        cell.record(dates.sample())
        cell.finish_stage(stage.size)


def _ingest(cell: Cell, script: Script, stage: Stage, agents: Sequence[str], options: ScalingOptions) -> None:
    grown = [agents[span.history] for span in stage.spans]
    with cell.phase("ingest", stage.size, stage.new_events) as advance:
        for history, events in script.batches(stage, 0, stage.new_events, min(options.batch, cell.info.max_batch)):
            store(cell, stage.size, "batch", agents[history], events)
            advance(len(events))
        settle(cell, grown, options.settle_timeout_s)
        consolidate(cell, grown)
        settle(cell, grown, options.settle_timeout_s)
