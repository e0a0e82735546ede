"""Preparing and playing scenarios, on a fresh system for each background, and checking a reader's answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from memcurve_analysis.formatting import counted
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_analysis.reading.samples import UNREAD_NOTES
from memcurve_analysis.reading.tasks import Passage
from memcurve_contract.client import CallError
from memcurve_contract.wire import Event
from memcurve_suites.api import CellFailedError, Lab, Outline, PlanFault, Preparation, Prepared, SuitePlan
from memcurve_suites.common.chat import NoReplyError, PromptTooLongError
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.reading.reader import Reader
from memcurve_suites.common.scenarios.judging import first_tokens_of, judge_reply
from memcurve_suites.common.scenarios.performance import HANDLERS, Handler, Performance
from memcurve_suites.common.scenarios.play import Holdings, Play
from memcurve_suites.common.scenarios.samples import CheckSample, ReplySample, RetrievalSample
from memcurve_suites.common.scenarios.script import BACKGROUND, ScenarioScript, prepare_scenarios
from memcurve_suites.common.script import Script
from memcurve_suites.common.storing import confirm_finds, consolidate, record_sizes, require_stored, settle, store
from memcurve_workloads.scenarios.loading import load_scenarios
from memcurve_workloads.scenarios.model import MAIN, Scenario
from memcurve_workloads.scenarios.steps import Ask, Step
from memcurve_workloads.synthetic import GENERATOR_VERSION

NO_RECOVERY = "it did not start again"

_MOST_TIMEOUTS = 5
_FIRST_EVENT = Event(
    id="e0",
    text="My uncle stores the folding canoe behind the green garden shed.",
    time=datetime(2024, 1, 15, 9, tzinfo=UTC),
    session="s0",
    source="user",
)
_IMPORTED = "This run has imported scenarios, and so enters no ranking."

TOO_LONG = "the hits do not fit in the reader's window"
UNANSWERED: dict[str, str] = dict([("too_long", TOO_LONG), *UNREAD_NOTES.items()])
"""By a reply's outcome, why its checks could not be made."""


@dataclass(frozen=True, slots=True)
class Engine:
    """Plays every scenario of a script."""

    script: ScenarioScript
    k: int
    options: CommonOptions
    reader: Reader | None = None
    handlers: Mapping[type, Handler] = field(default_factory=dict)
    """For a suite's own kinds of step."""

    def run(self, lab: Lab[Any], stage: int) -> None:
        self._confirm_working(lab)
        holdings = Holdings(self.script, stage)
        plays = [
            Play(lab, self.script, number, stage, self.k, self.options, holdings)
            for number in range(1, len(self.script.scenarios) + 1)
        ]
        if stage:
            holdings.with_background = agents = list(dict.fromkeys(play.agents[MAIN] for play in plays))
            self._store_background(lab, stage, agents)
        # In a shared background, what one scenario stores is more history for those after it.
        plays.sort(key=lambda play: len(play.scenario.utterances))
        performances = [Performance(play, {**HANDLERS, **self.handlers}) for play in plays]
        probes = sum(isinstance(cue.step, Ask) for play in plays for cue in play.scenario.cues)
        with lab.cell.phase("query", stage, probes) as advance:
            for performance in performances:
                performance.go_on()
                if sum(one.timeouts for one in performances) >= _MOST_TIMEOUTS:
                    raise CellFailedError(f"{_MOST_TIMEOUTS} calls went unanswered", "timeout")
                advance(sum(isinstance(cue.step, Ask) for cue in performance.play.scenario.cues))
        record_sizes(lab.cell, stage, "after_query")
        while paused := [performance for performance in performances if performance.paused]:
            self._restart(lab, paused)
        for performance in sorted(performances, key=lambda one: one.play.number):
            performance.record(self.script.own_categories().get(performance.play.scenario.category))
            if self.reader:
                check_answers(performance.play, performance.checks, self.reader)
        lab.cell.finish_stage(stage)

    def _confirm_working(self, lab: Lab[Any]) -> None:
        """A broken set-up must not read as a score of 0. A leak between agents is left for the scenarios to find."""
        cell, limit_s = lab.cell, self.options.settle_timeout_s
        agent = self.script.id_mapping.scratch_agent(cell.agent_salt)
        confirm_finds(cell, agent, _FIRST_EVENT, limit_s)
        cell.client.clear(agent)
        settle(cell, [agent], limit_s)

    def _store_background(self, lab: Lab[Any], stage: int, agents: Sequence[str]) -> None:
        cell = lab.cell
        size = min(self.options.batch, cell.info.max_batch)
        with cell.phase("ingest", stage, stage * len(agents)) as advance:
            for agent in agents:
                lines = self.script.lines(BACKGROUND, stage)
                while batch := list(islice(lines, size)):
                    # A stage's `events` is the size of the background, however many agents have a copy.
                    if agent == agents[0]:
                        store(cell, stage, "batch", agent, batch)
                    else:
                        require_stored(cell.client.store_encoded(agent, batch), len(batch))
                    advance(len(batch))
            settle(cell, agents, self.options.settle_timeout_s)
            consolidate(cell, agents)
            settle(cell, agents, self.options.settle_timeout_s)

    def _restart(self, lab: Lab[Any], paused: Sequence[Performance]) -> None:
        try:
            with paused[0].play.timed("restart"):
                lab.kill()
                lab.restart()
                agents = dict.fromkeys(agent for one in paused for agent in one.play.agents.values())
                settle(lab.cell, agents, self.options.settle_timeout_s)
        except (CallError, CellFailedError) as failure:
            if failure.outcome == "stopped":
                raise
            # All other scenarios are over, and their results stand.
            for performance in paused:
                performance.abandon("error", f"{NO_RECOVERY}: {failure}")
        for performance in paused:
            performance.go_on()


def check_scenarios(plan: SuitePlan[Any]) -> Iterator[PlanFault]:
    own_events = "scenarios bring their own events and questions. Remove it, or name files with --scenario."
    yield from plan.refuse(own_events, "workload", "queries")
    for index, entry in enumerate(plan.systems):
        if entry.until and not (plan.stages and entry.until >= plan.stages[0]):
            yield ["systems", index, "until"], "no background is as small as this. Remove it, or give stages."


def outline_of_scenarios(own: object) -> Outline:
    return Outline(fresh_stages=True)


def load_and_prepare(folder: Path, steps: Mapping[str, type[Step]], preparation: Preparation[Any]) -> Prepared:
    """`folder` has the suite's built-in scenarios, and `steps` are its own kinds of step."""
    plan = preparation.plan
    scenarios, sizes = load_scenarios(folder, plan.scenarios, plan.seed, steps), plan.stages or []
    with preparation.task("preparing", max(sizes, default=0), "events") as advance:
        script = prepare_scenarios(scenarios, sizes, plan.seed, preparation.spool, advance)
    record = WorkloadRecord(
        name=_workload_name(plan, scenarios),
        kind="scenarios",
        agents=1,
        details={"scenarios": len(scenarios), "seed": plan.seed}
        | ({"generator_version": GENERATOR_VERSION} if sizes else {}),
        stages=[stage.record for stage in script.stages],
    )
    notes = [_IMPORTED] if record.name == "imported" else []
    notes += (warning for scenario in scenarios for warning in scenario.warnings)
    notes += (f"{one.name} looks for {term!r}, which the background has too." for one, term in script.overlaps())
    if sizes and (alone := sum(scenario.alone for scenario in scenarios)):
        notes.append(f"{counted(alone, 'scenario needs', 'scenarios each need')} a copy of the background.")
    return Prepared(script, record, notes)


def _workload_name(plan: SuitePlan[Any], scenarios: Sequence[Scenario]) -> str:
    """Only `built-in` is the whole of a suite, and so fit for a ranking."""
    if any(scenario.format != "memcurve" for scenario in scenarios):
        return "imported"
    if not plan.scenarios:
        return "built-in"
    return "selection" if all(scenario.built_in for scenario in scenarios) else "own"


def play_scenarios(lab: Lab[Any], script: Script, handlers: Mapping[type, Handler] | None = None) -> None:
    """`handlers` perform the suite's own kinds of step."""
    assert isinstance(script, ScenarioScript)
    engine = Engine(script, lab.plan.k, lab.plan.options, lab.reader(), handlers or {})
    for stage in script.stages:
        lab.start()
        engine.run(lab, stage.size)


def check_answers(play: Play, every: Mapping[int, CheckSample], reader: Reader) -> None:
    """The checks of a probe that was never answered keep the verdict that the engine gave them."""
    retrievals = {retrieval.step: retrieval for retrieval in play.retrievals}
    for step in dict.fromkeys(check.step for check in every.values() if check.on == "answer"):
        checks = [check for check in every.values() if (check.step, check.on) == (step, "answer")]
        ask = play.scenario.cues[step - 1].step
        if step in retrievals and isinstance(ask, Ask) and ask.for_reader:
            reply = _read(play, retrievals[step], reader, ask.within)
            play.cell.record(reply)
            if reply.outcome in UNANSWERED:
                for check in checks:
                    check.verdict, check.note = "error", UNANSWERED[reply.outcome]
            else:
                judge_reply(checks, reply, every)
        for check in checks:
            play.cell.record(check)


def _read(play: Play, retrieval: RetrievalSample, reader: Reader, within: int | None) -> ReplySample:
    cue, labels = play.scenario.cues[retrieval.step - 1], play.labels_at(retrieval.step)
    dates = {play.event_id(said): said.time.isoformat() for said in play.said if said.agent == cue.agent}
    passages = [
        Passage(hit.text, next((dates[one] for one in hit.event_ids if one in dates), None))
        for hit in first_tokens_of(retrieval.hits, within)
        if hit.text.strip()
    ]
    try:
        reading = reader.read(retrieval.question, cue.time.isoformat(), passages)
    except PromptTooLongError:
        return ReplySample(**labels, outcome="too_long")
    except NoReplyError as error:
        return ReplySample(**labels, outcome=error.cause)
    return ReplySample(
        **labels,
        outcome=reading.outcome,
        answer=reading.answer,
        scripted=reader.chat.name == "scripted",
        prompt_tokens=reading.spent.prompt_tokens,
        completion_tokens=reading.spent.completion_tokens,
    )
