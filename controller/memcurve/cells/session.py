"""Starting one cell's system and putting the instruments on it, as often as its suite asks."""

import gc
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from memcurve.cells.budget import Watchdog
from memcurve.cells.cell import EXIT_WAIT_S, LiveCell, Meter
from memcurve.cells.recorder import Recorder
from memcurve.launchers.base import Launched, LaunchRequest
from memcurve.launchers.clients import open_client, wait_until_ready
from memcurve.launchers.site import Site
from memcurve.models.chats import GatewayChat
from memcurve.models.reading import reading_record, settled_options
from memcurve.plans.plan import Plan
from memcurve.plans.versions import change_since
from memcurve.progress import Progress
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.recomputing import subject_of
from memcurve_analysis.samples import LedgerPhase
from memcurve_contract.client import CallError, Client, ConnectionLostError
from memcurve_models.chat.settings import Role
from memcurve_results.database import StoredRun
from memcurve_suites.api import CellFailedError
from memcurve_suites.common.reading.reader import Reader


class _BudgetedCell(LiveCell):
    """Filling the embedding cache is the lab's work, and would fall on whichever system came first."""

    watchdog: Watchdog

    def warm_embeddings(self, texts: Sequence[str]) -> None:
        with self.watchdog.off_the_clock():
            super().warm_embeddings(texts)


@dataclass(slots=True, kw_only=True)
class Session:
    """One cell, from its first start to its end."""

    plan: Plan
    site: Site
    manifest: Manifest
    stored: StoredRun
    record: CellRecord
    recorder: Recorder
    request: LaunchRequest
    meter: Meter
    progress: Progress
    ready_at: float = 0
    """When the system last became ready, by `time.monotonic`."""
    _budget_started: float | None = None

    def launch(self) -> AbstractContextManager[Launched]:
        launcher, record = self.site.launcher_of(self.plan, self.request.candidate), self.record
        now = launcher.version(self.request.candidate)
        # A suite may start a cell's system several times.
        measured = [cell for cell in self.manifest.cells if cell.state in ("done", "stopped") or cell is record]
        if change := change_since(measured, record.system, record.params, now):
            raise CellFailedError(f"the {change} since the run began. Restore that and resume, or start a new run")
        record.code, record.packages = now.code, dict(now.packages)
        return launcher.launch(self.request)

    def connect(self, launched: Launched) -> Client:
        return open_client(self.request.candidate, launched, self.plan.options.timeout_s)

    def chat(self, role: Role, phase: LedgerPhase) -> GatewayChat | None:
        """The plan's model in that role, if it has one. Its spending enters the ledger as each stage ends."""
        return self.meter.ledger.chat(role, phase) if self.meter.ledger else None

    def reader(self) -> Reader | None:
        """For a suite that reads inside its cells."""
        if not (chat := self.chat("reader", "read")):
            return None
        options = settled_options(self.plan.options.reading, self.manifest)
        self.manifest.reader = reading_record("reader", options, self.manifest)
        return Reader(chat, options)

    @contextmanager
    def attach(self, launched: Launched) -> Iterator[LiveCell]:
        """Waits until the system is ready. A call that fails within becomes the cell's failure."""
        record, recorder = self.record, self.recorder
        with self.connect(launched) as client, _blaming(launched, record), _short_collections():
            record.images, record.backends = dict(launched.images), dict(launched.backends)
            info = wait_until_ready(launched, client)
            self.ready_at = time.monotonic()
            if record.info is None:
                record.info = info.model_dump()
                recorder.subject = subject_of(self.manifest, record)
                self.stored.save_manifest(self.manifest)
            with (
                self.site.collector.watch(launched.watch) as watcher,
                Watchdog(self.plan.budget, watcher, client, self.progress.warn, self._budget_started) as watchdog,
            ):
                recorder.on_sample = watchdog.notice
                cell = _BudgetedCell(
                    launched=launched,
                    client=client,
                    info=info,
                    watcher=watcher,
                    recorder=recorder,
                    meter=self.meter,
                    progress=self.progress,
                    whole_in_sight=all(member.use for member in self.request.candidate.entry.members),
                )
                cell.watchdog = watchdog
                try:
                    yield cell
                finally:
                    self._budget_started = watchdog.started


@contextmanager
def _blaming(launched: Launched, record: CellRecord) -> Iterator[None]:
    """Finds out why a cell failed while the system is still as the failure left it."""
    try:
        yield
    except CallError as error:
        failure = launched.ending(EXIT_WAIT_S if isinstance(error, ConnectionLostError) else 0)
        record.log_tail = launched.log_tail()
        raise failure or CellFailedError(str(error), error.outcome) from error
    except CellFailedError:
        record.log_tail = launched.log_tail()
        raise


@contextmanager
def _short_collections() -> Iterator[None]:
    """A full garbage collection of the lab's own heap, inside a timed call, would read as the system's latency."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
