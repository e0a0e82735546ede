"""How busy the machine is with work that is neither the lab's nor the system's."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import psutil

from memcurve_analysis.samples import LoadSample
from memcurve_collector.processes import ProcessTree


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
