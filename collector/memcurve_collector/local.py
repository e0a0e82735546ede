"""The collector in the caller's own process: one system's figures, as sums over its processes, containers and files."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from memcurve_analysis.samples import Activity, DatabaseSize, MemoryReading, MemorySample, Moment, TouchedFiles
from memcurve_collector.containers import OutOfSightError
from memcurve_collector.folders import Counted, allocated_bytes, bytes_by_role, files_in
from memcurve_collector.gpu import Gpus, VramUnknownError
from memcurve_collector.memory import SIZES, Member, PeakSampler, Unwatched
from memcurve_collector.processes import unlinked_files, watch_process_tree
from memcurve_collector.stores import read_store
from memcurve_collector.touches import OwnFile, Touches, UnseenError, own_files
from memcurve_collector.watch import CollectorError, DiskReading, Service, Watcher, WatchSpec

if TYPE_CHECKING:
    from memcurve_collector.engine import ContainerGroup

_NO_PROCESS = "no process or container is watched; give `watch: {pid: …}` or `watch: {containers: […]}` in a plan"
_NO_FILES = "no path or container is watched; give `watch: {path: …}` or `watch: {containers: […]}` in a plan"
_DATABASE_ELSEWHERE = "the watched database is larger than the watched files; watch its container or folder too"
_COUNTERS = {"cpu_s": "cpu_note", "block_read_bytes": "block_note", "block_write_bytes": "block_note"}


class SystemProbe:
    """Implements `MemoryProbe`. With `by_part`, each member is also given by its name."""

    def __init__(self, members: Mapping[str, Member], gpus: Gpus, *, by_part: bool) -> None:
        self._members, self._gpus, self._by_part = members, gpus, by_part

    def read(self) -> MemoryReading:
        return self._whole({name: member.read() for name, member in self._members.items()})

    def sample(self, peak: int) -> MemoryReading:
        # The peak of a sum says nothing of what one of several members may leave unconfirmed.
        own_peak = peak if len(self._members) == 1 else 0
        return self._whole({name: member.sample(own_peak) for name, member in self._members.items()})

    def activity(self) -> Activity:
        """The work since each member started."""
        parts = {name: member.activity() for name, member in self._members.items()}
        return Activity(**_sums(parts, _COUNTERS), parts=parts if self._by_part else {})

    def pids(self) -> list[int]:
        """Raises UnseenError unless every member's are in sight."""
        pids = {name: member.pids() for name, member in self._members.items()}
        for name, own in pids.items():
            if not own:
                raise UnseenError(self._members[name].read().note)
        return [pid for own in pids.values() for pid in own]

    def _whole(self, parts: dict[str, MemoryReading]) -> MemoryReading:
        self._add_vram(parts)
        return MemoryReading(**_sums(parts, SIZES), parts=parts if self._by_part else {})

    def _add_vram(self, parts: Mapping[str, MemoryReading]) -> None:
        try:
            usage = self._gpus.bytes_by_process()
        except VramUnknownError as error:
            for part in parts.values():
                part.vram_note = str(error)
            return
        for name, part in parts.items():
            # A member whose processes are out of sight owns none, which is not the same as holding no VRAM.
            if part.rss_bytes is None:
                part.vram_note = part.note
                continue
            own = self._members[name].own(usage) if usage else set()
            if hidden := [pid for pid in own if usage[pid] is None]:
                part.vram_note = f"NVML does not say how much process {hidden[0]} holds"
            else:
                part.vram_bytes = sum(usage[pid] or 0 for pid in own)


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
        self._touches: Touches | None = None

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

    def begin_touches(self) -> None:
        if self._touches:
            self._touches.close()
        self._touches = Touches(self._files_and_processes)

    def end_touches(self) -> TouchedFiles:
        if self._touches is None:
            raise CollectorError("no files are being watched")
        touches, self._touches = self._touches, None
        return touches.end()

    def _files_and_processes(self) -> tuple[dict[str, OwnFile], list[int]]:
        spec = self._spec
        with self._reading:
            pids = self._readings.pids()
        if not (spec.paths or spec.containers or spec.services):
            raise UnseenError(_NO_FILES)
        own = [(one.name, one.pid, one.paths) for one in spec.services if not one.container]
        try:
            found = self._containers.files() if self._containers else {}
            for name, pid, paths in [*own, ("", spec.pid, spec.paths)]:
                found[name] = files_in(paths) | (unlinked_files(pid, paths) if pid else {})
        except (OutOfSightError, CollectorError) as error:
            raise UnseenError(str(error)) from error
        except OSError as error:
            raise UnseenError(f"its files cannot be listed ({error.strerror})") from error
        return own_files(found), pids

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
                unlinked = unlinked_files(pid, paths).values()
                size = sum(status.st_blocks for status in unlinked) * 512
                files.bytes += size
                files.file_bytes = (files.file_bytes or 0) + sum(status.st_size for status in unlinked)
                files.changed_ns = max([files.changed_ns, *(status.st_ctime_ns for status in unlinked)])
                if name in files.parts:
                    files.parts[name] += size
        return files

    def close(self) -> None:
        self._sampling.close()
        if self._touches:
            self._touches.close()


def _process_tree(pid: int) -> Member:
    try:
        return watch_process_tree(pid)
    except (psutil.Error, ValueError):
        return Unwatched(f"process {pid} is gone, or may not be read")


def read_files(spec: WatchSpec, containers: "ContainerGroup | None") -> DiskReading:
    if not (spec.paths or containers or spec.services):
        return DiskReading(watched=False, note="no path, container or database is watched")
    if spec.spoiled:
        return DiskReading(watched=True, note=spec.spoiled)
    # Each file is read once, so that the roles add up to their service even while it writes.
    counted = Counted()
    try:
        roles = {one.name: _laid_out(one, containers, counted) for one in spec.services if one.store}
        parts = containers.disk_bytes(counted) if containers else {}
        parts |= {one.name: allocated_bytes(one.paths, counted=counted) for one in spec.services if not one.container}
        unnamed = allocated_bytes(spec.paths, counted=counted)
    except (OutOfSightError, CollectorError) as error:
        return DiskReading(watched=True, note=str(error))
    except OSError as error:
        return DiskReading(watched=True, note=f"{error.filename}: {error.strerror}")
    for service in spec.services:
        if service.store and service.name in parts:
            roles[service.name][service.store.role] += parts[service.name]
            parts[service.name] = roles[service.name].total()
    by_role = {name: dict(held) for name, held in roles.items() if name in parts}
    return DiskReading(
        watched=True,
        bytes=unnamed + sum(parts.values()),
        parts=parts,
        roles=by_role,
        file_bytes=counted.file_bytes,
        changed_ns=counted.changed_ns,
    )


def _laid_out(service: Service, containers: "ContainerGroup | None", counted: set[tuple[int, int]]) -> Counter[str]:
    assert service.store
    root: Path | None = service.store.root
    if root and service.container and containers:
        root = containers.path_in(service.name, root)
    return bytes_by_role(root, service.store.layout, counted) if root else Counter()


def work_between(before: Activity, after: Activity) -> Activity:
    """What the counters have gained."""
    work = Activity(parts={name: work_between(before.parts[name], part) for name, part in after.parts.items()})
    for counter, note in _COUNTERS.items():
        start, end = getattr(before, counter), getattr(after, counter)
        setattr(work, note, getattr(work, note) or getattr(before if start is None else after, note))
        if start is None or end is None:
            continue
        if (gain := round(end - start, 6)) < 0:
            setattr(work, note, "a process ended and took its count with it")
        else:
            setattr(work, counter, gain)
    return work


def _sums(parts: Mapping[str, MemoryReading | Activity], fields: Mapping[str, str]) -> dict[str, Any]:
    """Each field's sum, which is unknown if any term is, and the notes that go with them."""
    sums: dict[str, Any] = {}
    for field in fields:
        terms = [getattr(part, field) for part in parts.values()]
        sums[field] = None if None in terms else sum(terms)
    for note in set(fields.values()):
        sums[note] = "; ".join(dict.fromkeys(filter(None, (getattr(part, note) for part in parts.values()))))
    return sums
