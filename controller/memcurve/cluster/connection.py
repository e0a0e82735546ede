"""Joining a cluster, and making sure of its nodes."""

import logging
import os
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from memcurve.cluster.nodes import RESOURCE, Node
from memcurve.errors import InputError
from memcurve_analysis.machines import Machine

_PROBE_S = 120


@contextmanager
def connected(address: str) -> Iterator[None]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    on_termination = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError, RayError) as error:
        said = " ".join(f"{error} {error.__cause__ or ''}".split()).rstrip(".")
        raise InputError(
            f"The cluster at {address} cannot be joined: {said}. Run memcurve on one of its nodes, such as the head, "
            "with the same versions of Ray and Python."
        ) from None
    finally:
        # Ray's own handler would exit without saving.
        if signal.getsignal(signal.SIGTERM) is not on_termination:
            signal.signal(signal.SIGTERM, on_termination)
    try:
        yield
    finally:
        ray.shutdown()


def measuring_nodes() -> list[Node]:
    return [
        Node(
            node["NodeID"],
            f"{node['NodeName']} ({node['NodeID'][:8]})",
            node["Resources"],
            f"{node['NodeManagerHostname']} {node['NodeName']}",
        )
        for node in ray.nodes()  # type: ignore[no-untyped-call]
        if node["Alive"] and RESOURCE in node["Resources"]
    ]


def lost_among(nodes: Sequence[Node]) -> list[Node]:
    living = {node.id for node in measuring_nodes()}
    return [node for node in nodes if node.id not in living]


def probe(nodes: Sequence[Node], versions: Mapping[str, str], database_url: str) -> list[Machine]:
    """The machines of those that are free. One that is measuring for another run is checked when its turn comes."""
    free = int(ray.available_resources().get(RESOURCE, 0))
    # If the node dies during the first try, the second ends only once Ray knows that it is dead.
    task = ray.remote(num_cpus=0, resources={RESOURCE: 1}, max_retries=1)(_probing())
    asked = {}
    for node in nodes:
        there = task.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node.id, soft=False))
        asked[there.remote(dict(versions), database_url)] = node
    answered, busy = ray.wait(list(asked), num_returns=min(free, len(nodes)), timeout=_PROBE_S) if free else ([], asked)
    for waiting in busy:
        ray.cancel(waiting)
    machines = []
    for answer in answered:
        try:
            machine, fault = ray.get(answer)
        except RayError as error:
            if lost_among([asked[answer]]):
                continue
            machine, fault = {}, str(error).strip().rpartition("\n")[2]
        if fault:
            raise InputError(f"Node {asked[answer].name} cannot measure: {fault.rstrip('.')}.")
        machines.append(machine)
    return machines


def _probing() -> Callable[[dict[str, str], str], tuple[dict[str, Any], str | None]]:
    """An inner function is sent as code, and so runs on a node that has no memcurve."""

    def probe_node(versions: dict[str, str], database_url: str) -> tuple[dict[str, Any], str | None]:
        from importlib import metadata

        try:
            from memcurve.cluster.nodes import examine
        except ImportError as error:
            try:
                found = f"another version of memcurve, {metadata.version('memcurve')}, or a broken one ({error})"
            except metadata.PackageNotFoundError:
                found = "no memcurve"
            return {}, f"it has {found}. Install memcurve {versions['memcurve']} where its Ray is installed"
        return examine(versions, database_url)

    return probe_node
