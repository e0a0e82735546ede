"""`memcurve run --server`: a run on another lab, as if it were here."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from memcurve.cli.api_client import ApiClient
from memcurve.cli.terminal import TerminalProgress, printable
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.interrupts import interruptible, shielded
from memcurve.plans.data_sets import ensure_downloaded
from memcurve.plans.plan import SYNTHETIC, Plan, add_env
from memcurve.plans.source import Location
from memcurve.running.run import RunResult
from memcurve.server.status import RunStatus
from memcurve_results import bundle
from memcurve_results.seal import Seal
from memcurve_workloads.scenarios.names import files_in, is_path

_LOG_EVERY_S = 10


def run_on_server(plan: Plan, place: Callable[[Location], str]) -> RunResult:
    """Ctrl-C cancels the run, and still fetches what it has measured."""
    home, terminal = Home.from_environment(), TerminalProgress()
    if plan.out:
        _ensure_writable(plan.out)
    with closing(ApiClient(str(plan.server), place)) as api:
        api.confirm_access()
        run = _see_through(api, _with_uploads(api, plan, terminal), terminal)
        if not run.started:
            if run.state == "cancelled":
                raise KeyboardInterrupt
            raise (InputError if run.bad_input else ConnectionError)(printable(run.reason))
        out = plan.out or home.bundle(run.id)
        # A lab on this machine may have the same home, and has then written the bundle there itself.
        if plan.out or not (out / bundle.MANIFEST).exists():
            with terminal.task("fetching the bundle", None, ""):
                home.make_room(run.id, out)
                api.fetch_bundle(run.id, out)
                if fault := next(Seal.read(out).faults(out), None):
                    raise ConnectionError(f"The bundle from {plan.server} does not match its seal. {fault}")
    fetched = bundle.Bundle(out)
    return RunResult(fetched.manifest(), fetched.measurements(), out)


def _ensure_writable(out: Path) -> None:
    bundle.ensure_free(out)
    if not os.access(existing := next(folder for folder in (out, *out.parents) if folder.exists()), os.W_OK):
        raise InputError(f"{existing} cannot be written. Give --out a new folder that you can write.")


def _with_uploads(api: ApiClient, plan: Plan, terminal: TerminalProgress) -> dict[str, Any]:
    """Only the keys that the user set, so that the server's own defaults hold."""
    body = plan.model_dump(mode="json", exclude_unset=True, exclude_none=True, exclude={"server", "out"})
    add_env(body["systems"], plan.systems)
    for key in ("workload", "questions"):
        if body.get(key, SYNTHETIC) != SYNTHETIC:
            ensure_downloaded(Path(body[key]))
            with terminal.task(f"sending {Path(body[key]).name}", None, ""):
                body[key] = api.upload(Path(body[key]))
    if plan.scenarios:
        files = [file for choice in plan.scenarios if is_path(choice) for file in files_in(Path(choice))]
        body["scenarios"] = [*(choice for choice in plan.scenarios if not is_path(choice)), *map(api.upload, files)]
    return body


def _see_through(api: ApiClient, body: dict[str, Any], terminal: TerminalProgress) -> RunStatus:
    mirror, run = _Mirror(terminal), None
    try:
        with interruptible():
            # Otherwise a run could be queued whose id is never learnt.
            with shielded():
                run = api.submit(body)
            terminal.note(f"Run {run.id} is queued.")
            return mirror.follow(api, run)
    except KeyboardInterrupt:
        if run is None:
            raise
        api.cancel(run.id)
        terminal.warn("Cancelling. Press Ctrl-C again to leave without the results so far.")
        return mirror.follow(api, run)


class _Mirror:
    """Shows a remote run's progress as a local run would."""

    def __init__(self, terminal: TerminalProgress) -> None:
        self._terminal = terminal
        self._started: set[int] = set()
        self._ended: set[int] = set()
        self._warned = 0
        self._shown = ("", 0.0)

    def follow(self, api: ApiClient, run: RunStatus) -> RunStatus:
        try:
            for latest in api.follow(run.id):
                self._show(run := latest)
        finally:
            self._terminal.erase()
        return run

    def _show(self, run: RunStatus) -> None:
        progress, now = run.progress, time.monotonic()
        for warning in progress.warnings[self._warned :]:
            self._terminal.warn(warning)
        self._warned = len(progress.warnings)
        for cell in run.cells:
            if cell.state != "waiting" and cell.number not in self._started:
                self._started.add(cell.number)
                self._terminal.cell_started(cell, len(run.cells))
            if cell.state not in ("waiting", "running") and cell.number not in self._ended:
                self._ended.add(cell.number)
                self._terminal.cell_ended(cell)
        task, shown_at = self._shown
        if progress.task and (sys.stderr.isatty() or progress.task != task or now - shown_at > _LOG_EVERY_S):
            self._shown = progress.task, now
            self._terminal.show_task(progress.task, progress.done, progress.total, progress.unit, progress.per_second)
