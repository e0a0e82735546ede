"""What a new run and a resumed one share: setting up, measuring the waiting cells, and concluding."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy.exc import DBAPIError

from memcurve.bundles.outputs import write_outputs
from memcurve.cells.cell_runner import AT_THE_CAP, CellRunner
from memcurve.cells.sharing import run_cells
from memcurve.choosing.least_disk import prepare_if_it_fits
from memcurve.cluster.admission import admit
from memcurve.errors import CutShortError, InputError
from memcurve.home import Home, in_stack, measuring
from memcurve.interrupts import shielded
from memcurve.launchers.instruments import Instruments, open_instruments
from memcurve.launchers.remote import clean_up_abandoned
from memcurve.models.chat_setup import (
    note_spending,
    refuse_idle_judge,
    refuse_small_window,
    refuse_without_chat,
    start_chats,
)
from memcurve.models.chats import ChatOutageError, SpendingCapError
from memcurve.models.gateway import Gateway, embedder_record
from memcurve.plans.candidates import Candidate, disclosures
from memcurve.plans.kept import drop_plan
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running.reading import RunReading
from memcurve.upkeep.deletion import wipe_if_owed
from memcurve_analysis.manifest import ChatRecord, Manifest, RunState, WorkloadRecord
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.places import spanning_rows
from memcurve_models.settings import ModelUnavailable
from memcurve_report.converter import aside
from memcurve_results.database import StoredRun
from memcurve_results.record import ResultsError
from memcurve_suites.api import CellFailedError
from memcurve_suites.common.script import Script

if TYPE_CHECKING:
    from memcurve.cluster.driver import Cluster

RESULT_STATES = ("done", "stopped")
"""A system that stopped at a limit or a budget has given a result, and has not failed."""


@dataclass(frozen=True, slots=True)
class RunResult:
    """A run that has ended, and the folder of its bundle."""

    manifest: Manifest
    measurements: Sequence[Measurement]
    out: Path


@dataclass(frozen=True, slots=True)
class SetUp:
    """A run that is ready for its first cell."""

    plan: Plan
    home: Home
    progress: Progress
    instruments: Instruments
    script: Script
    workload: WorkloadRecord
    measurable: Sequence[Candidate]
    """The candidates, less optional ones whose model cannot be had."""
    notes: list[str]
    no_embedder: list[str]
    """The note on systems that need the embedding model, if it could not be loaded."""
    others_were_going: Callable[[], bool]
    unready: Mapping[tuple[str, str], CellFailedError] = field(default_factory=dict)
    """By system and params, why its cells will fail."""
    chat_models: dict[str, ChatRecord] = field(default_factory=dict)
    cluster: "Cluster | None" = None


def set_up(
    stack: ExitStack,
    plan: Plan,
    candidates: Sequence[Candidate],
    home: Home,
    run: str,
    progress: Progress,
    *,
    labelled_only: bool,
    resumed: bool,
    earlier: Manifest | None = None,
) -> SetUp:
    """All that comes before the first cell. It lasts until `stack` closes."""
    # In the Compose stack the folder is the gateway's, which the controller cannot see.
    if (folder := plan.models.embedder.path) and not folder.is_dir() and not in_stack():
        raise InputError(f"models.embedder.path: {folder} is no folder. Name the folder that holds the model.")
    plan = _at_one_precision(plan, earlier)
    refuse_without_chat(plan.models, candidates)
    refuse_idle_judge(plan, is_read=bool(plan.chosen_suite.scoring.tasks))
    for sentence in disclosures(plan):
        progress.warn(sentence)
    cluster = _join_cluster(stack, plan, candidates, home, progress) if plan.cluster else None
    stack.callback(wipe_if_owed, home, run)
    if not plan.timed:
        # Starting disturbs no figure here, so the report need not wait for it.
        stack.enter_context(aside())
    scratch = stack.enter_context(home.occupy(run))
    instruments = stack.enter_context(
        open_instruments(plan, home, run, progress, labelled_only=labelled_only, resumed=resumed)
    )
    # After the instruments, for which a run in the Compose stack waits idle.
    others = stack.enter_context(measuring(home, run))
    # A resumed run may have finished its largest cells already.
    script, workload, notes = prepare_if_it_fits(plan, [] if resumed else candidates, home, scratch, progress)
    chat_models = start_chats(instruments.gateway, plan.models, run, progress, earlier=earlier)
    if chat := chat_models.get("chat"):
        refuse_small_window(chat.name, chat.window, candidates)
    no_embedder = list[str]()
    measurable = _with_their_models(candidates, instruments.gateway, no_embedder, progress)
    for note in (*notes, *no_embedder):
        progress.warn(note)
    clean_up_abandoned(home, instruments.launchers.get(plan.launcher, instruments.launchers["local"]), progress)
    unready = {} if cluster else instruments.prepare(plan, measurable, progress)
    return SetUp(
        plan,
        home,
        progress,
        instruments,
        script,
        workload,
        measurable,
        notes,
        no_embedder,
        others,
        unready,
        chat_models,
        cluster,
    )


def _at_one_precision(plan: Plan, earlier: Manifest | None) -> Plan:
    """A resumed run keeps its own. A cluster's nodes would each choose theirs, and all of them have fp32."""
    embedder = plan.models.embedder
    precision = earlier.embedder.precision if earlier and earlier.embedder else "fp32" if plan.cluster else None
    if embedder.url or embedder.precision or not precision:
        return plan
    models = plan.models.model_copy(update={"embedder": embedder.model_copy(update={"precision": precision})})
    return plan.model_copy(update={"models": models})


def _join_cluster(
    stack: ExitStack, plan: Plan, candidates: Sequence[Candidate], home: Home, progress: Progress
) -> "Cluster":
    database_url = admit(plan, candidates, home)
    from memcurve.cluster.driver import join  # Ray is an extra.

    return stack.enter_context(join(plan, candidates, database_url, progress))


def measure_cells(
    ready: SetUp, candidates: Sequence[Candidate], manifest: Manifest, stored: StoredRun, out: Path
) -> RunResult:
    """Runs the cells that are waiting, and writes the bundle however that ends."""
    runner = CellRunner(
        plan=ready.plan,
        script=ready.script,
        manifest=manifest,
        stored=stored,
        instruments=ready.instruments,
        scratch=ready.home.scratch(manifest.run),
        progress=ready.progress,
        unready=ready.unready,
        others_were_going=ready.others_were_going,
    )
    by_name = {(candidate.entry.name, candidate.params): candidate for candidate in candidates}
    state: RunState = "failed"
    try:
        try:
            if ready.cluster:
                ready.cluster.measure(runner)
            run_cells(
                runner, [(one, by_name[one.system, one.params]) for one in manifest.cells if one.state == "waiting"]
            )
            RunReading(
                manifest=manifest,
                stored=stored,
                gateway=ready.instruments.gateway,
                progress=ready.progress,
                roles=ready.chat_models,
                options=ready.plan.options.reading,
            ).run()
            state = "done" if all(cell.state in RESULT_STATES for cell in manifest.cells) else "failed"
        except ChatOutageError as error:
            ready.progress.warn(f"{error} The reading is paused. To go on: memcurve resume {manifest.run}")
        except SpendingCapError as error:
            _stop_at_the_cap(runner, error)
        except KeyboardInterrupt:
            state = "cancelled"
        finally:
            # An interruption that comes now has nothing left to stop.
            with suppress(KeyboardInterrupt), shielded():
                _conclude(runner, state, out)
    except (OSError, ResultsError, DBAPIError) as error:
        raise CutShortError(
            f"Run {manifest.run} was cut short: {str(getattr(error, 'orig', error)).rstrip('.')}. "
            f"Its finished cells are kept. Mend that, then run: memcurve resume {manifest.run}"
        ) from error
    if state == "done":
        drop_plan(ready.home, manifest.run)
    return RunResult(manifest, stored.measurements(), out)


def _stop_at_the_cap(runner: CellRunner, error: SpendingCapError) -> None:
    run = runner.manifest.run
    runner.progress.warn(f"{error} What is finished is kept. To go on, raise it: memcurve resume {run} --cap …")
    for record in runner.manifest.cells:
        if record.state == "waiting":
            runner.skip(record, AT_THE_CAP)


def _with_their_models(
    candidates: Sequence[Candidate], gateway: Gateway, notes: list[str], progress: Progress
) -> Sequence[Candidate]:
    """Loads the model now, so that its absence is known at once. Only optional systems are left out for it."""
    if not any(candidate.needs_embeddings for candidate in candidates):
        return candidates
    try:
        with progress.task("loading the embedding model (downloaded on first use)", None, ""):
            gateway.start()
    except ModelUnavailable as error:
        needing = [candidate for candidate in candidates if candidate.needs_embeddings]
        names = ", ".join(dict.fromkeys(candidate.entry.name for candidate in needing))
        notes.append(f"{names} cannot be measured without the embedding model. {error}")
        return [c for c in candidates if not (c.needs_embeddings and c.entry.optional)] or candidates
    return candidates


def _conclude(runner: CellRunner, state: RunState, out: Path) -> None:
    manifest, stored = runner.manifest, runner.stored
    for record in manifest.cells:
        if record.state == "waiting":
            runner.skip(record)
    stored.add_measurements(
        spanning_rows(manifest, stored.measurements(), stored.samples("query"), stored.cell_samples)
    )
    manifest.state, manifest.finished = state, datetime.now(UTC)
    manifest.embedder = manifest.embedder or embedder_record(runner.instruments.gateway)
    note_spending(manifest, runner.instruments.gateway)
    stored.save_manifest(manifest)
    with runner.progress.task("writing the bundle and its report", None, ""):
        write_outputs(stored, out)
