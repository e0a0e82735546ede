"""Parting a cost into what all agents share and what one more adds."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from memcurve_analysis.formatting import format_bytes

NOT_LINEAR = "not linear"
WITHIN_NOISE = "within noise"
"""Flags of a fit."""

_SLOPES_DIFFER_BY = 0.2
_SHARE_OF_GROWTH_THAT_MATTERS = 0.02


@dataclass(frozen=True, slots=True)
class Line:
    """A cost as `shared + per_agent * agents`. Where a value is None, the note says why."""

    per_agent: float | None
    shared: float | None
    note: str
    linear: bool | None = None
    """Whether the other steps keep to it. None where there are none."""
    within_noise: bool = False


def fit_line(levels: Mapping[int, float], noise_bytes: float = 0) -> Line:
    """From one start's bytes at each number of agents.

    The line goes through the largest step, and the largest that has at most half its agents. Steps are cumulative and
    spaced by tens, so least squares would rest on the same two, blend in the filling of caches, and claim a precision
    that five dependent points do not have. The other steps test the line instead.
    """
    counts = sorted(levels)
    if len(counts) < 2:
        return Line(None, None, "a fit needs two finished steps")
    last = counts[-1]
    first = max((count for count in counts if 2 * count <= last), default=counts[0])
    growth, span = levels[last] - levels[first], f"from {first:,} to {last:,} agents"
    if growth < -noise_bytes:
        return Line(None, None, f"{NOT_LINEAR}: it fell by {format_bytes(-growth)} {span}", linear=False)
    slope = growth / (last - first)
    shared = levels[last] - slope * last
    remarks = [f"the line {span}"]
    if within_noise := abs(growth) < noise_bytes:
        remarks.append(f"{WITHIN_NOISE}: it changed by less than {format_bytes(noise_bytes)} there")
    bend = _bend(levels, slope, noise_bytes)
    if shared < -max(noise_bytes, _SHARE_OF_GROWTH_THAT_MATTERS * growth):
        remarks.append(f"{NOT_LINEAR}: it grows faster than the agents, so no part is shared and later ones cost more")
        return Line(slope, None, "; ".join(remarks), False, within_noise)
    if bend:
        remarks.append(f"{NOT_LINEAR}: {bend}, so the line holds for its own range alone")
    elif len(counts) == 2:
        remarks.append("two steps cannot show whether it is linear")
    return Line(slope, max(shared, 0), "; ".join(remarks), None if len(counts) == 2 else not bend, within_noise)


def _bend(levels: Mapping[int, float], slope: float, noise_bytes: float) -> str:
    """The last stretch between two steps in which an agent cost clearly more or less than the slope."""
    least = max(noise_bytes, _SHARE_OF_GROWTH_THAT_MATTERS * abs(slope) * max(levels))
    for before, after in reversed(list(pairwise(sorted(levels)))):
        added, expected = levels[after] - levels[before], slope * (after - before)
        if abs(added - expected) > max(least, _SLOPES_DIFFER_BY * abs(expected)):
            return f"an agent added {format_bytes(added / (after - before))} from {before:,} to {after:,} agents"
    return ""
