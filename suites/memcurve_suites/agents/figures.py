"""The agents suite's metrics, figures and checks. Each step is scored as a stage would be, and lines are fitted."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

from memcurve_analysis import catalogue
from memcurve_analysis.across import across_repeats
from memcurve_analysis.figures import (
    Figure,
    StageView,
    Subject,
    absent,
    models,
    ram,
    retrieval,
    storage,
    timing,
    why_no_replies,
)
from memcurve_analysis.figures.retrieval import context_figures
from memcurve_analysis.formatting import counted, format_bytes, join_remarks
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import ALL, LOWER_BOUND, REUSED, Facts, Measurement, flagged
from memcurve_analysis.metric import UNBOUNDED, Metric
from memcurve_analysis.noise import NOISY, noise_remarks
from memcurve_analysis.samples import (
    ChatSample,
    LoadSample,
    MemorySample,
    QuerySample,
    Sample,
    StageSample,
    WriteSample,
)
from memcurve_analysis.scoring import Scoring, Steps
from memcurve_analysis.tenfold import TENFOLD
from memcurve_suites.agents.samples import FinishedStep

NOT_LINEAR = "not linear"
WITHIN_NOISE = "within noise"
"""Flags of a fit."""

_SLOPES_DIFFER_BY = 0.2
_SHARE_OF_GROWTH_THAT_MATTERS = 0.02

AGENTS = "agents"
_slope = partial(Metric, unit="bytes/agent", bounds=UNBOUNDED)

AGENTS_METRICS = (
    Metric("vram_idle_bytes", "gpu", "bytes", "GPU memory of the system's own processes after the rest."),
    Metric("idle_query_ms_p50", "time", "ms", "The first query ever to an agent, untouched since the step before."),
    Metric("idle_for_s", "time", "s", "How long those agents had been left alone, at least."),
    Metric("leaked_hits", "integrity", "hits", "Hits that hold another agent's event, by their ids or their text."),
    Metric("leak_share", "integrity", "share", "Their share of the hits whose owner can be told."),
    Metric("short_reply_share", "integrity", "share", "Replies with fewer hits than both k and the agent's events."),
    _slope("disk_bytes_per_agent", "storage", meaning="What one more agent adds to disk without logs."),
    Metric("disk_shared_bytes", "storage", "bytes", "The rest of that disk, the baseline included."),
    _slope("ram_bytes_per_agent", "ram", meaning="What one more agent adds to idle RAM."),
    Metric("ram_shared_bytes", "ram", "bytes", "The rest of idle RAM, the baseline included."),
    _slope("state_bytes_per_agent", "storage", meaning="What one more agent adds to the state.", source="reported"),
    Metric("state_shared_bytes", "storage", "bytes", "The rest of the state.", "reported"),
    _slope("vram_bytes_per_agent", "gpu", meaning="What one more agent adds to idle GPU memory."),
    Metric("vram_shared_bytes", "gpu", "bytes", "The rest of idle GPU memory, the baseline included."),
)
_ONE_REPEAT = "interval not estimable from one repeat"
KEPT_NOTES = (
    r"Histories are reused: the file gives [\d,]+ of [\d,]+ events, for [\d,]+ agents\. [A-Za-z ]+\."
    r"|No question has all its evidence within [\d,]+ events, so only cost is measured there\."
    r"|Histories of [\d,]+ fit into [\d,]+ hits, so returning them whole earns full recall there\. [A-Za-z1 ]+\."
)
_SHARED = (storage.figures, ram.figures, timing.figures, retrieval.figures, context_figures, models.figures)
_LEAKS = ("leaked_hits", "leak_share")
_NO_SLEEPERS = "no agent of the step before was kept idle: that takes a step that adds two or more"


@dataclass(frozen=True, slots=True)
class Line:
    """A cost as `shared + per_agent * agents`. Where a value is None, the note says why."""

    per_agent: float | None
    shared: float | None
    note: str
    linear: bool | None = None
    """Whether the other steps keep to it. None where there are none."""
    within_noise: bool = False


def fit_line(levels: Mapping[int, float], noise_bytes: float = 0) -> Line:
    """From one start's bytes at each number of agents.

    The line goes through the largest step, and the largest that has at most half its agents. Steps are cumulative and
    spaced by tens, so least squares would rest on the same two, blend in the filling of caches, and claim a precision
    that five dependent points do not have. The other steps test the line instead.
    """
    counts = sorted(levels)
    if len(counts) < 2:
        return Line(None, None, "a fit needs two finished steps")
    last = counts[-1]
    first = max((count for count in counts if 2 * count <= last), default=counts[0])
    growth, span = levels[last] - levels[first], f"from {first:,} to {last:,} agents"
    if growth < -noise_bytes:
        return Line(None, None, f"{NOT_LINEAR}: it fell by {format_bytes(-growth)} {span}", linear=False)
    slope = growth / (last - first)
    shared = levels[last] - slope * last
    remarks = [f"the line {span}"]
    if within_noise := abs(growth) < noise_bytes:
        remarks.append(f"{WITHIN_NOISE}: it changed by less than {format_bytes(noise_bytes)} there")
    bend = _bend(levels, slope, noise_bytes)
    if shared < -max(noise_bytes, _SHARE_OF_GROWTH_THAT_MATTERS * growth):
        remarks.append(f"{NOT_LINEAR}: it grows faster than the agents, so no part is shared and later ones cost more")
        return Line(slope, None, "; ".join(remarks), False, within_noise)
    if bend:
        remarks.append(f"{NOT_LINEAR}: {bend}, so the line holds for its own range alone")
    elif len(counts) == 2:
        remarks.append("two steps cannot show whether it is linear")
    return Line(slope, max(shared, 0), "; ".join(remarks), None if len(counts) == 2 else not bend, within_noise)


def _bend(levels: Mapping[int, float], slope: float, noise_bytes: float) -> str:
    """The last stretch between two steps in which an agent cost clearly more or less than the slope."""
    least = max(noise_bytes, _SHARE_OF_GROWTH_THAT_MATTERS * abs(slope) * max(levels))
    for before, after in reversed(list(pairwise(sorted(levels)))):
        added, expected = levels[after] - levels[before], slope * (after - before)
        if abs(added - expected) > max(least, _SLOPES_DIFFER_BY * abs(expected)):
            return f"an agent added {format_bytes(added / (after - before))} from {before:,} to {after:,} agents"
    return ""


class Cost(NamedTuple):
    """Something of which agents need more, and the metrics that tell of it."""

    level: str
    """The figure at each step."""
    per_agent: str
    shared: str
    noise_bytes: int
    """A change below this says nothing: pages, blocks and allocators' arenas come and go in such sizes."""


COSTS = (
    Cost("disk_without_logs_bytes", "disk_bytes_per_agent", "disk_shared_bytes", 2**16),
    Cost("ram_idle_bytes", "ram_bytes_per_agent", "ram_shared_bytes", 2**20),
    Cost("state_bytes", "state_bytes_per_agent", "state_shared_bytes", 0),
    Cost("vram_idle_bytes", "vram_bytes_per_agent", "vram_shared_bytes", 2**21),
)
FITTED = frozenset(name for cost in COSTS for name in (cost.per_agent, cost.shared))
"""Rows of these span the steps, and their `agents` is the largest count that was fitted."""


def fit_rows(steps: Sequence[Measurement]) -> list[Measurement]:
    """Two for each cost, from the rows of one repeat of one system at one stage."""
    rows = (row for cost in COSTS for row in _fitted(cost, _levels(cost, steps)))
    return [row if row.value is None else replace(row, note=join_remarks(row.note, _ONE_REPEAT)) for row in rows]


def across_agents_repeats(rows: Sequence[Measurement], repeats: int, k: int) -> list[Measurement]:
    """Each step's figures and each fit, with `repeat` empty."""
    combined = across_repeats((row for row in rows if row.metric not in FITTED), repeats, k, AGENTS)
    starts: dict[tuple[str, str, int], dict[int, list[Measurement]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row.repeat and row.stage:
            starts[row.system, row.params, row.stage][row.repeat].append(row)
    for key in sorted(starts):
        for cost in COSTS:
            fits = list(_over_common_steps(cost, [_levels(cost, own) for own in starts[key].values()]))
            combined += across_repeats(fits, repeats, k, AGENTS)
    return combined


def _levels(cost: Cost, rows: Iterable[Measurement]) -> list[Measurement]:
    return sorted((row for row in rows if (row.metric, row.slice) == (cost.level, ALL)), key=lambda row: row.agents)


def _over_common_steps(cost: Cost, repeats: Sequence[Sequence[Measurement]]) -> Iterator[Measurement]:
    """Repeats may stop at different steps, and slopes over unlike ranges have no mean."""
    measured = [{row.agents for row in levels if row.value is not None} for levels in repeats]
    enough = [counts for counts in measured if len(counts) > 1]
    common = set.intersection(*enough) if enough else set()
    fits = [row for levels in repeats for row in _fitted(cost, levels, common or None)]
    widest = max(fits, key=lambda row: (row.value is not None, row.agents), default=None)
    return (replace(row, agents=widest.agents, events=widest.events) for row in fits if widest)


def _fitted(cost: Cost, levels: Sequence[Measurement], counts: set[int] | None = None) -> Iterator[Measurement]:
    if not levels:
        return
    values = {
        row.agents: row.value for row in levels if row.value is not None and row.agents in (counts or [row.agents])
    }
    line = fit_line(values, cost.noise_bytes)
    # Where no step has a value, the row still tells how far the cell came.
    finished = [row for row in levels if row.outcome in ("ok", "unsupported", "not_measurable")]
    last = ([row for row in levels if row.agents in values] or finished or levels[:1])[-1]
    gap = next((row for row in levels if row.value is None), None)
    reused = REUSED if REUSED in last.facts.flags else ""
    noisy = any(row.facts.noisy for row in levels if row.agents in values)
    note = join_remarks(line.note if values else "", reused, NOISY if noisy else "", gap.note if gap else "")
    facts = flagged(reused, NOT_LINEAR if line.linear is False else "", WITHIN_NOISE if line.within_noise else "")
    fit = replace(last, n=len(values), note=note, facts=facts | Facts(noisy=noisy))
    missing = gap.outcome if gap and len(values) < 2 else "not_measurable"
    for metric, unit, value in ((cost.per_agent, "bytes/agent", line.per_agent), (cost.shared, "bytes", line.shared)):
        outcome = missing if value is None else "ok"
        yield replace(fit, metric=metric, unit=unit, value=value, outcome=outcome)


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    planned = manifest.plan["options"]["agents"]
    if any(one.population not in (0, *planned) for one in samples if not isinstance(one, StageSample)):
        yield "it has samples of a number of agents that the plan lacks"
    if any(one.history >= (one.population or 0) for one in samples if isinstance(one, QuerySample)):
        yield "it has a question to an agent that was not there yet"
    for stage in (record.stage for record in manifest.workload.stages):
        yield from _stage_faults(stage, planned, [sample for sample in samples if sample.stage == stage])


def _stage_faults(stage: int, planned: list[int], samples: Sequence[Sample]) -> Iterator[str]:
    finished = [step.population for step in samples if isinstance(step, FinishedStep)]
    whole = any(isinstance(end, StageSample) and end.outcome == "ok" for end in samples)
    if finished != (planned if whole else planned[: len(finished)]):
        yield f"stage {stage} has the steps {finished}, but the plan has {planned}"
        return
    stored = Counter[int | None]()
    for write in samples:
        if isinstance(write, WriteSample) and write.outcome == "ok":
            stored[write.population] += write.events
    for before, agents in zip([0, *planned], planned[: len(finished)], strict=False):
        if stored[agents] != (wanted := (agents - before) * stage):
            yield f"the step to {agents} agents of stage {stage} stored {stored[agents]} events, in place of {wanted}"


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
        yield from (figure for figure in family(view) if not figure.metric.endswith("_per_event"))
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
        *(metric for metric in catalogue.COST_METRICS if metric.unit != "bytes/event"),
        *catalogue.RETRIEVAL_METRICS,
        *catalogue.CONTEXT_METRICS,
        *catalogue.MODEL_METRICS,
        *catalogue.BESIDE_RECALL,
        *(replace(metric, fitted=metric.name in FITTED) for metric in AGENTS_METRICS),
        TENFOLD,
    ),
    figures=[figures],
    steps=Steps(step_views, finished_view, fit_rows),
    pool=lambda manifest, rows: across_agents_repeats(rows, manifest.plan["repeats"], manifest.plan["k"]),
    faults=cell_faults,
    kept_notes=[KEPT_NOTES],
    axis="agents",
)
