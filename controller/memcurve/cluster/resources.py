"""What a cell asks of Ray, and which nodes can give it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from memcurve.errors import InputError
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan

RESOURCE = "memcurve"
"""Each node that measures has one, and each cell takes one. So no two cells of any runs share a node."""

_HOW_TO_JOIN = f"""ray start --address HEAD --resources '{{"{RESOURCE}": 1}}'"""


@dataclass(frozen=True, slots=True)
class Node:
    """A living node that has offered to measure."""

    id: str
    name: str
    resources: Mapping[str, float]
    machine: str


@dataclass(frozen=True, slots=True)
class Request:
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


def request_of(plan: Plan, candidate: Candidate, nodes: Sequence[Node]) -> Request:
    """All CPUs of the smallest node, to keep Ray's other work away. Raises InputError if no node can meet it."""
    needs_gpu = any(member.settings.get("device") == "cuda" for member in candidate.parts or [candidate])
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
    return Request(min(node.resources.get("CPU", 0) for node in (with_gpu if gpus else nodes)), gpus)
