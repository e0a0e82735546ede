"""Removing the images that the lab builds for cells."""

import docker
from docker.errors import APIError

from memcurve.containers.engine import RUN_LABEL, engine_errors

# Each before the one that it is built on. The stack's own images are not among them.
_BUILT = ("memcurve-system", "memcurve-built", "memcurve-environment", "memcurve-runtime")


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
