"""The lab's own Compose stack, as the controller sees it from inside."""

import json
import os
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Self

import docker
from docker.models.containers import Container
from docker.models.networks import Network

from memcurve.containers.engine import LAB_LABEL, EngineError, connect, engine_errors, remove_labelled, remove_leftovers
from memcurve.containers.gpu import GpuServices, gpu_services
from memcurve.home import Home, in_stack

_PORTS = {"models": 8200, "collector": 8300}
_PROJECT = "com.docker.compose.project"
_TWIN_LABEL = "memcurve.gpu"


@dataclass(frozen=True, slots=True)
class Stack:
    """The Compose project that this controller is a part of."""

    client: docker.DockerClient
    project: str
    home: Home

    @classmethod
    def find(cls, client: docker.DockerClient, home: Home) -> Self:
        with engine_errors("Finding the controller's own container"):
            return cls(client, client.containers.get(socket.gethostname()).labels[_PROJECT], home)

    @property
    def token(self) -> str:
        return Path(os.environ["MEMCURVE_LAB_TOKEN_FILE"]).read_text().strip()

    @property
    def twins_file(self) -> Path:
        """Tells runs, which are other processes, of the services that have a twin on the GPU."""
        return self.home.root / "gpu-services.json"

    def container(self, service: str) -> Container:
        labels = [f"{_PROJECT}={self.project}", f"com.docker.compose.service={service}"]
        with engine_errors(f"Finding the service {service}"):
            for container in self.client.containers.list(all=True, filters={"label": labels}):
                return container
        raise EngineError(f"The service {service} has no container. Start it with `docker compose up`")

    def systems_network(self) -> Network:
        labels = [f"{_PROJECT}={self.project}", "com.docker.compose.network=systems"]
        with engine_errors("Finding the systems' network"):
            (network,) = self.client.networks.list(filters={"label": labels})
        return network

    def url(self, service: str) -> str:
        """By container name, since a system's own project may have a service of the same name."""
        twins = json.loads(self.twins_file.read_text()) if self.twins_file.exists() else {}
        return f"http://{twins.get(service) or self.container(service).name}:{_PORTS[service]}"


@dataclass(frozen=True, slots=True)
class GpuStatus:
    """The device, or `none` and why."""

    device: str
    reason: str


@dataclass(frozen=True, slots=True)
class ServingStack:
    """What the REST server must know of its surroundings."""

    refused_networks: Sequence[IPv4Network | IPv6Network]
    gpu: Callable[[], GpuStatus]


@contextmanager
def serving_stack() -> Iterator[ServingStack]:
    """In Compose, clears up after a crashed controller, and keeps the GPU's containers for as long as it serves."""
    if not in_stack():
        yield ServingStack([], lambda: GpuStatus("none", "outside Compose the gateway embeds on the CPU"))
        return
    with connect() as client:
        stack = Stack.find(client, Home.from_environment())
        twin_labels = {LAB_LABEL: stack.project, _TWIN_LABEL: "true"}
        remove_leftovers(client, stack.project, stack.home)
        stack.twins_file.unlink(missing_ok=True)
        remove_labelled(client, twin_labels)
        subnets = [ip_network(pool["Subnet"]) for pool in stack.systems_network().attrs["IPAM"]["Config"]]
        with gpu_services(client, stack.container("models"), stack.container("collector"), twin_labels) as gpu:
            threading.Thread(target=_announce, args=(gpu, stack.twins_file), daemon=True).start()
            try:
                yield ServingStack(subnets, lambda: GpuStatus(gpu.device, gpu.reason))
            finally:
                stack.twins_file.unlink(missing_ok=True)


def _announce(gpu: GpuServices, file: Path) -> None:
    gpu.wait()
    partial = file.with_suffix(".partial")
    partial.write_text(json.dumps({"models": gpu.models_host, "collector": gpu.collector_host}))
    partial.replace(file)
