"""The engine, the labels by which the lab knows its own, and removing those."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress

import docker
from docker.errors import APIError, DockerException, NotFound
from docker.models.networks import Network
from docker.models.volumes import Volume

from memcurve.home import Home

LAB_LABEL = "memcurve.lab"
RUN_LABEL = "memcurve.run"
CELL_LABEL = "memcurve.cell"

# Each before the one that it is built on. The stack's own images are not among them.
_BUILT = ("memcurve-system", "memcurve-built", "memcurve-environment", "memcurve-runtime")


class EngineError(Exception):
    """Docker is not there, or refused."""


@contextmanager
def engine_errors(doing: str) -> Iterator[None]:
    """The SDK raises its own errors and those of its HTTP library, which are OSErrors."""
    try:
        yield
    except (DockerException, OSError) as error:
        raise EngineError(f"{doing} failed: {getattr(error, 'explanation', None) or error}") from error


@contextmanager
def connect() -> Iterator[docker.DockerClient]:
    with engine_errors("Connecting to the Docker engine"):
        client = docker.from_env(timeout=300)
    with closing(client):
        yield client


def remove_labelled(client: docker.DockerClient, labels: Mapping[str, str]) -> None:
    """Removes the containers, networks and volumes that have all of these labels, and nothing else."""
    if not labels.get(LAB_LABEL):
        raise ValueError("only what has the lab's label may be removed")
    wanted: dict[str, str | list[str] | bool] = {"label": [f"{key}={value}" for key, value in labels.items()]}
    with engine_errors("Removing containers"):
        for container in client.containers.list(all=True, filters=wanted, ignore_removed=True):
            with suppress(NotFound):
                container.remove(force=True, v=True)
        shared: list[Network | Volume] = [*client.networks.list(filters=wanted), *client.volumes.list(filters=wanted)]
        for resource in shared:
            with suppress(NotFound):
                resource.remove()


def labelled_runs(client: docker.DockerClient, lab: str) -> set[str]:
    """The runs of a lab that have anything on the engine."""
    wanted = {"label": [f"{LAB_LABEL}={lab}", RUN_LABEL]}
    with engine_errors("Listing containers"):
        found = [
            *client.api.containers(all=True, filters=wanted),
            *client.api.networks(filters=wanted),
            *(client.api.volumes(filters=wanted)["Volumes"] or []),
        ]
    return {resource["Labels"][RUN_LABEL] for resource in found}


def remove_leftovers(client: docker.DockerClient, lab: str, home: Home, starting: str | None = None) -> None:
    """Removes what this lab's dead runs left. Another lab's containers, and a live run's, are not touched.

    `starting` holds its lock already, and whatever it has on the engine is from before it was resumed.
    """
    for run in labelled_runs(client, lab):
        if run == starting or not home.is_running(run):
            remove_labelled(client, {LAB_LABEL: lab, RUN_LABEL: run})


def remove_built_images(client: docker.DockerClient, *, dry_run: bool) -> tuple[list[str], list[str]]:
    """The tags removed, and those kept. Images are shared by all labs on an engine, so any run there keeps them all."""
    with engine_errors("Listing images"):
        tags = [tag for image in client.images.list() for tag in image.tags]
        built = [tag for name in _BUILT for tag in tags if tag.partition(":")[0] == name]
        if client.api.containers(filters={"label": RUN_LABEL}):
            return [], built
    removed, kept = [], []
    for tag in built:
        try:
            if not dry_run:
                client.images.remove(tag)
            removed.append(tag)
        except APIError:  # A container still has it.
            kept.append(tag)
    return removed, kept
