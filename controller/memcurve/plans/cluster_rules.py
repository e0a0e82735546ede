"""What cannot run on a cluster, whose nodes share no files and run cells side by side."""

from collections.abc import Iterator

from memcurve.plans.plan import Plan, SystemEntry

_IN_CONTAINERS = "cells on a cluster run as plain processes, and not in containers."
_KINDS = {
    "url": "cells on several nodes would call this one service at once. Measure it without a cluster.",
    "command": "the lab cannot prove that each node has the same program. Give a system's folder, which is sent along.",
    "image": f"{_IN_CONTAINERS} Measure it without a cluster.",
    "compose": f"{_IN_CONTAINERS} Measure it without a cluster.",
}
_NO_CAP = (
    "each node meters its own calls, so no cap could hold on a cluster. Remove it. To cap the reader, "
    "leave that out, and add it afterwards: memcurve read RUN --reader MODEL --cap …"
)


def objections_to_cluster(plan: Plan) -> Iterator[tuple[list[str | int], str]]:
    if not plan.cluster:
        return
    if plan.launcher != "local":
        yield ["launcher"], f"{_IN_CONTAINERS} Remove this, or the cluster."
    if plan.models.cap:
        yield ["models", "cap"], _NO_CAP
    for index, entry in enumerate(plan.systems):
        for member in entry.members:
            if why := _why_not(member):
                yield ["systems", index], why


def _why_not(entry: SystemEntry) -> str | None:
    return next((why for kind, why in _KINDS.items() if getattr(entry, kind)), None)
