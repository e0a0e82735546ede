"""A cluster's nodes: what a cell asks of them, and whether they can measure. All must have the same software."""

import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.machine import describe_machine, describe_software
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan
from memcurve_results.database import Database
from memcurve_results.record import ResultsError

RESOURCE = "memcurve"
"""Each node that measures has one, and each cell takes one. So no two cells of any runs share a node."""

_HOW_TO_JOIN = f"""ray start --address HEAD --resources '{{"{RESOURCE}": 1}}'"""

_MEASURING = ("", "_adapters", "_analysis", "_collector", "_contract", "_models", "_results", "_suites", "_workloads")
_SOURCES = (".py", ".yaml", ".txt", ".json")


@dataclass(frozen=True, slots=True)
class Node:
    """A living node that has offered to measure."""

    id: str
    name: str
    resources: Mapping[str, float]
    machine: str


@dataclass(frozen=True, slots=True)
class CellResources:
    """Beside the one `RESOURCE`."""

    cpus: float
    gpus: int

    def fits(self, node: Node) -> bool:
        return node.resources.get("CPU", 0) >= self.cpus and node.resources.get("GPU", 0) >= self.gpus


def refuse_unfit(nodes: Sequence[Node]) -> None:
    if not nodes:
        raise InputError(f"No node of the cluster offers to measure. Join each that should with: {_HOW_TO_JOIN}")
    for node in nodes:
        if (amount := node.resources[RESOURCE]) != 1:
            raise InputError(
                f"Node {node.name} has {amount:g} of the resource {RESOURCE}, and a cell needs a node to itself. "
                f"Start it again with: {_HOW_TO_JOIN}"
            )


def refuse_shared_machines(nodes: Sequence[Node]) -> None:
    first: dict[str, Node] = {}
    for node in nodes:
        if (other := first.setdefault(node.machine, node)) is not node:
            raise InputError(
                f"Nodes {other.name} and {node.name} share a machine, so their cells would slow each other. "
                "Run `ray stop` there, and start one."
            )


def request_of(plan: Plan, candidate: Candidate, nodes: Sequence[Node]) -> CellResources:
    """All CPUs of the smallest node, to keep Ray's other work away. Raises InputError if no node can meet it."""
    needs_gpu = candidate.needs_gpu
    with_gpu = [node for node in nodes if node.resources.get("GPU", 0) >= 1]
    if needs_gpu and not with_gpu:
        raise InputError(
            f"{candidate.entry.name} needs a GPU, and no node that measures has one. "
            "Add such a node, or set device: cpu."
        )
    # Where only some nodes have a GPU, a model that used it there would be timed unlike on the others.
    chats = (model.backend == "local" for model in plan.models.chats.values())
    has_model = (candidate.needs_embeddings and not plan.models.embedder.url) or any(chats)
    gpus = int(needs_gpu or (has_model and len(with_gpu) == len(nodes)))
    return CellResources(min(node.resources.get("CPU", 0) for node in (with_gpu if gpus else nodes)), gpus)


def versions() -> dict[str, str]:
    """With a fingerprint of the code, since a version's number stays the same between releases."""
    code = sha256()
    for suffix in _MEASURING:
        package = find_spec(f"memcurve{suffix}")
        assert package and package.origin
        root = Path(package.origin).parent
        for path in sorted(path for path in root.rglob("*") if path.suffix in _SOURCES):
            code.update(path.relative_to(root).as_posix().encode() + sha256(path.read_bytes()).digest())
    own = f"{version('memcurve')} (code {code.hexdigest()[:12]})"
    return {"memcurve": own, "Python": platform.python_version(), **describe_software().packages}


def why_unlike(node: Mapping[str, str], driver: Mapping[str, str]) -> str | None:
    """An extra, such as torch, may be on one and not on the other."""
    names = [name for name in driver if name in node and node[name] != driver[name]]
    if not names:
        return None
    found = "; ".join(f"{name}: {node[name]}, against {driver[name]} here" for name in names)
    return f"it has another version of {found}. Install the same on every node, from the same requirements.txt"


def examine(wanted: Mapping[str, str], database_url: str) -> tuple[dict[str, str | int], str | None]:
    """Its machine, and why it cannot. Versions come first, since opening the database would upgrade its schema."""
    if unlike := why_unlike(versions(), wanted):
        return {}, unlike
    if hindrance := why_hindered():
        return {}, hindrance
    try:
        Home.from_environment()
        with Database(database_url):
            return describe_machine(), None
    except (InputError, ResultsError) as error:
        return {}, str(error)


def why_hindered() -> str | None:
    """Called in a worker of Ray's. Only root could take back the priority that it has given up."""
    remedy = "Start it again after: export RAY_worker_niceness=0 RAY_memory_monitor_refresh_ms=0"
    if os.getpriority(os.PRIO_PROCESS, 0) > os.getpriority(os.PRIO_PROCESS, os.getppid()):
        return f"Ray runs its cells at a low priority, which would lengthen their times. {remedy}"
    if os.environ.get("RAY_memory_monitor_refresh_ms") != "0":  # noqa: SIM112
        return f"Ray would kill a cell whose system fills the RAM, which looks like a lost node. {remedy}"
    return None
