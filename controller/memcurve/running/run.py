"""Starting a new run, or one system as for a cell, for a caller that only wants to talk to it."""

import random
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from importlib.metadata import version

from memcurve.home import Home
from memcurve.interrupts import interruptible
from memcurve.launchers.base import Launched, LaunchRequest
from memcurve.launchers.clients import open_client, wait_until_ready
from memcurve.launchers.instruments import launcher_name, open_instruments
from memcurve.machine import describe_machine, describe_software
from memcurve.models.chat_setup import name_chats, refuse_without_chat, start_chats
from memcurve.models.gateway import embedder_record
from memcurve.models.reranker import offer_reranker
from memcurve.plans.candidates import Candidate, resolve_candidates
from memcurve.plans.kept import drop_plan, keep_plan
from memcurve.plans.plan import Plan
from memcurve.plans.versions import suite_code
from memcurve.progress import Progress
from memcurve.running.execution import RunResult, measure_cells, set_up
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.suites import remember_suite
from memcurve_analysis.tokens import TOKENIZER
from memcurve_collector.watch import WatchSpec
from memcurve_results import bundle
from memcurve_results.deletion import delete_rows
from memcurve_results.privacy import published_manifest
from memcurve_results.record import ResultsError
from memcurve_suites.api import CellFailedError


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def run_plan(
    plan: Plan,
    candidates: Sequence[Candidate],
    home: Home,
    progress: Progress,
    *,
    run_id: str | None = None,
    labelled_only: bool = False,
) -> RunResult:
    """Measures every cell and writes the bundle, also after Ctrl-C. Bad input is raised before anything starts.

    With `labelled_only`, an outside container is watched only if its owner has labelled it `memcurve.watch=true`.
    """
    started, run_id = datetime.now(UTC), run_id or new_run_id()
    out = plan.out or home.bundle(run_id)
    bundle.ensure_free(out)
    # Before the preparation, which may take long enough for an edit.
    code = suite_code(plan)
    with interruptible(), ExitStack() as stack:
        database = stack.enter_context(home.open_database())
        ready = set_up(stack, plan, candidates, home, run_id, progress, labelled_only=labelled_only, resumed=False)
        manifest = Manifest(
            run=run_id,
            state="running",
            started=started,
            memcurve=version("memcurve"),
            plan=plan.model_dump(mode="json") | {"suite": plan.chosen_suite.name},
            suite_folder=plan.suite if plan.suite_folder else None,
            suite_code=code,
            workload=ready.workload,
            tokenizer=TOKENIZER,
            embedder=embedder_record(ready.instruments.gateway),
            machine=describe_machine(),
            results_database=database.describe(),
            software=describe_software(),
            cells=_plan_cells(plan, ready.measurable),
            notes=ready.notes,
        )
        for note in ready.no_embedder:
            manifest.add_note("no_embedder", note)
        name_chats(manifest, ready.chat_models)
        keep_plan(home, run_id, plan)
        if plan.suite_folder:
            remember_suite(home.root, plan.chosen_suite.name, plan.suite_folder)
        stored = database.create_run(manifest)
        try:
            home.make_room(run_id, out)
            bundle.claim(out, published_manifest(manifest))
        except (ResultsError, OSError):
            delete_rows(database.engine, run_id)
            drop_plan(home, run_id)
            raise
        return measure_cells(ready, candidates, manifest, stored, out)


def _plan_cells(plan: Plan, candidates: Sequence[Candidate]) -> list[CellRecord]:
    shuffler, cells = random.Random(plan.seed), list[CellRecord]()
    for repeat in range(1, plan.repeats + 1):
        # So that a drift of the machine does not always fall on the same system.
        for candidate in candidates if repeat == 1 else shuffler.sample(candidates, len(candidates)):
            record = CellRecord(
                number=len(cells) + 1,
                system=candidate.entry.name,
                params=candidate.params,
                repeat=repeat,
                launcher=launcher_name(plan, candidate.entry),
                settings=dict(candidate.settings),
                env_names=sorted({name for member in candidate.entry.members for name in member.env}),
                verified=candidate.verified,
                caveat=candidate.caveat,
                modes_off=candidate.modes_off,
                parts={part.entry.name: dict(part.settings) for part in candidate.parts},
            )
            cells.append(record)
    return cells


@contextmanager
def standalone(plan: Plan, home: Home, progress: Progress) -> Iterator[Launched]:
    """The plan's first system, ready. Raises CellFailedError if it cannot be started."""
    candidate, run = resolve_candidates(plan, lambda _: "the system")[0], new_run_id()
    refuse_without_chat(plan.models, [candidate])
    with (
        interruptible(),
        home.occupy(run) as scratch,
        open_instruments(plan, home, run, progress, labelled_only=False, resumed=False) as instruments,
    ):
        start_chats(instruments.gateway, plan.models, run, progress, ["chat"])
        launcher = instruments.launcher_of(plan, candidate)
        launcher.prepare(candidate)
        if candidate.needs_embeddings:
            instruments.gateway.start()
        if candidate.needs_reranker:
            offer_reranker(instruments.gateway, plan.models.reranker)
            instruments.gateway.control.describe_reranker(load=True)
        request = LaunchRequest(
            candidate=candidate,
            folder=scratch / "cell-1",
            models_url=instruments.gateway.control.cell_url(run),
            watch=WatchSpec(run=run, system=candidate.entry.name, params=candidate.params, repeat=1),
            agents=lambda salt: [],
        )
        with launcher.launch(request) as launched:
            with open_client(candidate, launched, plan.options.timeout_s) as client:
                try:
                    wait_until_ready(launched, client)
                except CellFailedError as failure:
                    # The log goes with the scratch folder.
                    tail = "".join(f"\n| {line}" for line in launched.log_tail().splitlines())
                    raise CellFailedError(f"{failure}{tail and '. The end of its log:'}{tail}") from failure
            yield launched
