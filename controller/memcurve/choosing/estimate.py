"""A plan's time, disk and tokens, from its real workload and each system's rates."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import orjson

from memcurve.choosing.fitting import prepare_if_it_fits
from memcurve.choosing.rates import History, Rates, assumed_rates
from memcurve.home import Home
from memcurve.interrupts import interruptible
from memcurve.models.chat_setup import refuse_without_chat
from memcurve.models.reading import PHASES
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.formatting import series_label
from memcurve_analysis.tokens import count_tokens
from memcurve_models.chat.settings import DEFAULT_LOCAL_MODEL, SCRIPTED, Role
from memcurve_suites.common.reading.prompt import messages
from memcurve_suites.common.script import Script, Stage
from memcurve_workloads.model import Question

_START_S = 3
_EVENTS_TO_SIZE = 2000
_PASSAGE_LABEL_TOKENS = 13
_ANSWER_TOKENS = 20
_JUDGE_PROMPT_TOKENS = 120
_MOST_DECOYS = 90
_UNTHINKING = (SCRIPTED, DEFAULT_LOCAL_MODEL)


@dataclass(frozen=True, slots=True)
class Tokens:
    prompt: float = 0
    completion: float = 0
    replies: float = 0
    """Of the lab's own calls."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SystemEstimate:
    """Time and chat are over all repeats. Events, disk and embedding tokens are one cell's."""

    label: str
    basis: str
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
    spool_bytes: int
    seconds_per_token: dict[Role, float | None]
    thinking: dict[Role, float | None]
    """Tokens for each reply of the reader and the judge. None for a model that has not been seen at work."""
    notes: Sequence[str]

    def tokens(self, role: Role) -> Tokens:
        own = [system.chat[role] for system in self.systems]
        replies = sum(one.replies for one in own)
        completion = max(sum(one.completion for one in own), replies * (self.thinking.get(role) or 0))
        return Tokens(sum(one.prompt for one in own), completion, replies)


def estimate_plan(plan: Plan, candidates: Sequence[Candidate], home: Home, progress: Progress) -> Estimate:
    """Reads and checks the whole workload, as a run would."""
    refuse_without_chat(plan.models, candidates)
    with interruptible(), home.occupy(f"dry-{secrets.token_hex(4)}") as scratch, home.open_database() as database:
        script, _, notes = prepare_if_it_fits(plan, candidates, home, scratch, progress)
        history, (event_bytes, event_tokens) = History(database), _mean_event(script)
        systems = [
            _of_system(
                plan, one, script, history.rates(one, assumed_rates(one, event_bytes, event_tokens)), event_tokens
            )
            for one in candidates
        ]
        if not plan.outline.replays:
            notes = [
                *notes,
                f"The {plan.chosen_suite.name} suite's own trials are not counted, so these are lower bounds.",
            ]
        return Estimate(
            systems=systems,
            questions=sum(len(stage.questions) for stage in script.stages),
            spool_bytes=script.spool.stat().st_size if script.spool.is_file() else 0,
            seconds_per_token={role: history.seconds_per_token(one.name) for role, one in plan.models.chats.items()},
            thinking={
                role: 0 if one.name in _UNTHINKING else history.thinking_tokens(one.name, role, phase)
                for role, phase in PHASES.items()
                if (one := plan.models.chats.get(role))
            },
            notes=notes,
        )


def _mean_event(script: Script) -> tuple[float, float]:
    """Its bytes as sent, and the tokens of its text, from the start of each stretch of the spool."""
    spans = [span for stage in script.stages for span in stage.spans]
    if not spans or not script.spool.is_file():
        return 0, 0
    lines: list[bytes] = []
    with script.spool.open("rb") as spool:
        for span in spans[:: len(spans) // _EVENTS_TO_SIZE + 1]:
            spool.seek(span.offset)
            lines += islice(spool, min(span.count, _EVENTS_TO_SIZE // len(spans) + 1))
    tokens = sum(count_tokens(orjson.loads(line)["text"]) for line in lines)
    return sum(map(len, lines)) / max(len(lines), 1), tokens / max(len(lines), 1)


def _of_system(plan: Plan, candidate: Candidate, script: Script, rates: Rates, event_tokens: float) -> SystemEstimate:
    until, control, repeats = candidate.entry.until, candidate.entry.control, plan.repeats
    outline = plan.outline
    stages = [stage for stage in script.stages if until is None or stage.size <= until or outline.agents]
    stored = [0] if control else _stored_in_each_start(plan, script, until)
    events = sum(stored)
    queries = sum(len(stage.warmups) + len(stage.questions) for stage in stages)
    steps = sum(until is None or count <= until for count in outline.agents) if outline.agents else 1
    waits = len(stages) * steps * (plan.options.idle_s if outline.stage_s is None else outline.stage_s)
    seconds = len(stored) * _START_S + waits + events * rates.store_s + queries * rates.query_s
    prompts = [size for stage in stages for size in _prompt_sizes(plan, candidate, stage, event_tokens)]
    judged = len(prompts) + min(len(prompts), _MOST_DECOYS * len(stages) * len(_budgets(plan)))
    return SystemEstimate(
        label=series_label(candidate.entry.name, candidate.params),
        basis="played by the lab" if control else rates.basis,
        events=events,
        seconds=0 if control else repeats * seconds,
        disk_bytes=max(stored) * rates.disk_bytes,
        embedding_tokens=candidate.needs_embeddings * events * event_tokens,
        chat={
            "chat": Tokens(repeats * events * rates.prompt_tokens, repeats * events * rates.completion_tokens),
            "reader": Tokens(repeats * sum(prompts), repeats * len(prompts) * _ANSWER_TOKENS, repeats * len(prompts)),
            "judge": Tokens(repeats * judged * _JUDGE_PROMPT_TOKENS, repeats * judged * 2, repeats * judged),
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
    whole_history = candidate.entry.control and plan.outline.budgets
    passages = 0 if use in ("null", "no-memory") else stage.size if whole_history else min(plan.k, stage.size)
    return passages, passages * event_tokens
