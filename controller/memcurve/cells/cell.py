"""The `Cell` that suites are given: a launched system, with the collector and the gateway's meter on it."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property

from memcurve.cells.budget import Watchdog
from memcurve.cells.recorder import CellLedger, Recorder
from memcurve.cells.resting import rest_until_steady
from memcurve.launchers.base import Launched
from memcurve.models.gateway import Gateway, LocalGateway
from memcurve.progress import Progress
from memcurve_analysis.formatting import format_bytes, format_count, join_remarks
from memcurve_analysis.samples import (
    MemorySample,
    ModelSample,
    Moment,
    ReportedComponent,
    Sample,
    ServingSample,
    SizeSample,
)
from memcurve_collector.processes import load_between, read_clocks
from memcurve_collector.watch import DiskReading, Watcher
from memcurve_contract.client import CallError, Client, ConnectionLostError
from memcurve_contract.wire import Info
from memcurve_suites.api import Advance, CellFailedError, Phase
from memcurve_suites.common.options import FULL_REST_S

EXIT_WAIT_S = 2
"""How long a system whose connection broke is given to be seen dead."""

_TASKS: dict[Phase, tuple[str, str]] = {
    "warm": ("embedding", "texts"),
    "ingest": ("storing", "events"),
    "write": ("storing singly", "events"),
    "idle": ("resting", ""),
    "query": ("asking", "queries"),
}
# A system may count before compression, or count what it has reserved, so only a wide gap is a contradiction.
_CONTRADICTS_AT = 10
_REMARKABLE_AT = 2
_GROWN_AT = 1.1
_REMEDY = "Have it write under MEMCURVE_DATA, or name its folder in `watch`"
_WARMING = threading.Lock()
"""Cells that run side by side would each have the same texts embedded."""


class Meter:
    """One cell's account at the gateway."""

    def __init__(
        self, gateway: Gateway, cell: str, *, declared: bool, ledger: CellLedger, reranks: bool = False
    ) -> None:
        self._reranks = reranks
        self.gateway, self.cell, self.ledger = gateway, cell, ledger
        self._in_use = True if declared else None
        self._metered_from_start = not declared and gateway.metering()
        if self._metered_from_start:
            gateway.control.begin_phase(cell, "start", cached=False)

    def in_use(self) -> bool:
        """A system that declares no model uses one from its first call to the gateway on."""
        if self._in_use is None:
            gateway = self.gateway
            self._in_use = (
                gateway.control.end_phase(self.cell).calls > 0 if self._metered_from_start else gateway.started()
            )
            if self._in_use:
                gateway.start()
        return self._in_use

    def may_call(self) -> bool:
        """Whether a phase is to be metered. A system's first call may come in any."""
        return self.in_use() or self._metered_from_start

    def note_call(self) -> None:
        self._in_use = True
        self.gateway.start()

    @property
    def works_unseen(self) -> bool:
        """Whether the model runs outside the lab's own processes, and so perhaps on this machine's cores."""
        reranks_outside = self._reranks and not isinstance(self.gateway, LocalGateway)
        return reranks_outside or (self.in_use() and self._model_is_outside)

    @cached_property
    def _model_is_outside(self) -> bool:
        return not isinstance(self.gateway, LocalGateway) or self.gateway.control.describe().device == "remote"


class LiveCell:
    """Implements `memcurve_suites.api.Cell`."""

    def __init__(
        self,
        *,
        launched: Launched,
        client: Client,
        info: Info,
        watcher: Watcher,
        watchdog: Watchdog,
        recorder: Recorder,
        meter: Meter,
        progress: Progress,
        whole_in_sight: bool,
        least_rest_s: float,
        agents_at_once: int,
        connect: Callable[[int], Client],
    ) -> None:
        """`whole_in_sight` is whether the lab has started each of the system's processes itself."""
        self._whole_in_sight, self._disk_check = whole_in_sight, DiskCheck()
        self._least_rest_s = max(least_rest_s, info.idle_s)
        self._memory: MemorySample | None = None
        self._launched, self._watcher, self._meter = launched, watcher, meter
        self._recorder, self._progress, self._watchdog = recorder, progress, watchdog
        self.client, self.info, self.agent_salt = client, info, launched.agent_salt
        self.timed, self.agents_at_once, self._connect = recorder.subject.timed, agents_at_once, connect

    def connect(self, among: int) -> Client:
        return self._connect(among)

    def uses_embeddings(self) -> bool:
        return self._meter.in_use()

    def calls_chat_model(self) -> bool:
        return self._meter.ledger.system_has_called

    def unmetered(self) -> AbstractContextManager[None]:
        return self._watchdog.off_the_clock()

    @contextmanager
    def phase(self, name: Phase, stage: int, steps: int) -> Iterator[Advance]:
        doing, unit = _TASKS[name]
        self._recorder.flush()
        agents = self._recorder.population
        at = f"{format_count(agents)} x {format_count(stage)}" if agents else format_count(stage)
        with (
            self._progress.task(f"{at}: {doing}", steps, unit) as advance,
            self._meter.ledger.phase(name, stage, steps),
            self._metered(name, stage),
            self._sampled(name, stage) if self.timed else nullcontext(),
        ):
            yield advance

    @contextmanager
    def serving(self, stage: int, questions: int) -> Iterator[None]:
        if not self.timed:
            yield
            return
        with self._watchdog.off_the_clock():
            self._watcher.begin_touches()
        yield
        with self._watchdog.off_the_clock():
            touched = self._watcher.end_touches()
        self.record(ServingSample(stage=stage, questions=questions, **dict(touched)))

    def rest_until_steady(self, stage: int) -> None:
        if not self.timed:
            # What a system asks for may bear on its disk.
            time.sleep(self._least_rest_s)
            return
        # A system that waits for a model's reply looks steady.
        least_s = max(self._least_rest_s, FULL_REST_S * self.calls_chat_model())
        rest_until_steady(self._watcher, stage, least_s)

    def warm_embeddings(self, texts: Sequence[str]) -> None:
        # This is the lab's work, and would fall on the budget of whichever system came first.
        with self._watchdog.off_the_clock(), _WARMING:
            self._meter.gateway.control.warm(self._meter.cell, texts)

    def record(self, sample: Sample) -> None:
        self._recorder.record(sample)

    def record_memory(self, stage: int, moment: Moment) -> None:
        self._memory = self._watcher.read_memory(stage, moment)
        self.record(self._memory)

    def record_size(
        self, stage: int, moment: Moment, components: list[ReportedComponent] | None, components_note: str
    ) -> None:
        has_events = moment != "baseline" and not self.info.keeps_nothing
        disk = self._disk_check.checked(self._watcher.read_disk(), components or [], has_events=has_events)
        memory = self._memory if has_events and not self._whole_in_sight else None
        if components and self._launched.parts:
            components = [one.model_copy(update={"part": one.name.partition("/")[0]}) for one in components]
        self.record(
            SizeSample(
                stage=stage,
                moment=moment,
                disk_watched=disk.watched,
                disk_bytes=disk.bytes,
                disk_note=disk.note,
                disk_parts=disk.parts,
                disk_roles=disk.roles,
                database=disk.database,
                stores=disk.stores,
                components=components,
                components_note=components_note,
                ram_unseen=bool(memory and exceeds_memory(components or [], "ram", memory)),
                vram_unseen=bool(memory and exceeds_memory(components or [], "vram", memory)),
            )
        )

    def ensure_alive(self, after: CallError) -> None:
        lost = isinstance(after, ConnectionLostError)
        if failure := self._launched.ending(EXIT_WAIT_S if lost else 0):
            raise failure
        try:
            if lost:
                self.client.info()
        except CallError as error:
            raise CellFailedError(f"the system no longer answers: {error}", error.outcome) from error

    def finish_stage(self, stage: int) -> None:
        self._recorder.finish_stage(stage)

    @contextmanager
    def _metered(self, phase: Phase, stage: int) -> Iterator[None]:
        if phase == "idle" or not self._meter.may_call():
            yield
            return
        gateway, cell = self._meter.gateway, self._meter.cell
        known = self.uses_embeddings()
        # A cache that was not warmed would make later repeats quicker than the first.
        gateway.control.begin_phase(cell, phase, cached=known and phase in ("warm", "ingest"))
        yield
        usage = gateway.control.end_phase(cell)
        if not known and (usage.calls or usage.failed):
            self._meter.note_call()
        elif not (known or usage.reranking):
            return
        spent = usage.model_dump(exclude={"failed", "doubt"})
        self.record(ModelSample(stage=stage, phase=phase, gateway_ram_bytes=gateway.control.ram_bytes(), **spent))
        # A system that hides the failure would be blamed for what it could not find.
        if usage.failed:
            raise CellFailedError(f"the embedding model was out for {usage.failed:,} of the system's calls")
        if usage.reranking and usage.reranking.failed:
            raise CellFailedError(f"the reranker failed for {usage.reranking.failed:,} of the system's calls")
        if usage.doubt:
            raise CellFailedError(usage.doubt)

    @contextmanager
    def _sampled(self, phase: Phase, stage: int) -> Iterator[None]:
        watch = self._launched.watch
        pids = [service.pid for service in watch.services]
        before = read_clocks(watch.pid, *pids)
        self._watcher.begin_phase(stage, phase)
        yield
        peak = self._watcher.end_phase(stage, "query" if phase == "query" else "ingest")
        if phase == "warm" or phase == "idle":
            return
        after = read_clocks(watch.pid, *pids)
        cpu_s = peak.activity.cpu_s if peak.activity and not self._works_unseen() else None
        self.record(peak)
        self.record(load_between(before, after, stage, phase, cpu_s))

    def _works_unseen(self) -> bool:
        """Whether a model or a database may be working for the system where no CPU time is counted."""
        watch = self._launched.watch
        if self._meter.ledger.system_has_called:
            return True
        return self._meter.works_unseen or bool(watch.database and watch.pid and not watch.containers)


class DiskCheck:
    """Holds the disk's readings against the system's own account, for one start of it."""

    def __init__(self) -> None:
        self._last: tuple[DiskReading, int] | None = None
        """The first reading since which no watched file has changed, and what the system then reported."""

    def checked(self, disk: DiskReading, components: Sequence[ReportedComponent], *, has_events: bool) -> DiskReading:
        """Without its sizes, if the system's store cannot be in what was watched."""
        if disk.bytes is None:
            return disk
        on_disk = [one.bytes for one in components if one.where == "disk"]
        reported = sum(filter(None, on_disk))
        # Lengths, since a sparse file is longer than its blocks, and an empty folder has blocks.
        seen = disk.bytes if disk.file_bytes is None else disk.file_bytes
        if self._last is None or _state(self._last[0]) != _state(disk):
            self._last = disk, reported
        gap = f"the system reports {format_bytes(reported)} on disk, and the watched files hold {format_bytes(seen)}"
        if reported > _CONTRADICTS_AT * seen:
            why = gap
        elif disk.changed_ns and reported > _GROWN_AT * self._last[1]:
            why = f"the system's own figure has grown to {format_bytes(reported)}, and no watched file has changed"
        elif None in on_disk and has_events and not seen:
            why = "the system says that it keeps its data on disk, and the watched files are empty"
        elif reported > _REMARKABLE_AT * seen:
            return disk.model_copy(update={"note": join_remarks(disk.note, gap)})
        else:
            return disk
        return disk.model_copy(update={"bytes": None, "parts": {}, "roles": {}, "note": f"{why}. {_REMEDY}"})


def exceeds_memory(components: Sequence[ReportedComponent], where: str, memory: MemorySample) -> bool:
    """Whether the system reports far more in RAM, or in VRAM, than the watched processes hold there."""
    seen = memory.vram_bytes if where == "vram" else memory.ram_bytes
    if seen is None:
        return False
    mapped = memory.mapped_file_bytes or 0 if where == "ram" else 0
    return sum(one.bytes or 0 for one in components if one.where == where) > _CONTRADICTS_AT * (seen + mapped)


def _state(disk: DiskReading) -> tuple[int | None, ...]:
    return disk.bytes, disk.file_bytes, disk.changed_ns
