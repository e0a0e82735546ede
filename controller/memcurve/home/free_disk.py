"""Free disk, and the refusal of what surely needs more."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from memcurve.errors import InputError
from memcurve_analysis.formatting import format_bytes

NO_CHECK = "MEMCURVE_NO_DISK_CHECK"
LEAST_LINE_BYTES = 100
"""Of any event in the spool: its keys, id and time."""


def free_bytes(folder: Path) -> int:
    """As `df` shows it. The blocks that a file system reserves are no room to plan on, even for root."""
    return shutil.disk_usage(folder).free


def refuse_without_room(folder: Path, parts: Mapping[str, float]) -> None:
    """`parts` are lower bounds, by what they are of, that must all lie on the folder's disk at once."""
    needed, free = sum(parts.values()), free_bytes(folder)
    if needed <= free or os.environ.get(NO_CHECK) == "1":
        return
    listed = ", ".join(f"{format_bytes(size)} for {what}" for what, size in parts.items() if size)
    raise InputError(
        f"This plan needs at least {format_bytes(needed)} of disk at once ({listed}), and {folder} has "
        f"{format_bytes(free)} free. Ask for fewer events, stop the systems early with until or budget.disk, free "
        f"space with `memcurve clean`, or set MEMCURVE_HOME to a larger disk. If this one compresses, set {NO_CHECK}=1."
    )


def refuse_unfit_spool(scratch: Path, events: int) -> None:
    """For a file, whose events are counted only once it is read."""
    refuse_without_room(scratch.parent, {f"the spool of {events:,} events": events * LEAST_LINE_BYTES})
