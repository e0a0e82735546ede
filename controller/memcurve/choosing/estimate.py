"""A plan's time, disk and tokens, from its real workload and each system's rates, as far as they are known."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import orjson

from memcurve.choosing.least_disk import prepare_if_it_fits
from memcurve.choosing.rates import History, MeanEvent, ModelSpeed, Rates, study_note
from memcurve.home import Home
from memcurve.interrupts import interruptible
from memcurve.launchers.capacity import cells_at_once
from memcurve.models.chat_setup import PHASES, refuse_without_chat
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.formatting import format_count
from memcurve_analysis.intervals import CLUSTERS_NEEDED, clusters_of
from memcurve_analysis.results import CONTROLS, Series
from memcurve_analysis.ties import planned_least_difference
from memcurve_analysis.tokens import count_tokens
from memcurve_models.chat.settings import DEFAULT_LOCAL_MODEL, SCRIPTED, Role
from memcurve_suites.common.asking import unanswered
from memcurve_suites.common.options import AGENTS_AT_ONCE, ReadingOptions
from memcurve_suites.common.reading.prompt import messages
from memcurve_suites.common.script import Script, Stage
from memcurve_workloads.model import Question

_TOLD = 0.05
_START_S = 3
_EVENTS_TO_SIZE = 2000
_PASSAGE_LABEL_TOKENS = 13
_ANSWER_TOKENS = 20
_FULL_ANSWER_TOKENS = 200
_JUDGE_PROMPT_TOKENS = 120
_MOST_DECOYS = 90
_UNTHINKING = (SCRIPTED, DEFAULT_LOCAL_MODEL)


@dataclass(frozen=True, slots=True)
class Tokens:
    prompt: float = 0
    completion: float = 0
    replies: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class SystemEstimate:
    """Time and chat are over all repeats. Events, disk and embedding tokens are one cell's."""

    series: Series
    basis: str
    chat_basis: str
    """Of its own calls to a chat model. Empty if it makes none."""
    events: int
    seconds: float
    """Without any chat model's."""
    disk_bytes: float
    embedding_tokens: float
    chat: dict[Role, Tokens]


@dataclass(frozen=True, slots=True, kw_only=True)
class Estimate:
    systems: Sequence[SystemEstimate]
    questions: int
    agents_at_once: int
    """How many an untimed run could store side by side."""
    cells_at_once: int
    spool_bytes: int
    model_speeds: dict[Role, ModelSpeed | None]
    parallel: int
    """The most of the lab's own calls at once."""
    thinking: dict[Role, float | None]
    """Tokens for each reply of the reader and the judge. None for a model that has not been seen at work."""
    notes: Sequence[str]

    @property
    def seconds(self) -> float:
        return sum(one.seconds for one in self.systems)

    @property
    def disk_bytes(self) -> float:
        """At once: each cell frees its data."""
        return self.spool_bytes + sum(sorted(one.disk_bytes for one in self.systems)[-self.cells_at_once :])

    def tokens(self, role: Role) -> Tokens:
        own = [system.chat[role] for system in self.systems]
        replies = sum(one.replies for one in own)
        completion = max(sum(one.completion for one in own), replies * (self.thinking.get(role) or 0))
        return Tokens(sum(one.prompt for one in own), completion, replies)

    def model_seconds(self, role: Role, agents_at_once: int = 1) -> float | None:
        """None for a model of unknown speed. A system makes one call at a time for each agent that is being served."""
        if not (speed := self.model_speeds.get(role)):
            return None
        tokens = self.tokens(role)
        at_once = agents_at_once if role == "chat" else self.parallel
        seconds = speed.call_s * tokens.replies + speed.token_s * (tokens.prompt + tokens.completion)
        return seconds / min(at_once, speed.at_once)

    def total_seconds(self, agents_at_once: int = 1) -> float:
        """Of the whole run, with each chat model whose speed is known, and without installs."""
        return self.seconds + sum(self.model_seconds(role, agents_at_once) or 0 for role in self.model_speeds)


def estimate_plan(plan: Plan, candidates: Sequence[Candidate], home: Home, progress: Progress) -> Estimate:
    """Reads and checks the whole workload, as a run would."""
    refuse_without_chat(plan.models, candidates)
    with interruptible(), home.occupy(f"dry-{secrets.token_hex(4)}") as scratch, home.open_database() as database:
        script, workload, notes = prepare_if_it_fits(plan, candidates, home, scratch, progress)
        notes = [*([] if workload.planted else _least_differences(plan, candidates, script)), *notes]
        history, event = History(database), _mean_event(script, plan.options.single_writes)
        systems = [_of_system(plan, one, script, history.rates(one, event), event.tokens) for one in candidates]
        if not plan.outline.replays:
            notes = [
                *notes,
                f"The {plan.chosen_suite.name} suite's own trials are not counted, so these are lower bounds.",
            ]
        return Estimate(
            systems=systems,
            questions=sum(len(stage.questions) + stage.record.panel_only for stage in script.stages),
            agents_at_once=min(script.agents, plan.options.agents_at_once or AGENTS_AT_ONCE),
            cells_at_once=cells_at_once(plan, script, scratch),
            spool_bytes=script.spool.stat().st_size if script.spool.is_file() else 0,
            model_speeds={role: history.model_speed(one, role) for role, one in plan.models.chats.items()},
            parallel=(plan.options.reading or ReadingOptions()).parallel,
            thinking={
                role: 0 if one.name in _UNTHINKING else history.thinking_tokens(one.name, role, phase)
                for role, phase in PHASES.items()
                if (one := plan.models.chats.get(role))
            },
            notes=[*notes, *study_note(one.basis for one in systems)],
        )


def _least_differences(plan: Plan, candidates: Sequence[Candidate], script: Script) -> Iterator[str]:
    scoring = plan.chosen_suite.scoring
    if not scoring.has_metric("recall@k") or scoring.machine_bound or plan.outline.agents:
        return
    systems = max(sum(not (one.entry.control or one.entry.use in CONTROLS) for one in candidates), 2)
    found: dict[int, float | None] = {}
    for stage in script.stages:
        asked = [unanswered(question, "measured", script, stage.size, plan.k) for question in stage.questions]
        clusters = [of for of, query in zip(clusters_of(asked), asked, strict=True) if query.gold and query.headline]
        found |= {stage.size: planned_least_difference(clusters, systems)} if clusters else {}
    if found:
        gaps = {at: "too few questions" if least is None else f"{least:.3f}" for at, least in found.items()}
        sizes = (f"{gap} at {format_count(at)}" for at, gap in gaps.items())
        yield f"Gap in recall that the run is likely to find among {systems} systems: {', '.join(sizes)}."
    if None in found.values():
        yield f"Telling any takes questions on {CLUSTERS_NEEDED} histories or, within one, entities."
    elif any(least and least > _TOLD for least in found.values()):
        yield f"Telling {_TOLD} takes more --queries, or a larger stage where it has no more questions."


def _mean_event(script: Script, single_writes: int) -> MeanEvent:
    """From the start of each stretch of the spool."""
    spans = [span for stage in script.stages for span in stage.spans if span.count]
    if not spans or not script.spool.is_file():
        return MeanEvent()
    lines: list[bytes] = []
    tokens = pairs = changes = 0
    with script.spool.open("rb") as spool:
        for span in spans[:: len(spans) // _EVENTS_TO_SIZE + 1]:
            spool.seek(span.offset)
            lines += (own := list(islice(spool, min(span.count, _EVENTS_TO_SIZE // len(spans) + 2))))
            events = list(map(orjson.loads, own))
            tokens += sum(count_tokens(event["text"]) for event in events)
            pairs += len(events) - 1
            changes += sum(one["session"] != other["session"] for one, other in pairwise(events))
    total = sum(span.count for span in spans)
    singly = sum(min(single_writes, stage.new_events) for stage in script.stages) / total
    opening = (len(spans) + (total - len(spans)) * changes / max(pairs, 1)) / total
    return MeanEvent(sum(map(len, lines)) / len(lines), tokens / len(lines), singly + (1 - singly) * opening)


def _of_system(plan: Plan, candidate: Candidate, script: Script, rates: Rates, event_tokens: float) -> SystemEstimate:
    until, control, repeats = candidate.entry.until, candidate.entry.control, plan.repeats
    outline = plan.outline
    stages = [stage for stage in script.stages if until is None or stage.size <= until or outline.agents]
    stored = [0] if control else _stored_in_each_start(plan, script, until)
    events = sum(stored)
    queries = {
        one.size: len(one.warmups) + len(one.questions) + one.record.panel_only + one.record.reworded for one in stages
    }
    asking_s = sum(count * rates.query_s_at(size) for size, count in queries.items())
    calls = {
        name: repeats * (events * each + sum(queries.values()) * getattr(rates.asking, name))
        for name, each in rates.storing
    }
    steps = sum(until is None or count <= until for count in outline.agents) if outline.agents else 1
    rest_s = candidate.least_rest_s if plan.options.idle_s is None else plan.options.idle_s
    waits = len(stages) * steps * (rest_s if outline.stage_s is None else outline.stage_s)
    seconds = len(stored) * _START_S + waits + events * rates.store_s + asking_s
    prompts = [size for stage in stages for size in _prompt_sizes(plan, candidate, stage, event_tokens)]
    asked = [question for stage in stages for question in stage.questions] * len(_budgets(plan))
    answered = sum(_FULL_ANSWER_TOKENS if question.rubric else _ANSWER_TOKENS for question in asked)
    # Each point of a rubric takes a call, with the whole answer in it.
    points = sum(len(question.rubric) for question in asked)
    judged = points + sum(not question.rubric for question in asked)
    judged += min(len(prompts), _MOST_DECOYS * len(stages) * len(_budgets(plan)))
    return SystemEstimate(
        series=Series(candidate.entry.name, candidate.params),
        basis="played by the lab" if control else rates.basis,
        chat_basis=rates.chat_basis,
        events=events,
        seconds=0 if control else repeats * seconds,
        disk_bytes=max(stored) * rates.disk_bytes,
        embedding_tokens=candidate.needs_embeddings * events * event_tokens,
        chat={
            "chat": Tokens(calls["prompt_tokens"], calls["completion_tokens"], calls["calls"]),
            "reader": Tokens(repeats * sum(prompts), repeats * answered, repeats * len(prompts)),
            "judge": Tokens(
                repeats * (judged * _JUDGE_PROMPT_TOKENS + points * _FULL_ANSWER_TOKENS),
                repeats * judged * 2,
                repeats * judged,
            ),
        },
    )


def _stored_in_each_start(plan: Plan, script: Script, until: int | None) -> list[int]:
    if counts := plan.outline.agents:
        agents = max((count for count in counts if until is None or count <= until), default=0)
        return [agents * stage.size for stage in script.stages]
    totals = [stage.record.events for stage in script.stages if until is None or stage.size <= until] or [0]
    return totals if plan.outline.fresh_stages else totals[-1:]


def _budgets(plan: Plan) -> Sequence[float]:
    return plan.outline.budgets or [float("inf")]


def _prompt_sizes(plan: Plan, candidate: Candidate, stage: Stage, event_tokens: float) -> Iterator[float]:
    """Of each prompt that the reader would get."""
    frame = sum(count_tokens(message["content"]) + 4 for message in messages("cited", "", None, []))
    for question in stage.questions:
        passages, tokens = _evidence(plan, candidate, stage, question, event_tokens)
        for budget in _budgets(plan):
            share = min(1, budget / tokens) if tokens else 0
            yield frame + count_tokens(question.text) + share * (tokens + passages * _PASSAGE_LABEL_TOKENS)


def _evidence(
    plan: Plan, candidate: Candidate, stage: Stage, question: Question, event_tokens: float
) -> tuple[int, float]:
    """How many passages there are before packing, and their tokens."""
    use = candidate.entry.use or ""
    if use == "gold-evidence":
        return len(question.gold), sum(count_tokens(fact.text) for fact in question.gold)
    whole_history = use == "full-context" or (candidate.entry.control and plan.outline.budgets)
    passages = 0 if use in ("null", "no-memory") else stage.size if whole_history else min(plan.k, stage.size)
    return passages, passages * event_tokens
