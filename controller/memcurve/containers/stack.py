"""The lab's own Compose stack from inside, and a run's instruments on the engine: the stack's, or this process's."""

import json
import os
import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from hashlib import sha256
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Self

import docker
from docker.models.containers import Container
from docker.models.networks import Network
from pydantic import BaseModel, ConfigDict

from memcurve.containers.compose import compose_command
from memcurve.containers.engine import (
    LAB_LABEL,
    RUN_LABEL,
    EngineError,
    connect,
    engine_errors,
    remove_labelled,
    remove_leftovers,
)
from memcurve.containers.gpu import GpuServices, gpu_services
from memcurve.errors import InputError
from memcurve.home import Home, in_stack
from memcurve.models.gateway import Gateway, LocalGateway, ServiceGateway
from memcurve_collector.client import RemoteCollector
from memcurve_collector.local import LocalCollector
from memcurve_collector.watch import Collector
from memcurve_models.control import GatewayError
from memcurve_models.settings import EmbedderSettings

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


class Gpu(BaseModel):
    """The device that the lab uses, or `none` and why."""

    model_config = ConfigDict(from_attributes=True)

    device: str
    reason: str


@dataclass(frozen=True, slots=True)
class ServingStack:
    """What the REST server must know of its surroundings."""

    refused_networks: Sequence[IPv4Network | IPv6Network]
    gpu: Callable[[], Gpu]


@contextmanager
def serving_stack() -> Iterator[ServingStack]:
    """In Compose, clears up after a crashed controller, and keeps the GPU's containers for as long as it serves."""
    if not in_stack():
        yield ServingStack([], lambda: Gpu(device="none", reason="outside Compose the gateway embeds on the CPU"))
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
                yield ServingStack(subnets, lambda: Gpu.model_validate(gpu))
            finally:
                stack.twins_file.unlink(missing_ok=True)


def _announce(gpu: GpuServices, file: Path) -> None:
    gpu.wait()
    partial = file.with_suffix(".partial")
    partial.write_text(json.dumps({"models": gpu.models_host, "collector": gpu.collector_host}))
    partial.replace(file)


@dataclass(frozen=True, slots=True)
class DockerInstruments:
    """`network` is the one that systems share with the gateway, the collector and the controller."""

    client: docker.DockerClient
    gateway: Gateway
    collector: Collector
    network: Network
    labels: Mapping[str, str]


@contextmanager
def open_docker_instruments(embedder: EmbedderSettings, home: Home, run: str) -> Iterator[DockerInstruments]:
    with ExitStack() as stack:
        try:
            instruments = (_in_compose if in_stack() else _on_host)(
                stack, stack.enter_context(connect()), embedder, home, run
            )
        except (EngineError, GatewayError) as error:
            remedy = "See `docker compose ps`" if in_stack() else "Start Docker, or use the local launcher"
            raise InputError(f"{error}. {remedy}.") from None
        yield instruments


def _in_compose(
    stack: ExitStack, client: docker.DockerClient, embedder: EmbedderSettings, home: Home, run: str
) -> DockerInstruments:
    lab = Stack.find(client, home)
    remove_leftovers(client, lab.project, home, run)
    gateway = stack.enter_context(ServiceGateway(embedder, lab.url("models"), lab.token))
    collector = RemoteCollector(lab.url("collector"), lab.token)
    return DockerInstruments(
        client, gateway, collector, lab.systems_network(), {LAB_LABEL: lab.project, RUN_LABEL: run}
    )


def _on_host(
    stack: ExitStack, client: docker.DockerClient, embedder: EmbedderSettings, home: Home, run: str
) -> DockerInstruments:
    compose_command()
    labels = {LAB_LABEL: sha256(bytes(home.root.resolve())).hexdigest()[:16], RUN_LABEL: run}
    remove_leftovers(client, labels[LAB_LABEL], home, run)
    stack.callback(remove_labelled, client, labels)
    with engine_errors("Making a network"):
        network = client.networks.create(f"memcurve-{run}", internal=True, labels=labels)
    pool = network.attrs["IPAM"]["Config"][0]
    bridge = pool.get("Gateway") or str(ip_network(pool["Subnet"])[1])
    try:
        gateway = LocalGateway(embedder, home.embedding_cache, home.scratch(run), bridge)
    except OSError:
        raise InputError(
            "The engine's networks are not this machine's, as with Docker Desktop or a rootless or remote engine. "
            "Start the lab with `docker compose up`, and run with --server http://127.0.0.1:8000."
        ) from None
    return DockerInstruments(client, stack.enter_context(gateway), LocalCollector(), network, labels)
