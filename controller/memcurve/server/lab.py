"""The lab behind a server: its runs, what can be done with them, and a worker for each queued one in turn."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy.exc import OperationalError

from memcurve.bundles.outputs import write_outputs
from memcurve.home import Home
from memcurve.plans.kept import has_kept_plan
from memcurve.remote.status import RunStatus, describe, in_state
from memcurve.running.run import new_run_id
from memcurve.server.admission import admit
from memcurve.server.settings import Policy
from memcurve.server.uploads import Uploads
from memcurve.upkeep.deletion import note_uploads
from memcurve_analysis.manifest import Manifest, RunState
from memcurve_analysis.places import spanning_rows
from memcurve_results.database import Database
from memcurve_results.queue import Job, Queue

SERVER_STOPPED = "The server stopped while this run was going. Resume it, or post it again."
_KILLED = "The process of this run was killed. `memcurve resume` takes it up again."
_POLL_S = 0.5
_GRACE_S = 300
_log = logging.getLogger(__name__)


class Lab:
    """Safe to use from several threads."""

    def __init__(self, home: Home, database: Database, policy: Policy) -> None:
        self.home, self.database, self.policy = home, database, policy
        self.queue, self.uploads = Queue(database.engine), Uploads(home)
        self.closing = threading.Event()

    def submit(self, body: bytes) -> str:
        """Queues a plan and returns its run's id. Raises RefusedError."""
        plan, _ = admit(body, self.policy, self.uploads)
        self.uploads.read_if_small(plan)
        run = new_run_id()
        while self.status(run):
            run = new_run_id()
        note_uploads(self.home, run, body.decode())
        self.queue.add(run, body.decode(), list(dict.fromkeys(entry.name for entry in plan.systems)))
        return run

    def status(self, run: str) -> RunStatus | None:
        return next((self._describe(*found) for found in self.queue.look_up([run])), None)

    def run_ids(self, *, going: bool = False) -> list[str]:
        """Newest first. `going` keeps those that are queued or running."""
        runs = self.queue.run_ids()[::-1]
        if not going:
            return runs
        wanted = {job.run for job in self.queue.unfinished()}
        wanted |= {folder.name for folder in self.home.scratch("").glob("*") if self.home.is_running(folder.name)}
        return [run for run in runs if run in wanted]

    def statuses(self, runs: Sequence[str]) -> list[RunStatus]:
        """Newest first."""
        found = self.queue.look_up(runs)
        # An id tells the time only to the second.
        return sorted((self._describe(*parts) for parts in found), key=lambda status: status.submitted, reverse=True)

    def write_off(self, run: str, reason: str) -> None:
        """Ends a run whose worker could not: as failed, or as cancelled if that was asked for. Results are kept."""
        ((job, manifest),) = self.queue.look_up([run])
        if job is None or job.state not in ("queued", "running"):
            return
        if self.home.is_running(run):
            self.queue.finish(run, "failed", "Another process is running it.")
            return
        self.home.clear_scratch(run)
        state: RunState = "cancelled" if job.cancelling else "failed"
        if manifest and manifest.state == "done":
            self.queue.finish(run, "done")
            return
        try:
            if manifest:
                manifest = in_state(manifest, state)
                manifest.finished = manifest.finished or datetime.now(UTC)
                stored = self.database.run(run)
                stored.reopen(manifest, [])
                stored.add_measurements(
                    spanning_rows(manifest, stored.measurements(), stored.samples("query"), stored.cell_samples)
                )
                self.home.make_room(run, out := Path(manifest.plan.get("out") or self.home.bundle(run)))
                write_outputs(stored, out)
        finally:
            self.queue.finish(run, state, reason)

    def _describe(self, job: Job | None, manifest: Manifest | None) -> RunStatus:
        """Unless the queue is in charge of a run, its state is its manifest's, and so its report's."""
        if job and (manifest is None or job.state in ("queued", "running")):
            return describe(job, manifest).model_copy(update={"cancelling": job.state == "running" and job.cancelling})
        assert manifest, "a run has a job or a manifest"
        killed = False
        if manifest.state == "running" and not self.home.is_running(manifest.run):
            # It may have ended properly since it was read.
            manifest = self.database.run(manifest.run).manifest()
            if killed := manifest.state == "running":
                manifest = in_state(manifest, "failed")
        unfinished = manifest.state in ("failed", "cancelled")
        resumable = bool(unfinished and job and job.state != "done" and has_kept_plan(self.home, manifest.run))
        if job:
            told = {"state": manifest.state, "reason": job.reason if unfinished else "", "cancelling": True}
            job = job.model_copy(update=told)
        status = describe(job, manifest)
        reason = _KILLED if killed and not (job and job.reason) else status.reason
        return status.model_copy(update={"resumable": resumable, "reason": reason})


@contextmanager
def dispatching(lab: Lab) -> Iterator[None]:
    """Works through the queue. At the end the run in hand is stopped, and has cleaned up."""
    thread = threading.Thread(target=_dispatch, args=[lab], name="dispatcher")
    thread.start()
    try:
        yield
    finally:
        lab.closing.set()
        thread.join()


def _dispatch(lab: Lab) -> None:
    while not lab.closing.is_set():
        try:
            if run := _next_run(lab):
                _supervise(lab, run)
        except OperationalError:
            _log.warning("The results database does not answer; the queue waits for it.")
            lab.closing.wait(10 * _POLL_S)
        except Exception:
            _log.exception("The queue could not go on, and tries again.")
            lab.closing.wait(10 * _POLL_S)
        lab.closing.wait(_POLL_S)


def _next_run(lab: Lab) -> str | None:
    if not lab.queue.unfinished():
        return None
    with lab.queue.turn() as taken:
        # A living worker, of this server or another, would have the turn.
        for job in lab.queue.unfinished() if taken else []:
            if job.state == "queued":
                return job.run
            lab.write_off(job.run, SERVER_STOPPED)
    return None


def _supervise(lab: Lab, run: str) -> None:
    env = os.environ | lab.policy.environment
    # -P keeps the current folder off the import path. In its own session, Ctrl-C reaches it only through the server.
    command = [sys.executable, "-P", "-m", "memcurve.server.worker", run]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, start_new_session=True) as worker:
        while worker.poll() is None and not lab.closing.is_set() and not _cancelling(lab, run):
            time.sleep(_POLL_S)
        try:
            # Closes its input, on which it sends itself SIGTERM once it is ready to clean up after one.
            worker.communicate(timeout=_GRACE_S)
        except subprocess.TimeoutExpired:
            worker.kill()
    if status := worker.returncode:
        ending = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        lab.write_off(run, f"The process of this run {ending}. Check the server's log and memory, and resume it.")


def _cancelling(lab: Lab, run: str) -> bool:
    with suppress(OperationalError):
        return (job := lab.queue.job(run)) is not None and job.cancelling
    return False
