"""The two gates: does the state stay bounded, and does retrieval stay useful?

The thresholds are the same for every system and run. methodology/working-memory.md gives the reasons. The view
`dashboards.gates` states the same rules in SQL, so a change here needs a migration.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from memcurve_analysis.formatting import format_count
from memcurve_analysis.intervals import Interval

Answer = Literal["yes", "no", "cannot tell"]

SPAN = 4
"""A size is held against the latest one at a history that was at least this many times shorter."""
MOST_GROWTH = 0.1
BLOCK_BYTES = 4096
"""Growth by no more than a disk block is rounding."""
RECORD_BYTES = 100
"""With this much room for each event, a flat size may be space that was set aside and has yet to fill."""
RECALL_FLOOR = 0.5
MOST_CHANCE = 0.25
"""Where picking blindly finds this much, passing the floor shows little."""


@dataclass(frozen=True, slots=True)
class Judgement:
    """A gate's answer at one stage."""

    answer: Answer
    reason: str


def stays_bounded(sizes: Mapping[int, float], events: int, room: float = 0) -> Judgement:
    """From the bytes at each history's length. `room` is the disk taken, if that may be more. All are one agent's."""
    if events not in sizes:
        return Judgement("cannot tell", "no figure")
    earlier = max((length for length in sizes if length * SPAN <= events), default=None)
    if earlier is None:
        return Judgement("cannot tell", "no earlier stage to compare")
    size, before = sizes[events], sizes[earlier]
    at = format_count(earlier)
    if size - before > max(MOST_GROWTH * before, BLOCK_BYTES):
        return Judgement("no", f"{size / before:,.1f} times the size at {at}" if before else f"up from nothing at {at}")
    if max(size, room) >= RECORD_BYTES * events:
        return Judgement("cannot tell", "flat, but with room for every event")
    return Judgement("yes", f"flat since {at}")


def stays_useful(recall: float | None, interval: Interval | None, chance: float | None) -> Judgement:
    """From recall@k, and the recall of picking blindly on the same questions."""
    if recall is None:
        return Judgement("cannot tell", "no figure")
    if interval is None:
        return Judgement("cannot tell", "no interval")
    if interval[1] < RECALL_FLOOR:
        return Judgement("no", "under the floor")
    if interval[0] < RECALL_FLOOR:
        return Judgement("cannot tell", "the interval spans the floor")
    if chance is None:
        return Judgement("cannot tell", "what chance finds is not known")
    if chance >= MOST_CHANCE:
        return Judgement("cannot tell", "chance finds too much")
    return Judgement("yes", "over the floor")
