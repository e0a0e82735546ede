"""`python -m memcurve.server.worker RUN` executes one queued run, so that serving never delays a timed call."""

import os
import select
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memcurve.api import measure
from memcurve.errors import CutShortError, InputError
from memcurve.home import Home
from memcurve.interrupts import shielded
from memcurve.plans.source import dotted
from memcurve.progress import Progress
from memcurve.remote.status import Activity
from memcurve.running.resume import resume_run
from memcurve.server.admission import admit, refuse_link_local_connections
from memcurve.server.lab import SERVER_STOPPED, Lab
from memcurve.server.settings import Policy
from memcurve_analysis.manifest import CellRecord, RunState
from memcurve_results.queue import Queue
from memcurve_results.record import ResultsError
from memcurve_suites.api import Advance
from memcurve_workloads.model import WorkloadError

_SAVE_EVERY_S = 1.0


class _SavedProgress(Progress):
    """Writes to the run's row in the queue: as a task starts, and then about once a second."""

    def __init__(self, queue: Queue, run: str) -> None:
        self._queue, self._run = queue, run
        self._activity = Activity()

    @contextmanager
    def task(self, label: str, steps: int | None, unit: str) -> Iterator[Advance]:
        stored_before, storing = self._activity.events_stored, unit == "events" and self._activity.cell is not None
        self._save(task=label, done=0, total=steps, unit=unit, per_second=None, seconds_left=None)
        start = saved = time.monotonic()
        done = 0

        def advance(more: int) -> None:
            nonlocal done, saved
            done += more
            if storing:
                self._activity.events_stored = stored_before + done
            if (now := time.monotonic()) - saved > _SAVE_EVERY_S and done:
                saved, rate = now, done / (now - start)
                self._save(done=done, per_second=rate, seconds_left=max(steps - done, 0) / rate if steps else None)

        yield advance

    def cell_started(self, cell: CellRecord, of: int) -> None:
        self._activity = Activity(warnings=self._activity.warnings)
        self._save(cell=cell.number, task="starting")

    def cell_ended(self, cell: CellRecord) -> None:
        self._activity = Activity(warnings=self._activity.warnings)
        self._save()

    def warn(self, message: str) -> None:
        self._save(warnings=[*self._activity.warnings, message])

    def _save(self, **changes: object) -> None:
        self._activity = self._activity.model_copy(update=changes)
        with shielded():
            self._queue.save_progress(self._run, self._activity.model_dump())


def main(run: str) -> None:
    sys.addaudithook(refuse_link_local_connections)
    home = Home.from_environment()
    with home.open_database() as database:
        lab = Lab(home, database, Policy.from_environment())
        with lab.queue.turn() as taken:
            # A run that the server has called off while this process loaded stays as it is in the queue.
            called_off = select.select([sys.stdin], [], [], 0)[0]
            if taken and not called_off and (body := lab.queue.claim(run)) is not None:
                _execute(lab, run, body.encode())


def _execute(lab: Lab, run: str, body: bytes) -> None:
    try:
        state = _measure(lab, run, body)
    except (InputError, ResultsError, WorkloadError) as error:
        lab.queue.finish(run, "failed", lab.uploads.without_folders(str(error)), bad_input=True)
    except CutShortError as error:
        lab.write_off(run, str(error))
    except Exception as error:
        traceback.print_exc()
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        lab.write_off(run, f"The lab itself failed ({cause}). The server's log says more.")
    else:
        job = lab.queue.job(run)
        if state == "cancelled" and not (job and job.cancelling):
            lab.write_off(run, SERVER_STOPPED)
        else:
            lab.queue.finish(run, state)


def _measure(lab: Lab, run: str, body: bytes) -> RunState:
    with suppress(KeyboardInterrupt):
        try:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            threading.Thread(target=_stop_with_the_server, name="server watcher", daemon=True).start()
            progress = _SavedProgress(lab.queue, run)
            if not body:
                return resume_run(run, None, lab.home, progress, labelled_only=True).manifest.state
            plan, _ = admit(body, lab.policy, lab.uploads)
            return measure(plan, dotted, progress, run_id=run, labelled_only=True).manifest.state
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
    return "cancelled"


def _stop_with_the_server() -> None:
    """Standard input closes when the server wants the run stopped, and when it ends, even by kill -9."""
    os.read(sys.stdin.fileno(), 1)
    # Sent to the main thread, so that a call in which it waits is broken off.
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


if __name__ == "__main__":
    main(sys.argv[1])
