"""A plan's time, disk and tokens, from its real workload and each system's rates, as measured here or assumed."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import orjson

from memcurve.choosing.least_disk import prepare_if_it_fits
from memcurve.home import Home
from memcurve.interrupts import interruptible
from memcurve.models.chat_setup import PHASES, refuse_without_chat
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.formatting import format_count
from memcurve_analysis.intervals import CLUSTERS_NEEDED, clusters_of
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_analysis.results import CONTROLS, Series
from memcurve_analysis.ties import planned_least_difference
from memcurve_analysis.tokens import count_tokens
from memcurve_models.chat.settings import DEFAULT_LOCAL_MODEL, ROOM_TO_THINK, SCRIPTED, Role
from memcurve_results.database import Database
from memcurve_suites.common.asking import unanswered
from memcurve_suites.common.reading.prompt import messages
from memcurve_suites.common.script import Script, Stage
from memcurve_workloads.model import Question

ASSUMED = "assumed"
_RUNS_TO_SEARCH = 50
_ASSUMED_INSTRUCTION_TOKENS, _ASSUMED_REPLY_TOKENS = 1000, 100
_ASSUMED_VECTOR_BYTES = 384 * 4
_TOKENS_AND_CALLS = ("chat_completion_tokens", "chat_calls")

_TOLD = 0.05
_START_S = 3
_EVENTS_TO_SIZE = 2000
_PASSAGE_LABEL_TOKENS = 13
_ANSWER_TOKENS = 20
_FULL_ANSWER_TOKENS = 200
_JUDGE_PROMPT_TOKENS = 120
_MOST_DECOYS = 90
_UNTHINKING = (SCRIPTED, DEFAULT_LOCAL_MODEL)


@dataclass(frozen=True, slots=True, kw_only=True)
class Rates:
    """Times leave out the chat model's, which depends on the plan."""

    basis: str
    store_s: float
    """For each event, as is all that follows but `query_s`."""
    disk_bytes: float
    query_s: float
    prompt_tokens: float = 0
    completion_tokens: float = 0


def assumed_rates(candidate: Candidate, event_bytes: float, event_tokens: float) -> Rates:
    embeds, chats = candidate.needs_embeddings, candidate.needs_chat
    return Rates(
        basis=ASSUMED,
        store_s=1 / 2000 + embeds * event_tokens / 3000,
        disk_bytes=2 * event_bytes + embeds * _ASSUMED_VECTOR_BYTES,
        query_s=0.02,
        prompt_tokens=chats * (_ASSUMED_INSTRUCTION_TOKENS + event_tokens),
        completion_tokens=chats * _ASSUMED_REPLY_TOKENS,
    )


class History:
    """The lab's latest runs."""

    def __init__(self, database: Database) -> None:
        self._runs = [database.run(run) for run in sorted(database.run_ids(), reverse=True)[:_RUNS_TO_SEARCH]]
        self._manifests = [run.manifest() for run in self._runs]

    def rates(self, candidate: Candidate, assumed: Rates) -> Rates:
        """From the last stage of the latest run that stored events in this system."""
        key = (candidate.entry.name, candidate.params)
        for manifest, rows in self._with_rows(lambda m: key in {(cell.system, cell.params) for cell in m.cells}):
            own = [row for row in rows if (row.system, row.params) == key]
            if speeds := [row for row in own if row.metric == "ingest_events_per_s" and row.value]:
                last = max(speeds, key=lambda row: row.events)
                step = (last.stage, last.agents, last.repeat)
                values = {(row.metric, row.slice): row for row in own if (row.stage, row.agents, row.repeat) == step}
                return _measured(values, replace(assumed, basis=f"run {manifest.run}, at {last.events:,} events"))
        return assumed

    def seconds_per_token(self, model: str) -> float | None:
        """Of prompt and reply together, in the latest run that called a model of this name and no other."""
        for manifest in self._manifests:
            if manifest.chat_spending and {record.name for record in manifest.chat_models.values()} == {model}:
                paid = manifest.chat_spending.paid
                # One call is the trial alone.
                if paid.calls > 1 and paid.prompt_tokens:
                    return paid.seconds / (paid.prompt_tokens + (paid.completion_tokens or 0))
        return None

    def thinking_tokens(self, model: str, role: str, phase: str) -> float | None:
        """Of one reply, in the latest run that had this model in that role. Zero if it did not think."""
        for manifest, rows in self._with_rows(lambda m: role in m.chat_models and m.chat_models[role].name == model):
            own = [row for row in rows if row.slice == f"phase={phase}"]
            tokens, calls = (sum(row.value or 0 for row in own if row.metric == name) for name in _TOKENS_AND_CALLS)
            if tokens and calls:
                return tokens / calls if ROOM_TO_THINK in manifest.chat_models[role].adapted else 0
        return None

    def _with_rows(self, wanted: Callable[[Manifest], bool]) -> Iterator[tuple[Manifest, list[Measurement]]]:
        for run, manifest in zip(self._runs, self._manifests, strict=True):
            if wanted(manifest):
                yield manifest, [row for row in run.measurements() if row.repeat and row.value is not None]


def _measured(rows: dict[tuple[str, str], Measurement], rates: Rates) -> Rates:
    def value(metric: str, part: str = ALL) -> float:
        return (rows[metric, part].value or 0) if (metric, part) in rows else 0

    store_s = 1 / value("ingest_events_per_s")
    if embedding := rows.get(("embedding_s", ALL)):
        store_s += value("embedding_s") / max(embedding.n, 1)
    if spent := rows.get(("chat_tokens_per_event", "phase=ingest")):
        events = max(spent.n, 1)
        store_s = max(store_s - value("chat_s", "phase=ingest") / events, 0)
        rates = replace(
            rates,
            prompt_tokens=value("chat_prompt_tokens", "phase=ingest") / events,
            completion_tokens=value("chat_completion_tokens", "phase=ingest") / events,
        )
    # The agents suite has no slope for each event.
    if (fit := rows.get(("disk_bytes_per_agent", ALL))) and fit.stage:
        rates = replace(rates, disk_bytes=max(fit.value or 0, 0) / fit.stage)
    return replace(
        rates,
        store_s=store_s,
        disk_bytes=max(value("disk_bytes_per_event"), 0) if ("disk_bytes_per_event", ALL) in rows else rates.disk_bytes,
        query_s=value("retrieve_ms_p50") / 1000 or rates.query_s,
    )


@dataclass(frozen=True, slots=True)
class Tokens:
    prompt: float = 0
    completion: float = 0
    replies: float = 0
    """Of the lab's own calls."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SystemEstimate:
    """Time and chat are over all repeats. Events, disk and embedding tokens are one cell's."""

    series: Series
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

    @property
    def seconds(self) -> float:
        return sum(one.seconds for one in self.systems)

    @property
    def disk_bytes(self) -> float:
        """At once: each cell frees its data."""
        return self.spool_bytes + max(one.disk_bytes for one in self.systems)

    def tokens(self, role: Role) -> Tokens:
        own = [system.chat[role] for system in self.systems]
        replies = sum(one.replies for one in own)
        completion = max(sum(one.completion for one in own), replies * (self.thinking.get(role) or 0))
        return Tokens(sum(one.prompt for one in own), completion, replies)


def estimate_plan(plan: Plan, candidates: Sequence[Candidate], home: Home, progress: Progress) -> Estimate:
    """Reads and checks the whole workload, as a run would."""
    refuse_without_chat(plan.models, candidates)
    with interruptible(), home.occupy(f"dry-{secrets.token_hex(4)}") as scratch, home.open_database() as database:
        script, workload, notes = prepare_if_it_fits(plan, candidates, home, scratch, progress)
        notes = [*([] if workload.planted else _least_differences(plan, candidates, script)), *notes]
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
            questions=sum(len(stage.questions) + stage.record.panel_only for stage in script.stages),
            spool_bytes=script.spool.stat().st_size if script.spool.is_file() else 0,
            seconds_per_token={role: history.seconds_per_token(one.name) for role, one in plan.models.chats.items()},
            thinking={
                role: 0 if one.name in _UNTHINKING else history.thinking_tokens(one.name, role, phase)
                for role, phase in PHASES.items()
                if (one := plan.models.chats.get(role))
            },
            notes=notes,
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
        sizes = (f"{'none' if least is None else f'{least:.3f}'} at {format_count(at)}" for at, least in found.items())
        yield f"Gap in recall that the run is likely to find among {systems} systems: {', '.join(sizes)}."
    if None in found.values():
        yield f"Telling any takes questions on {CLUSTERS_NEEDED} histories or, within one, entities."
    elif any(least and least > _TOLD for least in found.values()):
        yield f"Telling {_TOLD} takes more --queries, or a larger stage where it has no more questions."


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
    queries = sum(len(one.warmups) + len(one.questions) + one.record.panel_only + one.record.reworded for one in stages)
    steps = sum(until is None or count <= until for count in outline.agents) if outline.agents else 1
    rest_s = candidate.least_rest_s if plan.options.idle_s is None else plan.options.idle_s
    waits = len(stages) * steps * (rest_s if outline.stage_s is None else outline.stage_s)
    seconds = len(stored) * _START_S + waits + events * rates.store_s + queries * rates.query_s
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
        events=events,
        seconds=0 if control else repeats * seconds,
        disk_bytes=max(stored) * rates.disk_bytes,
        embedding_tokens=candidate.needs_embeddings * events * event_tokens,
        chat={
            "chat": Tokens(repeats * events * rates.prompt_tokens, repeats * events * rates.completion_tokens),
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
