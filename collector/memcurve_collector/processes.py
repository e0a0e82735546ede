"""RAM and CPU time of a process and its descendants, and how busy the machine is with other work."""

import os
import re
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from memcurve_analysis.samples import Activity, LoadSample, MemoryReading

_KILOBYTES = re.compile(rb"\n(VmRSS|VmSwap|SwapPss|Rss\w+|Pss_\w+):\s+(\d+) kB")
_IN_RAM = ("/dev/shm/", "/memfd:")
_MAPPED_IN_RAM = re.compile(rb" (/dev/shm/.*)")
_MAPPING_IN_RAM = re.compile(rb" (\d+) +(?:/dev/shm/|/memfd:).*\n(?:.*\n)*?Rss: +(\d+) kB\nPss: +(\d+) kB")
_NO_CGROUP = "it needs a cgroup, and plain processes have none of their own"
_ENDED = "the watched process has ended"
_CONFIRM_ABOVE = 1.01
_EXACT_READING_SHARE_OF_TIME = 0.01


def watch_process_tree(pid: int) -> "PortableProbe":
    """The best probe that this platform allows. Raises psutil.NoSuchProcess for a process that is not there."""
    return (ProcFsProbe if sys.platform == "linux" else PortableProbe)(ProcessTree(pid))


class ProcessTree:
    """A process and all that was ever seen below it, so that an orphan stays counted."""

    def __init__(self, pid: int) -> None:
        self._root = psutil.Process(pid)
        self._members = {pid: self._root}
        self._kernel_lists_children = Path(f"/proc/{pid}/task/{pid}/children").exists()

    def members(self) -> list[psutil.Process]:
        """Empty once the root has ended."""
        if not is_alive(self._root):
            return []
        # psutil compares start times, so a reused id is not taken for the old process.
        self._members = {pid: process for pid, process in self._members.items() if process.is_running()}
        waiting = list(self._members.values())
        while waiting:
            for pid in self._children(waiting.pop()):
                if pid not in self._members:
                    with suppress(psutil.Error):
                        self._members[pid] = psutil.Process(pid)
                        waiting.append(self._members[pid])
        return list(self._members.values())

    def _children(self, process: psutil.Process) -> list[int]:
        pids: list[int] = []
        with suppress(OSError, psutil.Error):
            if not self._kernel_lists_children:
                return [child.pid for child in process.children()]
            # psutil's way reads every process of the machine, which is too slow at ten samples a second.
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                with suppress(OSError):
                    pids += map(int, (thread / "children").read_bytes().split())
        return pids


class PortableProbe:
    """Implements `Member` with psutil, which offers resident size alone. It serves where there is no /proc."""

    def __init__(self, tree: ProcessTree) -> None:
        self._tree = tree

    def read(self) -> MemoryReading:
        sizes = []
        for process in self._tree.members():
            try:
                sizes.append(process.memory_info().rss)
            except psutil.NoSuchProcess:
                continue
            except psutil.AccessDenied:
                return MemoryReading(note=f"process {process.pid} may not be read")
        if not sizes:
            return MemoryReading(note=_ENDED)
        return MemoryReading(rss_bytes=sum(sizes), note="this platform gives resident size alone: see rss_bytes")

    def sample(self, peak: int) -> MemoryReading:
        return self.read()

    def activity(self) -> Activity:
        times = []
        for process in self._tree.members():
            try:
                times.append(process.cpu_times())
            except psutil.NoSuchProcess:
                continue
            except psutil.AccessDenied:
                return Activity(cpu_note=f"process {process.pid} may not be read", block_note=_NO_CGROUP)
        if not times:
            return Activity(cpu_note=_ENDED, block_note=_NO_CGROUP)
        # The time of a process that has ended lives on in the parent that waited for it.
        seconds = sum(own.user + own.system + own.children_user + own.children_system for own in times)
        return Activity(cpu_s=seconds, block_note=_NO_CGROUP)

    def pids(self) -> list[int]:
        return [process.pid for process in self._tree.members()]

    def own(self, pids: Iterable[int]) -> set[int]:
        return set(self.pids()).intersection(pids)


class ProcFsProbe(PortableProbe):
    """Linux. `status` is quick but counts a shared page in each process; `smaps_rollup` is slow and counts it once."""

    def __init__(self, tree: ProcessTree) -> None:
        super().__init__(tree)
        self._overlap = 0
        self._overlap_of: list[int] = []
        self._overlap_expires = 0.0

    def read(self) -> MemoryReading:
        pids = self.pids()
        reading = self._each_page_once(pids, summed_status(pids))
        if reading.ram_bytes is None or not (more := _unmapped_shared_bytes(pids)):
            return reading
        sizes = {"ram_bytes": reading.ram_bytes + more, "shmem_bytes": (reading.shmem_bytes or 0) + more}
        return reading.model_copy(update=sizes)

    def sample(self, peak: int) -> MemoryReading:
        pids = self.pids()
        summed = summed_status(pids)
        if len(pids) == 1 or summed.ram_bytes is None:
            return summed
        estimate = summed.ram_bytes - self._overlap
        # Writing to a page that a fork left shared takes RAM without changing the sum, so the overlap goes stale.
        stale = pids != self._overlap_of or time.monotonic() > self._overlap_expires
        if stale or estimate > peak * _CONFIRM_ABOVE:
            return self._each_page_once(pids, summed)
        return summed.model_copy(update={"ram_bytes": min(estimate, peak), "heap_bytes": 0, "shmem_bytes": 0})

    def _each_page_once(self, pids: list[int], summed: MemoryReading) -> MemoryReading:
        if len(pids) == 1 or summed.ram_bytes is None:
            return summed
        start = time.monotonic()
        try:
            rollups = _shares(pids, summed)
            heap, shmem = (sum(sizes[name] for sizes in rollups) for name in (b"Pss_Anon", b"Pss_Shmem"))
            heap += sum(sizes.get(b"SwapPss", 0) for sizes in rollups)
        except (PermissionError, KeyError):
            rollups, heap, shmem = [], 0, 0
        if not rollups:
            note = (
                "pages that its processes share cannot be told apart without their smaps_rollup (same user, Linux 5.3)"
            )
            return MemoryReading(mapped_file_bytes=summed.mapped_file_bytes, rss_bytes=summed.rss_bytes, note=note)
        self._overlap, self._overlap_of = max(summed.ram_bytes - heap - shmem, 0), pids
        self._overlap_expires = start + (time.monotonic() - start) / _EXACT_READING_SHARE_OF_TIME
        return summed.model_copy(update={"ram_bytes": heap + shmem, "heap_bytes": heap, "shmem_bytes": shmem})


def unlinked_files(pid: int, roots: Sequence[Path]) -> dict[str, os.stat_result]:
    """What a process tree holds open of files that were deleted under these folders. They take disk until closed."""
    folders, files = [root.resolve() for root in roots], {}
    with suppress(psutil.Error):
        for process in ProcessTree(pid).members():
            with suppress(OSError):
                for link in Path(f"/proc/{process.pid}/fd").iterdir():
                    with suppress(OSError):
                        if any(map(link.readlink().is_relative_to, folders)) and not (status := link.stat()).st_nlink:
                            files[status.st_dev, status.st_ino] = str(link), status
    return dict(files.values())


def _unmapped_shared_bytes(pids: list[int]) -> int:
    """Of the files in RAM that the processes hold open or mapped, the pages that are in none's resident size."""
    paths: set[Path] = set()
    for pid in pids:
        with suppress(OSError):
            mapped = _MAPPED_IN_RAM.findall(Path(f"/proc/{pid}/maps").read_bytes())
            paths.update(Path(f"/proc/{pid}/root{os.fsdecode(name)}") for name in mapped)
            for link in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(OSError):
                    if str(link.readlink()).startswith(_IN_RAM):
                        paths.add(link)
    sizes = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            sizes[status.st_ino] = status.st_blocks * 512
    for pid in pids if sizes else ():
        with suppress(OSError):
            for inode, rss, pss in _MAPPING_IN_RAM.findall(Path(f"/proc/{pid}/smaps").read_bytes()):
                if int(inode) in sizes:
                    sizes[int(inode)] -= int(rss if len(pids) == 1 else pss) * 1024
    return sum(max(size, 0) for size in sizes.values())


def is_alive(process: psutil.Process) -> bool:
    """False also for a process that has ended and waits to be reaped."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _sizes(pid: int, file: str) -> dict[bytes, int]:
    """Empty for a process that has just ended."""
    try:
        content = Path(f"/proc/{pid}/{file}").read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return {}
    return {name: int(kilobytes) * 1024 for name, kilobytes in _KILOBYTES.findall(content)}


def _shares(pids: list[int], before: MemoryReading) -> list[dict[bytes, int]]:
    """Each process's share of the pages. `before` is their `summed_status`, just read."""
    first = {pid: sizes for pid in pids if (sizes := _sizes(pid, "smaps_rollup"))}
    if summed_status(pids).ram_bytes == before.ram_bytes:
        return list(first.values())
    # A page that changes hands between two processes' turns counts for both, and a peak would keep that.
    second = {pid: sizes for pid in first if (sizes := _sizes(pid, "smaps_rollup"))}
    return [{name: min(size, first[pid][name]) for name, size in sizes.items()} for pid, sizes in second.items()]


def summed_status(pids: list[int]) -> MemoryReading:
    """What the processes hold, with a page counted in each one that maps it."""
    statuses = [sizes for pid in pids if b"VmRSS" in (sizes := _sizes(pid, "status"))]
    if not statuses:
        return MemoryReading(note=_ENDED)
    rss = sum(sizes[b"VmRSS"] for sizes in statuses)
    if any(b"RssAnon" not in sizes for sizes in statuses):
        return MemoryReading(rss_bytes=rss, note="this kernel gives resident size alone: see rss_bytes")
    heap, shmem = (sum(sizes[name] for sizes in statuses) for name in (b"RssAnon", b"RssShmem"))
    # What is swapped out is still needed. Without it, a system would shrink just as it outgrows the machine.
    heap += sum(sizes.get(b"VmSwap", 0) for sizes in statuses)
    return MemoryReading(
        ram_bytes=heap + shmem,
        heap_bytes=heap,
        shmem_bytes=shmem,
        mapped_file_bytes=sum(sizes[b"RssFile"] for sizes in statuses),
        rss_bytes=rss,
        note=_NO_CGROUP,
    )


@dataclass(frozen=True, slots=True)
class Clocks:
    """Seconds, each counted from a start of its own."""

    wall: float
    busy: float
    """Of all cores. Interrupts are left out: during a run they serve the lab's own traffic."""
    stolen: float | None
    lab: float
    """Of this process and those below it, a local gateway among them, less the system's."""


def read_clocks(system_pid: int | None, *further_pids: int | None) -> Clocks:
    """The system's processes are left out of the lab with all below them, since its watcher counts those."""
    lab = set(ProcessTree(os.getpid()).members())
    for pid in filter(None, (system_pid, *further_pids)):
        with suppress(psutil.Error):
            lab -= set(ProcessTree(pid).members())
    machine = psutil.cpu_times()
    busy = machine.user + machine.system + getattr(machine, "nice", 0)
    return Clocks(time.monotonic(), busy, getattr(machine, "steal", None), sum(map(_cpu_s, lab)))


def load_between(
    before: Clocks, after: Clocks, stage: int, phase: Literal["ingest", "write", "query"], system_cpu_s: float | None
) -> LoadSample:
    """Without `system_cpu_s`, other work cannot be told from the system's, and only steal time is given."""
    seconds, cores = after.wall - before.wall, psutil.cpu_count() or 1
    others = steal = None
    if system_cpu_s is not None:
        others = max(after.busy - before.busy - (after.lab - before.lab) - system_cpu_s, 0) / seconds
    if before.stolen is not None and after.stolen is not None:
        steal = (after.stolen - before.stolen) / (seconds * cores)
    return LoadSample(stage=stage, phase=phase, seconds=seconds, cores=cores, others_cores=others, steal_share=steal)


def _cpu_s(process: psutil.Process) -> float:
    try:
        times = process.cpu_times()
    except psutil.Error:
        return 0
    # The time of a process that has ended lives on in the parent that waited for it.
    return times.user + times.system + times.children_user + times.children_system
