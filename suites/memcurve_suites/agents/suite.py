"""The agents suite: a fresh start of the system for each number of events an agent."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from memcurve.cells.recorder import Recorder
from memcurve.cells.session import Session
from memcurve.plans.plan import SYNTHETIC, Plan
from memcurve.progress import Progress
from memcurve.running.inputs import opened_workload
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_suites.agents.figures import SCORING
from memcurve_suites.agents.protocol import Agents
from memcurve_suites.agents.script import AgentsScript, prepare_steps
from memcurve_suites.agents.views import VIEWS
from memcurve_suites.api import PlanEndsError
from memcurve_suites.base import Suite
from memcurve_suites.common.script import Script
from memcurve_workloads.agents.namesakes import Namesakes
from memcurve_workloads.agents.population import Population
from memcurve_workloads.agents.stretches import Stretches

_QUESTIONS_A_STEP = 200
_MOST_QUESTIONS_OF_A_FILE = 10_000


def _prepare(plan: Plan, scratch: Path, progress: Progress) -> tuple[Script, WorkloadRecord, list[str]]:
    counts, lengths = plan.options.agents, plan.options.events_per_agent
    assert counts and lengths
    populations: Mapping[int, Population]
    with ExitStack() as stack:
        if plan.workload == SYNTHETIC:
            made = {length: Namesakes(plan.seed, length, plan.options.portuguese_share) for length in lengths}
            populations, provenance, notes = made, made[lengths[0]].provenance, []
        else:
            file = stack.enter_context(opened_workload(plan.model_copy(update={"stages": lengths}), scratch, progress))
            questions = file.questions(max(file.lengths or [0]), _MOST_QUESTIONS_OF_A_FILE)
            populations = {length: Stretches(file, length, questions) for length in lengths}
            provenance = file.provenance
            notes = list(_of_a_file(provenance.details, populations, counts[-1]))
        with progress.task("preparing", counts[-1] * sum(lengths), "events") as advance:
            script = prepare_steps(
                populations,
                counts,
                queries=plan.queries or _QUESTIONS_A_STEP,
                warmups=plan.options.warmups,
                seed=plan.seed,
                spool=scratch / "events.jsonl",
                advance=advance,
            )
    distinct = {f"distinct_histories_at_{n}": min(one.distinct, counts[-1]) for n, one in populations.items()}
    record = WorkloadRecord(
        name=provenance.name,
        kind=provenance.kind,
        agents=script.agents,
        details={**provenance.details, **distinct},
        repairs=dict(provenance.repairs),
        stages=[stage.record for stage in script.stages],
    )
    return script, record, [*notes, *_of_stages(script, plan.k)]


def _of_a_file(details: Mapping[str, object], populations: Mapping[int, Population], agents: int) -> Iterator[str]:
    if "planted_seed" in details:
        yield "The file has no questions, so quality is measured on planted facts, and not on what its own text says."
    if "filler_seed" in details:
        yield "Histories are extended with generated filler, which is no real chat."
    for length, population in populations.items():
        if population.distinct < agents:
            yield (
                f"Histories are reused: the file gives {population.distinct:,} of {length:,} events, for {agents:,} "
                "agents. A system that stores equal text once will look cheaper than it is."
            )


def _of_stages(script: Script, k: int) -> Iterator[str]:
    for stage in script.stages:
        if not stage.questions:
            yield f"No question has all its evidence within {stage.size:,} events, so only cost is measured there."
        elif stage.size <= k:
            yield (
                f"Histories of {stage.size:,} fit into {k:,} hits, so returning them whole earns full recall there. "
                "Recall at 1 tells of ranking."
            )


def _measure(session: Session, script: Script) -> None:
    assert isinstance(script, AgentsScript)
    plan, recorder, until = session.plan, session.recorder, session.request.candidate.entry.until
    for stage, planned in script.steps.items():
        steps = [step for step in planned if until is None or step.agents <= until]
        recorder.begin_population(stage)
        with session.launch() as launched, session.attach(launched) as cell:
            Agents(cell, script, stage, plan.k, plan.options).run(steps, partial(_in_step, recorder, stage))
            if len(steps) == len(planned):
                cell.finish_stage(stage)
        if len(steps) < len(planned):
            if stage == script.stages[-1].size:
                raise PlanEndsError
            recorder.finish_stage(stage, "stopped", recorder.stopped_because(PlanEndsError()))
        if session.request.folder.exists():
            shutil.rmtree(session.request.folder)


@contextmanager
def _in_step(recorder: Recorder, stage: int, agents: int) -> Iterator[None]:
    recorder.begin_step(stage, agents)
    yield
    # The ledger closes with each step, as it does with each stage.
    recorder.before_stage_ends(stage, whole=True)


SUITE = replace(Suite(_prepare, _measure), name="agents", scoring=SCORING, views=VIEWS)
