"""A running container, seen through /proc and the files of cgroup v1, v2 or a mix of them."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from memcurve_analysis.samples import Activity, MemoryReading
from memcurve_collector.memory import Unwatched
from memcurve_collector.processes import is_alive, summed_status

# Reading each process costs several times what the cgroup does, and mapped files seldom shrink.
_PROCESSES_INTERVAL_S = 2
_CGROUP_REMEDY = "run the collector on the engine's own host, as docker-compose.yml does"
_V1_WRITES = "cgroup v1 leaves out writes that the kernel flushes in the background"
_V1_BLOCKS = "blkio.throttle.io_service_bytes_recursive"
# A pattern that begins with a plain newline is found several times faster than one with ^.
_V1_MEMORY = re.compile(rb"\ntotal_(rss|shmem|cache|inactive_file|swap) (\d+)")
_V2_MEMORY = re.compile(rb"\n(anon|shmem|file|inactive_file|swapcached) (\d+)")
_V2_SWAP = "memory.swap.current"
_LONGEST_FILE = 2**16
_BLOCK_DEVICES = Path("/sys/dev/block")


class OutOfSightError(Exception):
    """Says which container cannot be seen, and the remedy."""


class Container:
    """Implements `Member`, for one life of a container. Raises OutOfSightError if that is not on this kernel."""

    def __init__(self, name: str, id: str, pid: int) -> None:
        self.name, self.id, self.pid = name, id, pid
        try:
            self._first = psutil.Process(pid)
            membership = _membership(pid)
        except (OSError, psutil.Error):
            membership = ""
        # With Docker Desktop or a remote engine, the same number may well name some other process here.
        if id not in membership:
            raise OutOfSightError(
                f"the processes of container {name} cannot be seen from here, as with Docker Desktop or a remote "
                "engine; run the lab with `docker compose up`, whose collector is beside the engine"
            )
        self._cgroup = Cgroup(Path(os.environ.get("MEMCURVE_CGROUP_ROOT") or "/sys/fs/cgroup"), membership, id)
        self._ended = Unwatched(f"container {name} has ended or been restarted")
        self._processes, self._processes_expire = MemoryReading(), 0.0

    def running(self) -> bool:
        """A restart brings back the same cgroup path with fresh counters, but never the same first process."""
        return is_alive(self._first)

    def read(self) -> MemoryReading:
        reading = self._reading(fresh=True)
        return reading if self.running() else self._ended.read()

    def sample(self, peak: int) -> MemoryReading:
        if time.monotonic() < self._processes_expire and (quick := self._reading(fresh=False)).ram_bytes is not None:
            return quick
        return self.read()

    def activity(self) -> Activity:
        activity = self._cgroup.activity()
        return activity if self.running() else self._ended.activity()

    def pids(self) -> list[int]:
        with suppress(CgroupError):
            return self._cgroup.pids() if self.running() else []
        return []

    def own(self, pids: Iterable[int]) -> set[int]:
        found = set()
        for pid in pids:
            with suppress(OSError):
                if self.id in _membership(pid):
                    found.add(pid)
        return found

    def _reading(self, *, fresh: bool) -> MemoryReading:
        try:
            reading = self._cgroup.memory()
            if fresh:
                # The cgroup's own counter of mapped files takes in shared memory, and misses what another read first.
                self._processes = summed_status(self._cgroup.pids())
                self._processes_expire = time.monotonic() + _PROCESSES_INTERVAL_S
        except CgroupError as error:
            return MemoryReading(note=f"container {self.name}: {error}")
        reading.mapped_file_bytes, reading.rss_bytes = self._processes.mapped_file_bytes, self._processes.rss_bytes
        if reading.mapped_file_bytes is None:
            reading.note = f"container {self.name}: {self._processes.note}"
        return reading


def _membership(pid: int) -> str:
    return Path(f"/proc/{pid}/cgroup").read_text()


class CgroupError(Exception):
    """Says what cannot be read, and the remedy."""


@dataclass(frozen=True, slots=True)
class _Folder:
    mount: Path
    path: Path
    v1: bool

    def read(self, name: str) -> bytes:
        # The fewest system calls, as this runs ten times a second for each container.
        try:
            descriptor = os.open(f"{self.path}/{name}", os.O_RDONLY)
            try:
                return os.read(descriptor, _LONGEST_FILE)
            finally:
                os.close(descriptor)
        except OSError as error:
            raise CgroupError(f"{self.path}/{name} cannot be read ({error.strerror}); {_CGROUP_REMEDY}") from error


class Cgroup:
    """One container's cgroup. `membership` is /proc/PID/cgroup of its first process."""

    def __init__(self, root: Path, membership: str, container_id: str) -> None:
        self._root = root
        self._paths: dict[str, tuple[str, str]] = {}
        for line in membership.splitlines():
            _, hierarchy, path = line.split(":", 2)
            # Any other cgroup is not this container's alone. What lies below its own, as systemd makes, is in it.
            if (own := re.match(rf"/(.*?{re.escape(container_id)}[^/]*)", path)) and ".." not in path.split("/"):
                self._paths |= dict.fromkeys(hierarchy.split(","), (hierarchy, own[1]))
        self._folders = {name: self._locate(name) for name in ("memory", "cpuacct", "blkio")}
        self._has_swap = bool((memory := self._folders["memory"]) and os.access(memory.path / _V2_SWAP, os.R_OK))

    def memory(self) -> MemoryReading:
        """The sizes that the cgroup counts. Raises CgroupError."""
        folder = self._folder("memory")
        pattern, anonymous, cache, usage = (
            (_V1_MEMORY, b"rss", b"cache", "memory.usage_in_bytes")
            if folder.v1
            else (_V2_MEMORY, b"anon", b"file", "memory.current")
        )
        stat = {name: int(size) for name, size in pattern.findall(b"\n" + folder.read("memory.stat"))}
        if not stat.keys() >= {anonymous, cache, b"shmem", b"inactive_file"}:
            raise CgroupError(f"{folder.path}/memory.stat does not tell shared memory from files (Linux 4.12 does)")
        heap = stat[anonymous] + stat.get(b"swap", 0)
        if not folder.v1 and self._has_swap:
            # A page that has been read back keeps its place in swap, and is in `anon` too.
            heap += max(int(folder.read(_V2_SWAP)) - stat.get(b"swapcached", 0), 0)
        return MemoryReading(
            ram_bytes=heap + stat[b"shmem"],
            heap_bytes=heap,
            shmem_bytes=stat[b"shmem"],
            page_cache_bytes=max(stat[cache] - stat[b"shmem"], 0),
            working_set_bytes=max(int(folder.read(usage)) - stat[b"inactive_file"], 0),
        )

    def pids(self) -> list[int]:
        """Its processes, and those of the cgroups below it."""
        pids: set[int] = set()
        for folder, _, _ in os.walk(self._folder("memory").path):
            try:
                pids.update(map(int, Path(folder, "cgroup.procs").read_bytes().split()))
            except OSError:  # Just removed, or a threaded cgroup, whose processes its parent lists.
                continue
        return sorted(pids)

    def activity(self) -> Activity:
        """Its work since it was made."""
        activity = Activity()
        try:
            activity.cpu_s = self._cpu_seconds()
        except CgroupError as error:
            activity.cpu_note = str(error)
        try:
            activity.block_read_bytes, activity.block_write_bytes = self._block_bytes()
            activity.block_note = _V1_WRITES if self._folder("blkio").v1 else ""
        except CgroupError as error:
            activity.block_note = str(error)
        return activity

    def _cpu_seconds(self) -> float:
        folder = self._folder("cpuacct")
        if folder.v1:
            return int(folder.read("cpuacct.usage")) / 1e9
        return int(dict(map(bytes.split, folder.read("cpu.stat").splitlines()))[b"usage_usec"]) / 1e6

    def _block_bytes(self) -> tuple[int, int]:
        folder = self._folder("blkio")
        if folder.v1:
            text = folder.read(_V1_BLOCKS).decode()
            if ":" not in text and b":" not in _Folder(folder.mount, folder.mount, v1=True).read(_V1_BLOCKS):
                raise CgroupError("this kernel's cgroup v1 counts block I/O on no device; cgroup v2 does")
            reads, writes = (re.findall(rf"^(\S+) {word} (\d+)", text, re.MULTILINE) for word in ("Read", "Write"))
        else:
            text = folder.read("io.stat").decode()
            reads, writes = (re.findall(rf"(\d+:\d+) {word}=(\d+)", text) for word in ("rbytes", r"\S+ wbytes"))
        return _each_byte_once(reads), _each_byte_once(writes)

    def _folder(self, controller: str) -> _Folder:
        if folder := self._folders[controller]:
            return folder
        raise CgroupError(f"it has no {controller} cgroup in the collector's sight; {_CGROUP_REMEDY}")

    def _locate(self, controller: str) -> _Folder | None:
        """A controller is in the v1 hierarchy that names it, and otherwise in the unified one."""
        if v1 := controller in self._paths:
            hierarchy, path = self._paths[controller]
            mount = self._root / (hierarchy if (self._root / hierarchy).is_dir() else controller)
        elif "" in self._paths:
            _, path = self._paths[""]
            mount = self._root if (self._root / "cgroup.controllers").exists() else self._root / "unified"
        else:
            return None
        return _Folder(mount, mount / path, v1)


def _each_byte_once(counts: list[tuple[str, str]]) -> int:
    """What passes through LVM, RAID or encryption is counted again on the disk below."""
    lowest = [count for count in counts if not any((_BLOCK_DEVICES / count[0] / "slaves").glob("*"))]
    return sum(int(size) for _, size in lowest or counts)
