"""Taking up a run that did not finish."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from memcurve.errors import InputError, read_flag
from memcurve.home import Home
from memcurve.interrupts import interruptible
from memcurve.machine import describe_machine, describe_software
from memcurve.models.chat_setup import with_cap
from memcurve.models.gateway import embedder_record
from memcurve.plans.candidates import Candidate, resolve_candidates
from memcurve.plans.kept import has_kept_plan, keep_plan, kept_plan
from memcurve.plans.plan import check_address
from memcurve.plans.versions import change_since, suite_code
from memcurve.progress import Progress
from memcurve.running.execution import RESULT_STATES, RunResult, SetUp, measure_cells, set_up
from memcurve_analysis.manifest import SCORING, CellRecord, Manifest
from memcurve_results.bundle import ensure_own, ensure_sealed, holds_run
from memcurve_suites.api import CellFailedError

_START_ANEW = "so its cells would not be comparable. Restore that, or start a new run"


def resume_run(
    run: str,
    out: Path | None,
    home: Home,
    progress: Progress,
    *,
    labelled_only: bool = False,
    cap: str | None = None,
    cluster: str | None = None,
) -> RunResult:
    """Keeps the cells that gave a result, and starts each of the others over."""
    with interruptible(), ExitStack() as stack:
        database = stack.enter_context(home.open_database())
        known = run in database.run_ids()
        if known and not has_kept_plan(home, run) and (manifest := database.run(run).manifest()).state == "done":
            out = out or Path(manifest.plan.get("out") or home.bundle(run))
            if holds_run(out, run):
                ensure_sealed(out)
            return RunResult(manifest, database.run(run).measurements(), out)
        plan = kept_plan(home, run)
        if cap:
            plan = plan.model_copy(update={"models": with_cap(plan.models, cap)})
        if cluster is not None:
            plan = plan.model_copy(update={"cluster": read_flag("--cluster", check_address, cluster)})
        out = out or plan.out or home.bundle(run)
        ensure_own(out, run)
        candidates = resolve_candidates(plan, lambda _: f"run {run}")
        earlier = database.run(run).manifest() if known else None
        if earlier and earlier.suite_code != suite_code(plan):
            raise InputError(f"The code of the suite in {plan.suite} has changed since run {run}, {_START_ANEW}.")
        ready = set_up(
            stack, plan, candidates, home, run, progress, labelled_only=labelled_only, resumed=True, earlier=earlier
        )
        stored = database.run(run)
        manifest = stored.manifest()
        _refuse_changes(manifest, ready, candidates)
        if cap:
            keep_plan(home, run, plan)
            manifest.plan["models"]["cap"] = plan.models.model_dump(mode="json")["cap"]
        if cluster:
            keep_plan(home, run, plan)
            manifest.plan["cluster"] = cluster
        restarting = [_reset(cell) for cell in manifest.cells if cell.state not in RESULT_STATES]
        _note_resumption(manifest, restarting, ready)
        manifest.state, manifest.finished = "running", None
        stored.reopen(manifest, restarting)
        home.make_room(run, out)
        return measure_cells(ready, candidates, manifest, stored, out)


def _refuse_changes(manifest: Manifest, ready: SetUp, candidates: Sequence[Candidate]) -> None:
    if manifest.scoring != SCORING:
        raise InputError(f"The scoring rules have changed since run {manifest.run} began, {_START_ANEW}.")
    settings = {
        (one.entry.name, one.params): (one.settings, {part.entry.name: part.settings for part in one.parts})
        for one in candidates
    }
    for cell in manifest.cells:
        if settings.get((cell.system, cell.params)) != (cell.settings, cell.parts):
            raise InputError(f"The settings of {cell.system} have changed since run {manifest.run}, {_START_ANEW}.")
    _refuse_other_code(manifest, ready, candidates)
    if ready.workload.stages != manifest.workload.stages:
        raise InputError(f"The events or questions of run {manifest.run} have changed, {_START_ANEW}.")
    then, now = manifest.embedder, embedder_record(ready.instruments.gateway)
    if then and now and not then.is_same_model(now):
        raise InputError(f"The embedding model {then.name} has changed since run {manifest.run}, {_START_ANEW}.")
    for role, model in manifest.chat_models.items():
        again = ready.chat_models.get(role)
        if again and (model.identity != again.identity or model.served_otherwise(again)):
            raise InputError(f"The {role} model {model.name} has changed since run {manifest.run}, {_START_ANEW}.")


def _refuse_other_code(manifest: Manifest, ready: SetUp, candidates: Sequence[Candidate]) -> None:
    """Only a system with both finished and waiting cells could be mixed. A cluster's nodes check for themselves."""
    kept = [cell for cell in manifest.cells if cell.state in RESULT_STATES]
    waiting = {(cell.system, cell.params) for cell in manifest.cells if cell.state not in RESULT_STATES}
    for one in candidates:
        if (one.entry.name, one.params) in waiting - set(ready.unready) and not (one.entry.control or ready.cluster):
            with suppress(CellFailedError):  # Its cells will say so.
                now = ready.instruments.launcher_of(ready.plan, one).version(one)
                if change := change_since(kept, one.entry.name, one.params, now):
                    raise InputError(f"The {change} since run {manifest.run}, {_START_ANEW}.")


def _reset(cell: CellRecord) -> CellRecord:
    cell.state, cell.info, cell.images, cell.note, cell.log_tail = "waiting", None, {}, "", ""
    cell.backends, cell.machine, cell.code, cell.packages = {}, None, "", {}
    return cell


def _note_resumption(manifest: Manifest, restarting: Sequence[CellRecord], ready: SetUp) -> None:
    if not restarting:
        return
    planned = {entry.name for entry in ready.plan.systems}
    if ready.instruments.gateway.started() and planned == {cell.system for cell in manifest.cells}:
        manifest.withdraw_notes("no_embedder")
    # A cluster's nodes each say what they are.
    now = manifest.machine if ready.cluster else describe_machine()
    changed = [f"{key} was then {now.get(key)}" for key, value in manifest.machine.items() if now.get(key) != value]
    numbers = ", ".join(str(cell.number) for cell in restarting)
    note = f"Resumed on {datetime.now(UTC):%Y-%m-%d %H:%M} UTC for these cells: {numbers}."
    if changed:
        manifest.machine_differed = True
        note += f" The machine differed: {'; '.join(changed)}."
        for cell in restarting:
            cell.machine = now
    if (software := describe_software()) != manifest.software:
        note += f" Other software measured them: commit {software.commit}, or other packages than the manifest names."
    manifest.add_note("resumed", note)
