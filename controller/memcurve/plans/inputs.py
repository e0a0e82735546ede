"""From a plan to the script that every cell replays."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from memcurve.home.free_disk import refuse_unfit_spool
from memcurve.plans.candidates import suite_plan
from memcurve.plans.plan import Plan
from memcurve.plans.suites import ensure_downloaded
from memcurve.progress import Progress, by_totals
from memcurve_analysis.formatting import format_count
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_suites.api import SYNTHETIC, Prepared
from memcurve_suites.common.options import rungs
from memcurve_suites.common.question_writing import MODEL_LABELLED
from memcurve_suites.common.script import prepare_script, total_events
from memcurve_workloads.model import Workload
from memcurve_workloads.opening import open_workload
from memcurve_workloads.planting import Mix, Supplemented
from memcurve_workloads.pooling import Pooling
from memcurve_workloads.synthetic import SyntheticWorld

FILLED_IN = "In the input: "

_SPOOL = "events.jsonl"
_PLANTED = (
    "The file has no questions, so quality is measured on planted facts, and not on what its own text says. Planted "
    "events, as a share of each stage: {}. Set options.plant to false in a plan to measure cost alone."
)
_IGNORED_COLUMN = "values in the events' column"
_MAPPING = (
    "If an ignored column holds the events' id, time, agent, session or source, rename it so, or say so in a plan: "
    "options: {columns: {time: ITS NAME}}."
)
_FILLER = "Histories are extended with generated filler, which is no real chat. Its share of each stage: {}."
_POOLED = (
    "The gold is the oldest text: it lies in the first {:,} events. Questions with no evidence or no answer, left "
    "out: {:,}."
)
_OF_SEVERAL = "The history is pooled from {:,} people's, so some misses are another person's fair answer."


def prepare_inputs(plan: Plan, scratch: Path, progress: Progress) -> Prepared:
    """As the plan's suite does it."""
    return plan.chosen_suite.prepare(_Preparation(plan, scratch, progress))


class _Preparation:
    """Implements `memcurve_suites.api.Preparation`."""

    def __init__(self, plan: Plan, scratch: Path, progress: Progress) -> None:
        self._plan, self._scratch, self._progress = plan, scratch, progress
        self.plan, self.spool, self.task = suite_plan(plan), scratch / _SPOOL, progress.task

    def replay(self) -> Prepared:
        return _replay(self._plan, self._scratch, self._progress)

    def workload(self, longest: int) -> AbstractContextManager[Workload]:
        return _opened(self._plan.model_copy(update={"stages": [longest]}), self._scratch, self._progress)


def _replay(plan: Plan, scratch: Path, progress: Progress) -> Prepared:
    with _opened(plan, scratch, progress) as workload:
        pooling = Pooling.of(workload.provenance)
        stages, notes = _stages(plan, workload.lengths, pooling)
        refuse_unfit_spool(scratch, total_events(workload, stages[-1]))
        with progress.task("preparing", total_events(workload, stages[-1]), "events") as advance:
            script = prepare_script(
                workload,
                stages,
                queries=plan.queries,
                warmups=plan.options.warmups,
                seed=plan.seed,
                spool=scratch / _SPOOL,
                advance=advance,
            )
        provenance = workload.provenance
        mixes = {stage: workload.mix(stage) for stage in stages} if isinstance(workload, Supplemented) else {}
    shares, labels = _label(mixes)
    notes += labels
    if pooling:
        notes += [_OF_SEVERAL.format(pooling.pooled_histories)] * (pooling.pooled_histories > 1)
        notes.append(_POOLED.format(pooling.pooled_gold_events, pooling.pooled_questions_left_out))
    if not any(stage.questions for stage in script.stages):
        notes.append("There are no questions, so only the cost of storing is measured. Give some with --questions.")
    if any(question.question_class == MODEL_LABELLED for stage in script.stages for question in stage.questions):
        notes.append(f"The questions of the class {MODEL_LABELLED}, and their gold, were written by a model.")
    record = WorkloadRecord(
        name=provenance.name,
        kind=provenance.kind,
        agents=script.agents,
        details={**provenance.details, **shares},
        repairs=dict(provenance.repairs),
        stages=[stage.record for stage in script.stages],
    )
    return Prepared(script, record, notes)


@contextmanager
def _opened(plan: Plan, scratch: Path, progress: Progress) -> Iterator[Workload]:
    """With any planted facts and filler. Once it has been read, the user is told what was mended in it."""
    with closing(_open(plan, scratch, progress)) as opened:
        yield _supplement(plan, opened, progress) or opened
        provenance = opened.provenance
    if provenance.kind in ("user", "chat"):
        for repair, count in provenance.repairs.items():
            progress.warn(f"{FILLED_IN}{repair} ({count:,}).")
    if provenance.kind == "user" and any(repair.startswith(_IGNORED_COLUMN) for repair in provenance.repairs):
        progress.warn(_MAPPING)


def _open(plan: Plan, scratch: Path, progress: Progress) -> Workload:
    if plan.workload == SYNTHETIC:
        return SyntheticWorld(plan.seed, plan.options.portuguese_share)
    path = Path(plan.workload)
    ensure_downloaded(path)
    with progress.task(f"reading {path.name}", None, "events") as advance:
        return open_workload(
            path,
            plan.questions,
            scratch,
            options=plan.options,
            on_progress=by_totals(advance),
            granularity=plan.chosen_suite.granularity,
            pool=plan.options.pool,
            queries=plan.queries,
        )


def _supplement(plan: Plan, real: Workload, progress: Progress) -> Supplemented | None:
    if real.lengths is None:
        return None
    plants = plan.options.plant and not real.questions(max(real.lengths), 1)
    fill_to = plan.stages[-1] if plan.options.filler and plan.stages else 0
    if not plants and not fill_to:
        return None
    with progress.task("planting facts" if plants else "choosing filler", None, ""):
        share = plan.options.planted_share if plants else 0
        return Supplemented(real, seed=plan.seed, planted_share=share, fill_to=fill_to)


def _label(mixes: Mapping[int, Mix]) -> tuple[dict[str, float], list[str]]:
    """How much of each stage the lab wrote, for the manifest's details and as notes."""
    details: dict[str, float] = {}
    notes = []
    for kind, counts, note in (
        ("planted", {stage: mix.planted for stage, mix in mixes.items()}, _PLANTED),
        ("filler", {stage: mix.filler for stage, mix in mixes.items()}, _FILLER),
    ):
        if any(counts.values()):
            shares = {stage: count / sum(mixes[stage]) for stage, count in counts.items()}
            details |= {f"{kind}_share_at_{stage}": round(share, 6) for stage, share in shares.items()}
            listed = (f"{100 * share:.4g}% at {format_count(stage)}" for stage, share in shares.items())
            notes.append(note.format(", ".join(listed)))
    return details, notes


def _stages(plan: Plan, lengths: Sequence[int] | None, pooling: Pooling | None) -> tuple[list[int], list[str]]:
    asked = plan.stages
    if lengths is None:
        return list(asked or plan.chosen_suite.stages), []
    longest = max(lengths)
    if pooling and not asked:
        return rungs(pooling.pooled_gold_events, longest), []
    stages = sorted({min(stage, longest) for stage in asked or [longest]})
    beyond = ", ".join(format_count(stage) for stage in asked or [] if stage > longest)
    note = (
        f"The longest history has {longest:,} events, so that is the last stage, in place of {beyond}. "
        "Set options.filler in a plan to extend it."
    )
    return stages, [note] if beyond else []
