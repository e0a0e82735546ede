"""From a plan to the script that every cell replays."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from memcurve.home.event_cache import EventCache
from memcurve.home.free_disk import refuse_unfit_spool
from memcurve.plans.candidates import suite_plan
from memcurve.plans.input_key import input_key
from memcurve.plans.plan import Plan
from memcurve.plans.suites import ensure_downloaded
from memcurve.progress import Progress, by_totals
from memcurve_analysis.formatting import format_count
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_suites.api import SYNTHETIC, Prepared
from memcurve_suites.common.options import rungs
from memcurve_suites.common.question_writing import MODEL_LABELLED
from memcurve_suites.common.script import prepare_script, total_events
from memcurve_workloads.files.store import StoredWorkload
from memcurve_workloads.model import Workload, WorkloadError
from memcurve_workloads.opening import open_filler, open_workload
from memcurve_workloads.planting import Mix, Supplemented
from memcurve_workloads.pooling import Pooling, Spread
from memcurve_workloads.synthetic import SyntheticWorld

FILLED_IN = "In the input: "

_SPOOL = "events.jsonl"
_EVENTS_WORTH_KEEPING = 5000
_PLANTED = "The file has no questions, so quality is measured on planted facts, and not on what its own text says."
_PLANTED_SHARES = " Planted events, as a share of each stage: {}. Set options.plant to false to measure cost alone."
_UNRANKED = (
    "Planted facts rank no systems. To rank them, {}have questions written with `memcurve questions {} --reader MODEL`."
)
_IGNORED_COLUMN = "values in the events' column"
_MAPPING = (
    "If an ignored column holds the events' id, time, agent, session or source, say so, as in --column time=NAME. "
    "`memcurve inspect {}` suggests a mapping."
)
_INSPECT = "`memcurve inspect {}` shows how a file is read, or the flags that would read it."
_FILLER = "Histories are extended with generated filler, which is no real chat."
_REAL_FILLER = "Histories are extended with the sessions of another file or data set."
_FILLER_SHARES = " Its share of each stage: {}."
_SHARED_FILLER = "Agents share some filler, so a system that stores equal text once will look cheaper than it is."
_MIXED = "Systems are ranked on the questions of a data set, whose labelled sessions are mixed in: {:,} events."
_GOLD_FIRST = "The gold is the oldest text: it lies in the first {:,} events."
_GOLD_SPREAD = "Each size starts afresh, with the gold spread through the history."
_LEFT_OUT = " Questions with no evidence or no answer, left out: {:,}."
_SPLIT = "Events are split into pieces of at most {:,} characters: {:,} became {:,}. Sizes and k count pieces."
_SLICED = "Only the histories that these questions need are stored: {:,} of {:,}."
_OF_SEVERAL = "The history is pooled from {:,} people's, so some misses are another person's fair answer."


def prepare_inputs(plan: Plan, scratch: Path, progress: Progress, cache: EventCache | None = None) -> Prepared:
    """As the plan's suite does it."""
    script, workload, notes = plan.chosen_suite.prepare(_Preparation(plan, scratch, progress, cache))
    return Prepared(script, workload, [*_of_additions(plan, workload), *notes])


class _Preparation:
    """Implements `memcurve_suites.api.Preparation`."""

    def __init__(self, plan: Plan, scratch: Path, progress: Progress, cache: EventCache | None) -> None:
        self._plan, self._scratch, self._progress, self._cache = plan, scratch, progress, cache
        self.plan, self.spool, self.task = suite_plan(plan), scratch / _SPOOL, progress.task

    def replay(self, usual_queries: int | None = None) -> Prepared:
        plan = self._plan
        if plan.workload == SYNTHETIC and not (plan.queries or plan.models.chats):
            plan = plan.model_copy(update={"queries": usual_queries})
        if not self._cache or not (key := input_key(plan)):
            return _replay(plan, self._scratch, self._progress)
        if isinstance(kept := self._cache.take(key, self.spool), Prepared):
            _tell_repairs(plan, kept.workload.kind, kept.workload.repairs, self._progress)
            return kept._replace(script=replace(kept.script, spool=self.spool))
        made = _replay(plan, self._scratch, self._progress)
        # A file may have changed while it was being read.
        if made.workload.stages[-1].events >= _EVENTS_WORTH_KEEPING and input_key(plan) == key:
            self._cache.keep(key, self.spool, made)
        return made

    def workload(self, longest: int) -> AbstractContextManager[Workload]:
        # The suite chooses among all histories itself.
        plan = self._plan
        whole = {"stages": [longest], "queries": plan.queries if plan.options.pool or plan.options.mix else None}
        return _opened(plan.model_copy(update=whole), self._scratch, self._progress)


def _replay(plan: Plan, scratch: Path, progress: Progress) -> Prepared:
    with _opened(plan, scratch, progress) as workload:
        pooling = Pooling.of(workload.provenance)
        stages, notes = _stages(plan, workload.lengths, pooling)
        afresh = partial(Spread, workload, pooling.pooled_gold_events) if pooling and plan.options.spread else None
        events = sum(stages) if afresh else total_events(workload, stages[-1])
        refuse_unfit_spool(scratch, events)
        with progress.task("preparing", events, "events") as advance:
            script = prepare_script(
                workload,
                stages,
                queries=plan.queries,
                warmups=plan.options.warmups,
                seed=plan.seed,
                spool=scratch / _SPOOL,
                advance=advance,
                afresh=afresh,
            )
        script = replace(script, stages=[replace(one, text_bytes=script.text_bytes(one)) for one in script.stages])
        provenance = workload.provenance
        mixes = {stage: workload.mix(stage) for stage in stages} if isinstance(workload, Supplemented) else {}
    if pooling:
        notes += [_OF_SEVERAL.format(pooling.pooled_histories)] * (pooling.pooled_histories > 1)
        order = _GOLD_SPREAD if afresh else _GOLD_FIRST.format(pooling.pooled_gold_events)
        notes.append(order + _LEFT_OUT.format(pooling.pooled_questions_left_out))
    if not any(stage.questions for stage in script.stages):
        notes.append("There are no questions, so only the cost of storing is measured. Give some with --questions.")
    if any(question.question_class == MODEL_LABELLED for stage in script.stages for question in stage.questions):
        notes.append(f"The questions of the class {MODEL_LABELLED}, and their gold, were written by a model.")
    rubrics = max(sum(bool(question.rubric) for question in stage.questions) for stage in script.stages)
    record = WorkloadRecord(
        name=provenance.name,
        kind=provenance.kind,
        agents=script.agents,
        details={**provenance.details, **dict(_shares(mixes)), **({"rubric_questions": rubrics} if rubrics else {})},
        repairs=dict(provenance.repairs),
        stages=[stage.record for stage in script.stages],
    )
    return Prepared(script, record, notes)


@contextmanager
def _opened(plan: Plan, scratch: Path, progress: Progress) -> Iterator[Workload]:
    """With any planted facts and filler. Once it has been read, the user is told what was mended in it."""
    with closing(_open(plan, scratch, progress)) as opened, ExitStack() as stack:
        yield _supplement(plan, opened, scratch, progress, stack)
        provenance = opened.provenance
    _tell_repairs(plan, provenance.kind, provenance.repairs, progress)


def _tell_repairs(plan: Plan, kind: str, repairs: Mapping[str, int], progress: Progress) -> None:
    if kind in ("user", "chat"):
        for repair, count in repairs.items():
            progress.warn(f"{FILLED_IN}{repair} ({count:,}).")
    if kind == "user" and any(repair.startswith(_IGNORED_COLUMN) for repair in repairs):
        progress.warn(_MAPPING.format(_as_typed(plan.workload)))


def _open(plan: Plan, scratch: Path, progress: Progress) -> Workload:
    if plan.workload == SYNTHETIC:
        return SyntheticWorld(plan.seed, plan.options.portuguese_share)
    path = Path(plan.workload)
    for one in plan.workload, *plan.options.files.values():
        ensure_downloaded(Path(one))
    with progress.task(f"reading {path.name}", None, "events") as advance, _pointing_to_inspect(plan):
        return open_workload(
            path,
            plan.questions,
            scratch,
            options=plan.options,
            on_progress=by_totals(advance),
            granularity=plan.chosen_suite.granularity,
            pool=plan.options.pool,
            mix=Path(plan.options.mix) if plan.options.mix else None,
            queries=plan.queries,
            split=plan.options.split,
        )


@contextmanager
def _pointing_to_inspect(plan: Plan) -> Iterator[None]:
    try:
        yield
    except WorkloadError as error:
        files = [path for path in (plan.workload, plan.questions) if path]
        if not (str(error).startswith(tuple(map(str, files))) and all(Path(path).exists() for path in files)):
            raise
        raise WorkloadError(f"{error}\n{_INSPECT.format(' --questions '.join(map(_as_typed, files)))}") from None


def _as_typed(path: str | Path) -> str:
    return shlex.quote(str(path).removeprefix(f"{Path.cwd()}/"))


def _supplement(plan: Plan, real: Workload, scratch: Path, progress: Progress, stack: ExitStack) -> Workload:
    if not isinstance(real, StoredWorkload):
        return real
    options, filler = plan.options, None
    plants = options.plant and not real.questions(max(real.lengths), 1)
    fill_to = plan.stages[-1] if options.filler and plan.stages else 0
    if not plants and not fill_to:
        return real
    if isinstance(options.filler, str):
        path, granularity = Path(options.filler), plan.chosen_suite.granularity
        with progress.task(f"reading {path.name}", None, "events") as advance:
            filler = open_filler(path, real, scratch, options, granularity, by_totals(advance), options.split)
        stack.enter_context(closing(filler))
    with progress.task("planting facts" if plants else "choosing filler", None, ""):
        share = options.planted_share if plants else 0
        return Supplemented(real, seed=plan.seed, planted_share=share, fill_to=fill_to, filler=filler)


def _shares(mixes: Mapping[int, Mix]) -> Iterator[tuple[str, float]]:
    """How much of each stage the lab added, for the manifest's details."""
    for kind in "planted", "filler":
        if any(getattr(mix, kind) for mix in mixes.values()):
            for stage, mix in mixes.items():
                yield f"{kind}_share_at_{stage}", round(getattr(mix, kind) / sum(mix), 6)


def _of_additions(plan: Plan, workload: WorkloadRecord) -> Iterator[str]:
    """What the lab added to a file, and whether systems can be ranked on it."""
    details = workload.details

    def shares(kind: str, sentence: str) -> str:
        found = {one.stage: details.get(f"{kind}_share_at_{one.stage}") for one in workload.stages}
        listed = [
            f"{100 * float(share):.4g}% at {format_count(at)}" for at, share in found.items() if share is not None
        ]
        return sentence.format(", ".join(listed)) if listed else ""

    def source(kind: str) -> str:
        if f"{kind}_credit" in details:
            return f" Source: {details[f'{kind}_credit']}, under {details[f'{kind}_licence']}."
        return f" Source: {details[f'{kind}_file']}."

    if "sliced_from_histories" in details:
        yield _SLICED.format(workload.agents, details["sliced_from_histories"])
    if "split_characters" in details:
        yield _SPLIT.format(details["split_characters"], details["split_events"], details["split_pieces"])
    if workload.planted:
        yield _PLANTED + shares("planted", _PLANTED_SHARES)
        mix = "" if plan.outline.agents else "run again with `--mix DATA_SET`, or "
        yield _UNRANKED.format(mix, shlex.quote(Path(plan.workload).name))
    if "mix_file" in details:
        yield _MIXED.format(details["mix_events"]) + source("mix")
    if "filler_seed" in details:
        yield _FILLER + shares("filler", _FILLER_SHARES)
    if "filler_file" in details:
        yield _REAL_FILLER + shares("filler", _FILLER_SHARES) + source("filler")
        yield from [_SHARED_FILLER] if details["filler_shared"] else []


def _stages(plan: Plan, lengths: Sequence[int] | None, pooling: Pooling | None) -> tuple[list[int], list[str]]:
    asked = plan.stages
    if lengths is None:
        return list(asked or plan.chosen_suite.stages), []
    longest = max(lengths)
    if pooling and not asked and not plan.options.mix:
        return rungs(pooling.pooled_gold_events, longest), []
    stages = sorted({min(stage, longest) for stage in asked or [longest]})
    if pooling and plan.options.spread and stages[0] < (least := pooling.pooled_gold_events):
        raise WorkloadError(
            f"stages: each size is asked the same questions, whose gold takes {least:,} events, and the first has "
            f"{stages[0]:,}. Start at {least:,} or more, or ask fewer with --queries."
        )
    beyond = ", ".join(format_count(stage) for stage in asked or [] if stage > longest)
    note = (
        f"The longest history has {longest:,} events, so that is the last stage, in place of {beyond}. "
        "Extend it with --filler DATA_SET (options.filler in a plan); `memcurve data` lists them."
    )
    return stages, [note] if beyond else []
