"""The agents suite's figures. Each step is scored as a stage of the scaling suite would be."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean, median

from memcurve_analysis.catalogue import (
    BESIDE_RECALL,
    CONTEXT_METRICS,
    COST_METRICS,
    MODEL_METRICS,
    RETRIEVAL_METRICS,
)
from memcurve_analysis.facts import LOWER_BOUND, REUSED, Facts, flagged
from memcurve_analysis.figures import (
    Figure,
    StageView,
    Subject,
    absent,
    activity,
    context,
    gpu,
    models,
    ram,
    retrieval,
    storage,
    stores,
    timing,
    why_no_replies,
)
from memcurve_analysis.formatting import counted
from memcurve_analysis.noise import noise_remarks
from memcurve_analysis.samples import ChatSample, LoadSample, MemorySample, QuerySample, Sample, StageSample
from memcurve_analysis.scoring import Scoring, Steps
from memcurve_suites.agents.consistency import cell_faults
from memcurve_suites.agents.metrics import AGENTS_METRICS, FITTED
from memcurve_suites.agents.redaction import KEPT_NOTES
from memcurve_suites.agents.rows import across_agents_repeats, fit_rows
from memcurve_suites.agents.samples import FinishedStep

_SHARED = (storage, stores, ram, gpu, activity, timing, retrieval, context, models)
_LEAKS = ("leaked_hits", "leak_share")
_NO_SLEEPERS = "no agent of the step before was kept idle: that takes a step that adds two or more"


def step_views(subject: Subject, stage: int, samples: Iterable[Sample]) -> Iterator[StageView]:
    """One for each step of the plan. Of a step that was cut short, only the spending on chat is kept."""
    steps: dict[int | None, list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.stage == stage:
            steps[None if isinstance(sample, StageSample) else sample.population].append(sample)
    (end,) = (sample for sample in steps.pop(None) if isinstance(sample, StageSample))
    if not steps and stage != subject.options["events_per_agent"][0]:
        end = end.model_copy(update={"events": 0, "note": f"not begun, as the cell {end.note}"})
    outcome = end.outcome
    for agents in subject.options["agents"]:
        if any(isinstance(sample, FinishedStep) for sample in steps[agents]):
            yield finished_view(subject, stage, agents, [*steps[0], *steps[agents]])
        else:
            cut = end.model_copy(update={"agents": agents, "outcome": "stopped" if outcome == "ok" else outcome})
            own = _with_chat_of_the_start(subject, agents, steps[agents], steps[0])
            yield StageView(subject, stage, [*(sample for sample in own if isinstance(sample, ChatSample)), cut])
            outcome = "stopped"


def finished_view(subject: Subject, stage: int, agents: int, samples: Iterable[Sample]) -> StageView:
    """It rests on its own samples and the empty system's alone, so it is the same before and after its stage ends."""
    steps: dict[int | None, list[Sample]] = {0: [], agents: []}
    for sample in samples:
        if sample.stage == stage and sample.population in steps and not isinstance(sample, StageSample):
            steps[sample.population].append(sample)
    baseline = [sample.model_copy(update={"stage": 0}) for sample in steps[0]]
    own = _with_chat_of_the_start(subject, agents, steps[agents], steps[0])
    return StageView(subject, stage, [*baseline, *own, StageSample(stage=stage, agents=agents, events=agents * stage)])


def _with_chat_of_the_start(subject: Subject, agents: int, own: list[Sample], start: list[Sample]) -> list[Sample]:
    is_first = agents == subject.options["agents"][0]
    return [*own, *(sample for sample in start if is_first and isinstance(sample, ChatSample))]


def figures(view: StageView) -> Iterator[Figure]:
    for step in view.of(FinishedStep):
        distinct, agents = step.distinct_histories, view.end.agents
        reused = f"{REUSED}: {distinct:,} among {agents:,} agents" if distinct < agents else ""
        for figure in _of_step(view, step):
            yield figure if figure.value is None else figure.noted(reused, facts=flagged(reused and REUSED))


def _of_step(view: StageView, step: FinishedStep) -> Iterator[Figure]:
    for family in _SHARED:
        yield from (figure for figure in family.figures(view) if not figure.metric.endswith("_per_event"))
    at_rest = [reading for reading in view.of(MemorySample) if reading.moment == "idle"]
    yield ram.highest("vram_idle_bytes", "vram_bytes", at_rest, {})
    yield from _idle_queries(view, step)
    yield from _leaks(view.of(QuerySample), view.end.agents)
    yield _short_replies(view.questions() or [], min(view.subject.k, view.stage))


def _idle_queries(view: StageView, step: FinishedStep) -> Iterator[Figure]:
    queries = [query for query in view.of(QuerySample) if query.purpose == "idle"]
    if step.idle_s is None or not queries:
        yield from (absent(metric, _NO_SLEEPERS) for metric in ("idle_query_ms_p50", "idle_for_s"))
        return
    meanwhile = f"idle while other agents stored {step.idle_events:,} events"
    yield Figure("idle_for_s", step.idle_s, n=len(queries), note=meanwhile)
    outcomes = Counter(query.outcome for query in queries)
    if not outcomes["ok"]:
        yield replace(why_no_replies(queries), metric="idle_query_ms_p50")
        return
    times = [query.ms for query in queries if query.outcome != "error"]
    noise = [one for load in view.of(LoadSample) if load.phase == "query" for one in noise_remarks(load)]
    figure, remarks = Figure("idle_query_ms_p50", median(times), n=len(times), note=meanwhile).disturbed(noise), []
    if timeouts := outcomes["timeout"]:
        remarks.append(f"{counted(timeouts, 'timeout counts', 'timeouts count')} {LOWER_BOUND}")
    if errors := outcomes["error"]:
        remarks.append(f"{counted(errors, 'failed call is', 'failed calls are')} left out")
    yield figure.noted(*remarks, facts=Facts(lower_bound=bool(timeouts)))


def _leaks(queries: Sequence[QuerySample], agents: int) -> Iterator[Figure]:
    """Over all of a step's queries, since a leak is no less one in a warm-up."""
    owners = Counter(hit.owner for query in queries for hit in query.hits)
    traced = owners["own"] + owners["other"]
    if agents == 1:
        reason = absent("", "there is no other agent")
    elif not any(query.outcome == "ok" for query in queries):
        reason = why_no_replies(queries)
    elif not traced:
        reason = absent("", "neither ids nor text tell whose its hits are" if owners else "it returned no hit")
    else:
        untraced = counted(owners[None], "hit", "hits")
        note = f"left out: {untraced} of which neither ids nor text tell the owner" if owners[None] else ""
        yield Figure("leaked_hits", owners["other"], n=traced, note=note)
        yield Figure("leak_share", owners["other"] / traced, n=traced, note=note)
        return
    yield from (replace(reason, metric=metric) for metric in _LEAKS)


def _short_replies(queries: Sequence[QuerySample], full: int) -> Figure:
    answered = [query for query in queries if query.outcome == "ok"]
    if not answered:
        return replace(why_no_replies(queries), metric="short_reply_share")
    return Figure("short_reply_share", fmean(len(query.hits) < full for query in answered), n=len(answered))


SCORING = Scoring(
    samples=[FinishedStep],
    metrics=(
        *(metric for metric in COST_METRICS if metric.unit != "bytes/event"),
        *RETRIEVAL_METRICS,
        *CONTEXT_METRICS,
        *MODEL_METRICS,
        *BESIDE_RECALL,
        *(replace(metric, fitted=metric.name in FITTED) for metric in AGENTS_METRICS),
    ),
    figures=[figures],
    steps=Steps(step_views, finished_view, fit_rows),
    pool=lambda manifest, rows: across_agents_repeats(rows, manifest.plan["repeats"], manifest.plan["k"]),
    faults=cell_faults,
    kept_notes=[KEPT_NOTES],
    axis="agents",
)
