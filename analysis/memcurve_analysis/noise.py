"""When a machine was too busy with other work for its timings to be trusted."""

from collections.abc import Iterator

from memcurve_analysis.samples import LoadSample

NOISY = "noisy machine"
"""Begins each remark that is given here."""
BESIDE_RUN = f"{NOISY}: another run was going in the same lab"

_SHORTEST_S = 0.5
"""The kernel counts CPU time in steps of 10 ms, so a shorter phase cannot be judged."""
_FEWEST_CORES = 0.5
_SHARE_OF_CORES = 0.25
_STEAL_SHARE = 0.05


def noise_remarks(load: LoadSample) -> Iterator[str]:
    """None for a quiet phase, and none for one that cannot be judged."""
    if load.seconds < _SHORTEST_S:
        return
    if (load.others_cores or 0) >= max(_FEWEST_CORES, _SHARE_OF_CORES * load.cores):
        yield f"{NOISY}: other work was using its cores"
    if (load.steal_share or 0) >= _STEAL_SHARE:
        yield f"{NOISY}: the hypervisor took CPU time away"
