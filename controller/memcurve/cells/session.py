"""Starting one cell's system and putting the instruments on it, as often as its suite asks."""

import gc
import json
import shutil
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from memcurve.cells.budget import Watchdog
from memcurve.cells.cell import EXIT_WAIT_S, LiveCell, Meter
from memcurve.cells.data_files import overwrite, texts_in_files
from memcurve.cells.recorder import Recorder
from memcurve.cells.stopping import Stop
from memcurve.launchers.base import Launched, LaunchRequest
from memcurve.launchers.clients import key_masker, open_client, wait_until_ready
from memcurve.launchers.instruments import Instruments
from memcurve.launchers.reranking import reranked
from memcurve.models.chat_setup import reading_record, settled_options
from memcurve.models.chats import GatewayChat
from memcurve.models.reranker import rank
from memcurve.plans.candidates import suite_plan
from memcurve.plans.plan import Plan
from memcurve.plans.versions import change_since
from memcurve.progress import Progress
from memcurve_analysis.controls import Control
from memcurve_analysis.formatting import format_count
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measuring import subject_of
from memcurve_analysis.samples import LedgerPhase
from memcurve_contract.client import CallError, Client, ConnectionLostError
from memcurve_results.database import StoredRun
from memcurve_suites.api import Advance, CellFailedError, NotMeasurableError, PlanEndsError, SuitePlan
from memcurve_suites.common.options import AGENTS_AT_ONCE
from memcurve_suites.common.reading.reader import Reader
from memcurve_suites.common.script import Script, Stage


@dataclass(slots=True, kw_only=True)
class Session:
    """Implements `memcurve_suites.api.Lab`: one cell, from its first start to its end."""

    whole_plan: Plan
    instruments: Instruments
    manifest: Manifest
    stored: StoredRun
    record: CellRecord
    recorder: Recorder
    request: LaunchRequest
    meter: Meter
    progress: Progress
    stop: Stop
    cells_at_once: int
    plan: SuitePlan[Any] = field(init=False)
    cell: LiveCell = field(init=False)
    _launched: Launched = field(init=False)
    _launch: ExitStack = field(default_factory=ExitStack)
    _attachment: ExitStack = field(default_factory=ExitStack)
    _ready_at: float = 0
    _stages_at_start: int | None = None
    """How many were finished when the system was last started."""
    _budget_started: float | None = None

    def __post_init__(self) -> None:
        self.plan = suite_plan(self.whole_plan)

    def run(self, script: Script) -> None:
        """Measures the stages up to the system's `until`. Raises CellFailedError."""
        by_agents, until = self.whole_plan.outline.agents, self.until
        stages = [stage for stage in script.stages if by_agents or until is None or stage.size <= until]
        whole = len(stages) == len(script.stages)
        with self._launch, self._attachment:
            try:
                if control := self.request.candidate.entry.control:
                    self._play(control, script, stages)
                elif script.afresh:
                    for stage in stages:
                        self.recorder.started_for = stage.size
                        self.whole_plan.chosen_suite.run(self, replace(script, stages=[stage]))
                elif stages:
                    self.whole_plan.chosen_suite.run(self, replace(script, stages=stages))
            except PlanEndsError:
                # It is no failure of the system's, so its log is not to be kept.
                whole = False
        if not whole:
            raise PlanEndsError
        if left := [stage.size for stage in stages if stage.size not in self.recorder.finished_stages]:
            raise CellFailedError(f"the suite did not call finish_stage({left[0]})")

    def _play(self, control: Control, script: Script, stages: Sequence[Stage]) -> None:
        samples_of = self.whole_plan.chosen_suite.control
        assert samples_of
        for stage in stages:
            with self.task(f"{format_count(stage.size)}: handing over evidence", None, ""):
                for sample in samples_of(self.plan, script, stage, control):
                    self.recorder.record(sample)
            self.recorder.events = stage.record.events
            self.recorder.finish_stage(stage.size)

    @property
    def until(self) -> int | None:
        return self.request.candidate.entry.until

    @property
    def instructions(self) -> str:
        return self.request.candidate.instructions

    @property
    def address(self) -> tuple[str, str | None]:
        return self._launched.url, self.request.candidate.token

    @property
    def can_be_killed(self) -> bool:
        return self._launched.revival is not None

    @property
    def can_be_edited(self) -> bool:
        return self.can_be_killed and bool(self._own_paths()) and not self._launched.watch.containers

    def start(self, events_an_agent: int = 0) -> LiveCell:
        self._attachment.close()
        self._launch.close()
        finished = len(self.recorder.finished_stages)
        if self._stages_at_start is not None and self.request.folder.exists():
            shutil.rmtree(self.request.folder)
        # Within one stage, events are counted over all starts.
        if finished != self._stages_at_start:
            self.recorder.events, self._stages_at_start = 0, finished
        if events_an_agent:
            self.recorder.begin_population(events_an_agent)
        self._attach(self._launch.enter_context(self._launching()))
        return self.cell

    def kill(self) -> None:
        assert self._launched.revival
        self._launched.revival.kill()

    def restart(self) -> float:
        assert self._launched.revival
        self._attachment.close()
        start = time.monotonic()
        try:
            self._attach(self._launched.revival.restart())
        except CellFailedError as failure:
            if failure.outcome == "stopped":
                raise
            # The cell goes on, so the log is this trial's and not the cell's.
            said = key_masker(self.request.candidate)(f"{failure}\n{self.record.log_tail}").strip().splitlines()
            self.record.log_tail = ""
            raise CellFailedError(" … ".join(dict.fromkeys((said[0], said[-1]))), failure.outcome) from failure
        return self._ready_at - start

    def on_disk(self, texts: Collection[str]) -> dict[str, list[str]]:
        watch, paths = self._launched.watch, self._paths()
        # A database that no folder holds is as much out of sight as a container's volume.
        if not paths or watch.spoiled or watch.containers or (watch.database and not watch.services):
            raise NotMeasurableError("the lab cannot read all of its files")
        try:
            return texts_in_files(paths, texts)
        except OSError as error:
            raise NotMeasurableError(f"the lab cannot read all of its files: {error.strerror}") from error

    def edit(self, old: bytes, new: bytes) -> int:
        return overwrite(self._own_paths(), old, new)

    def increment(self, way: Literal["naive", "safe"], processes: int, each: int) -> Mapping[str, Any]:
        manifest, run_module = self.request.candidate.manifest, self._launched.run_module
        if not (manifest and manifest.family and run_module):
            return {"family": None}
        arguments = ["memcurve_adapters.contention", manifest.family, way, str(processes), str(each)]
        return {"family": manifest.family, **json.loads(run_module(arguments, self.plan.options.timeout_s))}

    def task(self, label: str, steps: int | None, unit: str) -> AbstractContextManager[Advance]:
        return self.progress.task(label, steps, unit)

    @contextmanager
    def step(self, stage: int, agents: int) -> Iterator[None]:
        self.recorder.begin_step(stage, agents)
        yield
        # The ledger closes with each step, as it does with each stage.
        self.recorder.before_stage_ends(stage, whole=True)

    def stop_stage(self, stage: int) -> None:
        self.recorder.finish_stage(stage, "stopped", self.recorder.stopped_because(PlanEndsError()))

    def connect(self, among: int = 1) -> Client:
        # A call may wait behind all others, and must not time out where it would not by itself.
        timeout_s = self.plan.options.timeout_s * among * self.cells_at_once
        client = self.stop.covering(open_client(self.request.candidate, self._launched, timeout_s))
        if hits := self.request.candidate.rerank:
            return reranked(client, hits, partial(rank, self.meter.gateway, self.meter.cell))
        return client

    def chat(self, phase: LedgerPhase) -> GatewayChat:
        if not (chat := self.meter.ledger.chat("reader", phase)):
            raise CellFailedError("the suite needs the reader's model. Name one with --reader")
        return chat

    def reader(self) -> Reader | None:
        if not self.plan.has_reader:
            return None
        options = settled_options(self.plan.options.reading, self.manifest)
        self.manifest.reader = reading_record("reader", options, self.manifest)
        return Reader(self.chat("read"), options)

    def _paths(self) -> list[Path]:
        watch = self._launched.watch
        return [*watch.paths, *(path for service in watch.services for path in service.paths)]

    def _own_paths(self) -> list[Path]:
        """Only those that the lab made for this cell."""
        return [path for path in self._paths() if path.resolve().is_relative_to(self.request.folder.resolve())]

    def _launching(self) -> AbstractContextManager[Launched]:
        launcher, record = self.instruments.launcher_of(self.whole_plan, self.request.candidate), self.record
        now = launcher.version(self.request.candidate)
        # A suite may start a cell's system several times.
        measured = [cell for cell in self.manifest.cells if cell.state in ("done", "stopped") or cell is record]
        if change := change_since(measured, record.system, record.params, now):
            raise CellFailedError(f"the {change} since the run began. Restore that and resume, or start a new run")
        record.code, record.packages = now.code, dict(now.packages)
        return launcher.launch(self.request)

    def _attach(self, launched: Launched) -> None:
        self._launched = launched
        self.cell = self._attachment.enter_context(self._instrumented(launched))

    @contextmanager
    def _instrumented(self, launched: Launched) -> Iterator[LiveCell]:
        """Waits until the system is ready. A call that fails within becomes the cell's failure."""
        record, recorder = self.record, self.recorder
        with self.connect() as client, _blaming(launched, record), _short_collections():
            record.images, record.backends = dict(launched.images), dict(launched.backends)
            info = wait_until_ready(launched, client)
            self._ready_at = time.monotonic()
            if record.info is None:
                record.info = info.model_dump()
                recorder.subject = subject_of(self.manifest, record)
                self.stored.save_manifest(self.manifest)
            with (
                self.instruments.collector.watch(launched.watch) as watcher,
                Watchdog(self.whole_plan.budget, watcher, client, self.progress.warn, self._budget_started) as watchdog,
            ):
                recorder.on_sample = watchdog.notice
                cell = LiveCell(
                    launched=launched,
                    client=client,
                    info=info,
                    watcher=watcher,
                    watchdog=watchdog,
                    recorder=recorder,
                    meter=self.meter,
                    progress=self.progress,
                    whole_in_sight=all(member.use for member in self.request.candidate.entry.members),
                    least_rest_s=self.request.candidate.least_rest_s,
                    agents_at_once=1 if self.whole_plan.timed else self.plan.options.agents_at_once or AGENTS_AT_ONCE,
                    connect=self.connect,
                )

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
