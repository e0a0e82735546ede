"""Adding agents step by step, and measuring at each."""

import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import islice

import orjson

from memcurve_analysis.samples import QuerySample
from memcurve_suites.agents.options import AgentsOptions
from memcurve_suites.agents.samples import FinishedStep
from memcurve_suites.agents.script import AgentsScript, Step
from memcurve_suites.api import Cell, Lab, PlanEndsError
from memcurve_suites.common.asking import Asker
from memcurve_suites.common.losses import Losses
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.script import Script, Stage
from memcurve_suites.common.storing import WARM_BATCH, confirm_fresh, record_sizes, record_storage, rest, timed_ingest
from memcurve_workloads.model import Question


def run(lab: Lab[AgentsOptions], script: Script) -> None:
    """A fresh start of the system for each number of events an agent."""
    assert isinstance(script, AgentsScript)
    for stage, planned in script.steps.items():
        steps = [step for step in planned if lab.until is None or step.agents <= lab.until]
        cell = lab.start(events_an_agent=stage)
        Agents(cell, script, stage, lab.plan.k, lab.plan.options).run(steps, partial(lab.step, stage))
        if len(steps) == len(planned):
            cell.finish_stage(stage)
        elif stage == script.stages[-1].size:
            raise PlanEndsError
        else:
            lab.stop_stage(stage)


class Agents:
    """No call is made for an agent of an earlier step but to ask it, so the work is linear in the agents."""

    def __init__(self, cell: Cell, script: Script, stage: int, k: int, options: CommonOptions) -> None:
        self._cell, self._stage, self._k, self._options = cell, stage, k, options
        # Each stage starts afresh, so the others' events are in none of its histories.
        self._script = replace(script, stages=[one for one in script.stages if one.size == stage])
        self._last_step_ended, self._text_bytes = 0.0, 0
        self._asked = set[Hashable]()

    def run(self, steps: Sequence[Step], in_step: Callable[[int], AbstractContextManager[None]]) -> None:
        """The samples that are taken within `in_step(N)` are those of N agents."""
        cell = self._cell
        with in_step(0):
            # A leak is one of this suite's figures, so it does not end the cell.
            confirm_fresh(cell, self._script.id_mapping, self._options.settle_timeout_s, may_leak=True)
            time.sleep(cell.info.idle_s)
            record_sizes(cell, self._stage, "baseline")
        for done, step in enumerate(steps, 1):
            with in_step(step.agents):
                self._measure(step, [question for later in steps[done:] for question in later.added.questions])

    def _measure(self, step: Step, later: Sequence[Question]) -> None:
        cell, stage, added = self._cell, self._stage, step.added
        if cell.uses_embeddings():
            self._warm_embeddings(added)
        ingest = timed_ingest(cell, self._script, added, self._options, new_agents=True, text_before=self._text_bytes)
        self._text_bytes = ingest.text_bytes
        with cell.phase("idle", stage, steps=0):
            rest(cell, stage, self._options)
            cell.record_memory(stage, "idle")
        trace = partial(self._trace, step)
        asker = Asker(cell, self._script, stage, self._k, complete=trace, may_leak=True, asked=self._asked)
        # Before the sizes, since a system may visit every agent to add them up.
        idle_s = self._wake(asker, step)
        record_storage(cell, stage, "idle")
        # Only of agents that are asked anyway, so that the sleepers stay idle.
        awake = {question.history for question in (*added.warmups, *added.questions)}
        losses = Losses(cell, self._script, stage, asker.tracer, later, awake)
        with cell.serving(stage, len(added.questions)), cell.phase("query", stage, len(added.questions)) as advance:
            for question in added.questions:
                losses.notice(asker.ask(question, "measured"))
                advance(1)
            asker.time_transport()
        record_sizes(cell, stage, "after_query")
        cell.record(losses.check())
        self._last_step_ended = time.monotonic()
        cell.record(
            FinishedStep(
                stage=stage, distinct_histories=step.distinct_histories, idle_s=idle_s, idle_events=added.new_events
            )
        )

    def _warm_embeddings(self, added: Stage) -> None:
        """Across agents, since a short history would be a wastefully small batch."""
        batches = self._script.batches(added, 0, added.new_events, WARM_BATCH)
        texts = (orjson.loads(event)["text"] for _, events in batches for event in events)
        with self._cell.phase("warm", self._stage, added.new_events) as advance:
            while batch := list(islice(texts, WARM_BATCH)):
                self._cell.warm_embeddings(batch)
                advance(len(batch))

    def _wake(self, asker: Asker, step: Step) -> float | None:
        """Warms the system up on other agents, so that only the agent is cold. Gives how long it had been idle."""
        for number, warmup in enumerate(step.added.warmups):
            asker.ask(warmup, "warmup" if number else "first")
        idle_s = time.monotonic() - self._last_step_ended if step.wakings else None
        for question in step.wakings:
            asker.ask(question, "idle")
        return idle_s

    def _trace(self, step: Step, query: QuerySample) -> None:
        """Any part of another agent's makes a hit foreign."""
        for hit in query.hits:
            # An id that the lab found from the text proves no owner, since agents may have the same text.
            given = hit.event_ids if hit.traced in (None, "no") else []
            places = [*filter(None, map(self._script.id_mapping.locate, given)), *step.stated_in(hit.text)]
            if owners := {agent for agent, position in places if agent < step.agents and position < self._stage}:
                hit.owner = "own" if owners == {query.history} else "other"
