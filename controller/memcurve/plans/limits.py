"""The most that a plan may hold or ask for, on the command line and over REST alike."""

from collections.abc import Iterator
from math import prod

from memcurve.plans.plan import Plan
from memcurve_workloads.yaml_file import Bounds

MOST_BYTES = 2**20
BOUNDS = Bounds("plan", MOST_BYTES, values=20_000, characters=MOST_BYTES, remedy="Events go in a file under workload.")
_MOST_CELLS = 1000
_MOST_STAGES = 100
_MOST_EVENTS = 10**9
_MOST_QUERIES = 10**6
_MOST_HITS = 10**4


def excesses(plan: Plan) -> Iterator[tuple[list[str], str]]:
    """Each limit that the plan passes. A sweep is counted, and not built."""
    points = sum(
        prod(max(len(values), 1) for values in entry.params.values() if isinstance(values, list))
        for entry in plan.systems
    )
    for location, what, found, most in (
        (["systems" if points > _MOST_CELLS else "repeats"], "cells", points * plan.repeats, _MOST_CELLS),
        (["stages"], "stages", len(plan.stages or []), _MOST_STAGES),
        (["stages"], "events an agent", max(plan.stages or [0]), _MOST_EVENTS),
        (["queries"], "questions a stage", plan.queries or 0, _MOST_QUERIES),
        (["options", "warmups"], "warm-ups a stage", plan.options.warmups, _MOST_QUERIES),
        (["k"], "hits a question", plan.k, _MOST_HITS),
    ):
        if found > most:
            yield location, f"a plan may have at most {most:,} {what}. Ask for fewer."
