"""How many cells this machine has room for at once."""

import os
from pathlib import Path

import psutil

from memcurve.home import free_disk
from memcurve.plans.plan import Plan
from memcurve_suites.common.script import Script

_RAM_A_CELL = 4 * 2**30
_DISK_A_CELL, _BYTES_AN_EVENT = 10**9, 20_000
"""Generous, so that no cell fails for want of what another holds."""


def cells_at_once(plan: Plan, script: Script, scratch: Path) -> int:
    if plan.timed or plan.cluster:
        return 1
    events = max(stage.record.events for stage in script.stages)
    ram = psutil.virtual_memory().available // (plan.budget.ram or _RAM_A_CELL + _BYTES_AN_EVENT * events)
    disk = free_disk.free_bytes(scratch) // (plan.budget.disk or _DISK_A_CELL + _BYTES_AN_EVENT * events)
    return max(min(os.cpu_count() or 1, ram, disk), 1)
