"""The steps made ready to replay: each agent's events in the spool, and who is asked what."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import astuple, dataclass, field
from hashlib import sha256
from itertools import count, islice
from pathlib import Path
from typing import cast

import orjson

from memcurve_analysis.manifest import StageRecord, WorkloadRecord
from memcurve_suites.agents.options import AgentsOptions
from memcurve_suites.api import SYNTHETIC, Preparation, Prepared
from memcurve_suites.common.encoding import encode_events
from memcurve_suites.common.id_mapping import IdMapping
from memcurve_suites.common.script import Script, Span, Stage, opening_words
from memcurve_workloads.agents.namesakes import Namesakes
from memcurve_workloads.agents.population import Population
from memcurve_workloads.agents.stretches import Stretches
from memcurve_workloads.model import Question, Workload
from memcurve_workloads.synthetic.chance import Scatter

_QUESTIONS_A_STEP = 200
_MOST_QUESTIONS_OF_A_FILE = 10_000
_SLEEPERS = 20

StatedIn = Callable[[str], Iterator[tuple[int, int]]]


@dataclass(frozen=True, slots=True)
class Step:
    """What is stored and asked on the way to one number of agents."""

    agents: int
    added: Stage
    """The new agents' events, and the warm-ups and questions over all so far."""
    wakings: Sequence[Question]
    """One for each agent that the step before stored and never asked."""
    distinct_histories: int
    stated_in: StatedIn


@dataclass(frozen=True, slots=True)
class AgentsScript(Script):
    """A stage is one number of events an agent, and holds all of its steps' events and questions."""

    steps: Mapping[int, Sequence[Step]] = field(default_factory=dict)
    """By stage."""


def prepare_steps(
    populations: Mapping[int, Population],
    counts: Sequence[int],
    *,
    queries: int,
    warmups: int,
    seed: int,
    spool: Path,
    advance: Callable[[int], None],
) -> AgentsScript:
    """`populations` has one for each number of events an agent. `advance` is told of each so many events."""
    id_mapping, stages, steps = IdMapping(seed), list[Stage](), dict[int, list[Step]]()
    with spool.open("wb") as file:
        for length, population in populations.items():
            spans, fingerprint = list[Span](), sha256()
            for agent in range(counts[-1]):
                spans.append(Span(agent, 0, length, file.tell()))
                # Encoding takes nothing of a workload but its events.
                for piece in encode_events(cast(Workload, population), id_mapping, agent, range(length), spool.parent):
                    file.write(piece)
                    fingerprint.update(piece)
                advance(length)
            asked = list(_asking(population, length, counts, queries, warmups, seed))
            questions = [question for one in asked for question in one.questions]
            record = StageRecord(
                stage=length,
                events=length * counts[-1],
                questions=len(questions),
                events_sha256=fingerprint.hexdigest(),
                questions_sha256=sha256(orjson.dumps([astuple(question) for question in questions])).hexdigest(),
            )
            unmeasured = [question for one in asked for question in (*one.warmups, *one.wakings)]
            stages.append(Stage(record, spans, unmeasured, questions))
            steps[length] = [
                Step(
                    agents=agents,
                    added=Stage(record, spans[before:agents], one.warmups, one.questions),
                    wakings=one.wakings,
                    distinct_histories=min(agents, population.distinct),
                    stated_in=population.stated_in,
                )
                for before, agents, one in zip([0, *counts], counts, asked, strict=False)
            ]
    return AgentsScript(spool, id_mapping, counts[-1], stages, steps=steps)


@dataclass(frozen=True, slots=True)
class _Asked:
    warmups: Sequence[Question]
    wakings: Sequence[Question]
    questions: Sequence[Question]


def _asking(
    population: Population, length: int, counts: Sequence[int], queries: int, warmups: int, seed: int
) -> Iterator[_Asked]:
    """Each step but the last keeps some of its new agents from all queries, for the next to wake."""
    waking = range(0)
    for before, agents in zip([0, *counts], counts, strict=False):
        asleep = range(before, before + min(_SLEEPERS, (agents - before) // 2) * (agents < counts[-1]))
        order = Scatter(f"agents/{seed}/{agents}", agents).run(0, agents)
        awake = [agent for agent in order if agent not in asleep]
        # From the far end of the order, so that where there are many agents the measured ones are not warmed.
        warmed = [agent for agent in reversed(awake) if agent not in waking]
        yield _Asked(
            warmups=[_opening(population, warmed[n % len(warmed)], n % length, length) for n in range(warmups)],
            wakings=[_first_question(population, agent, length) for agent in waking],
            questions=list(islice(_questions(population, awake, f"questions/{seed}/{agents}"), queries)),
        )
        waking = asleep


def _questions(population: Population, agents: Sequence[int], key: str) -> Iterator[Question]:
    """One to each agent before a second to any, and none twice."""
    left, asked = list(enumerate(agents)), set[str]()
    for lap in count():
        if not (left := [(place, agent) for place, agent in left if lap < population.question_count(agent)]):
            return
        for place, agent in left:
            question = population.question(agent, Scatter(key, population.question_count(agent)).at(place + lap))
            if question.id not in asked:
                asked.add(question.id)
                yield question


def _first_question(population: Population, agent: int, length: int) -> Question:
    if available := population.question_count(agent):
        return population.question(agent, Scatter("waking", available).at(agent))
    return _opening(population, agent, 0, length)


def _opening(population: Population, agent: int, position: int, length: int) -> Question:
    (event,), (latest,) = (population.events(agent, at, at + 1) for at in (position, length - 1))
    text = opening_words(event.text)
    return Question(id=f"opening-{agent}-{position}", history=agent, text=text, time=latest.time, gold=())


def prepare(preparation: Preparation[AgentsOptions]) -> Prepared:
    plan = preparation.plan
    counts, lengths = plan.own.agents, plan.own.events_per_agent
    populations: Mapping[int, Population]
    with ExitStack() as stack:
        if plan.workload == SYNTHETIC:
            made = {length: Namesakes(plan.seed, length, plan.options.portuguese_share) for length in lengths}
            populations, provenance, notes = made, made[lengths[0]].provenance, []
        else:
            file = stack.enter_context(preparation.workload(lengths[-1]))
            questions = file.questions(max(file.lengths or [0]), _MOST_QUESTIONS_OF_A_FILE)
            populations = {length: Stretches(file, length, questions) for length in lengths}
            provenance = file.provenance
            notes = list(_of_a_file(populations, counts[-1]))
        with preparation.task("preparing", counts[-1] * sum(lengths), "events") as advance:
            script = prepare_steps(
                populations,
                counts,
                queries=plan.queries or _QUESTIONS_A_STEP,
                warmups=plan.options.warmups,
                seed=plan.seed,
                spool=preparation.spool,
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
    return Prepared(script, record, [*notes, *_of_stages(script, plan.k)])


def _of_a_file(populations: Mapping[int, Population], agents: int) -> Iterator[str]:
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
