"""The collector in the caller's own process."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

import psutil

from memcurve_analysis.samples import Activity, DatabaseSize, MemorySample, Moment
from memcurve_collector.disk import read_files
from memcurve_collector.gpu import Gpus
from memcurve_collector.memory import Member, PeakSampler, Unwatched
from memcurve_collector.processes import unlinked_files, watch_process_tree
from memcurve_collector.stores import read_store
from memcurve_collector.system import SystemProbe, work_between
from memcurve_collector.watch import CollectorError, DiskReading, Watcher, WatchSpec

if TYPE_CHECKING:
    from memcurve_collector.engine import ContainerGroup

_NO_PROCESS = "no process or container is watched; give `watch: {pid: …}` or `watch: {containers: […]}` in a plan"
_DATABASE_ELSEWHERE = "the watched database is larger than the watched files; watch its container or folder too"


class LocalCollector:
    """Implements `Collector`."""

    @contextmanager
    def watch(self, spec: WatchSpec) -> Iterator[Watcher]:
        with closing(LocalWatcher(spec)) as watcher:
            yield watcher


class LocalWatcher:
    """Implements `Watcher`."""

    def __init__(self, spec: WatchSpec) -> None:
        self._spec, self._gpus = spec, Gpus()
        self._containers: ContainerGroup | None = None
        if spec.containers:
            from memcurve_collector import engine  # The SDK is slow to import, and most watches have no container.

            aliases = {service.container: service.name for service in spec.services if service.container}
            self._containers = engine.ContainerGroup(spec.containers, labelled_only=spec.labelled_only, aliases=aliases)
        # A budget's watchdog takes readings while peaks are being sampled.
        self._system, self._readings, self._reading = self.new_probe(), self.new_probe(), threading.Lock()
        self._sampling = ExitStack()
        self._phase: tuple[str, Activity, PeakSampler] | None = None

    def new_probe(self) -> SystemProbe:
        """One that shares no state with the sampling of peaks."""
        spec = self._spec
        members = self._containers.members() if self._containers else {}
        if spec.pid is not None and not any(member.own([spec.pid]) for member in members.values()):
            members[f"process {spec.pid}"] = _process_tree(spec.pid)
        members |= {service.name: _process_tree(service.pid) for service in spec.services if service.pid}
        if spec.spoiled or not members:
            return SystemProbe({"": Unwatched(spec.spoiled if members else _NO_PROCESS)}, self._gpus, by_part=False)
        return SystemProbe(members, self._gpus, by_part=bool(spec.containers or spec.services))

    def begin_phase(self, stage: int, phase: str) -> None:
        self._sampling.close()
        self._phase = phase, self._system.activity(), self._sampling.enter_context(PeakSampler(self._system))

    def end_phase(self, stage: int, moment: Moment) -> MemorySample:
        if self._phase is None:
            raise CollectorError("no phase has begun")
        (phase, before, sampler), self._phase = self._phase, None
        self._sampling.close()
        work = work_between(before, self._system.activity())
        return MemorySample(stage=stage, moment=moment, phase=phase, activity=work, **dict(sampler.peak))

    def read_memory(self, stage: int, moment: Moment) -> MemorySample:
        with self._reading:
            return MemorySample(stage=stage, moment=moment, **dict(self._readings.read()))

    def read_disk(self) -> DiskReading:
        files, spec = self.read_files(), self._spec
        if not spec.spoiled:
            files.stores = [read_store(one.name, one.store) for one in spec.services if one.store and one.store.probe]
        if not spec.database:
            return files
        if spec.spoiled:
            database = DatabaseSize(note=spec.spoiled)
        else:
            from memcurve_collector.postgres import database_size  # As slow to import, and as seldom needed.

            database = database_size(spec.database, spec.database_password)
        if files.watched:
            if files.file_bytes is not None and (database.bytes or 0) > files.file_bytes and not spec.services:
                return DiskReading(watched=True, note=_DATABASE_ELSEWHERE, database=database)
            return files.model_copy(update={"database": database})
        database.is_the_disk = True
        if database.bytes is None:
            return DiskReading(watched=True, note=database.note, database=database)
        note = f"without WAL: {database.note}" if database.wal_bytes is None else ""
        return DiskReading(watched=True, bytes=database.bytes + (database.wal_bytes or 0), note=note, database=database)

    def read_files(self) -> DiskReading:
        """Paths and containers alone. Unlike asking its database, this costs the system nothing."""
        spec, files = self._spec, read_files(self._spec, self._containers)
        # A back end's deleted files, such as old logs, would count under no role.
        own = [(one.name, one.pid, one.paths) for one in spec.services if not one.store]
        for name, pid, paths in [("", spec.pid, spec.paths), *own]:
            if pid and paths and files.bytes is not None:
                unlinked = unlinked_files(pid, paths)
                size = sum(status.st_blocks for status in unlinked) * 512
                files.bytes += size
                files.file_bytes = (files.file_bytes or 0) + sum(status.st_size for status in unlinked)
                files.changed_ns = max([files.changed_ns, *(status.st_ctime_ns for status in unlinked)])
                if name in files.parts:
                    files.parts[name] += size
        return files

    def close(self) -> None:
        self._sampling.close()


def _process_tree(pid: int) -> Member:
    try:
        return watch_process_tree(pid)
    except (psutil.Error, ValueError):
        return Unwatched(f"process {pid} is gone, or may not be read")
