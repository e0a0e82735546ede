"""The instruments of a run that has the engine: the Compose stack's services, or this process's own."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from hashlib import sha256
from ipaddress import ip_network

import docker
from docker.models.networks import Network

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
from memcurve.containers.stack import Stack
from memcurve.errors import InputError
from memcurve.home import Home, in_stack
from memcurve.models.gateway import Gateway, LocalGateway, ServiceGateway
from memcurve_collector.client import RemoteCollector
from memcurve_collector.local import LocalCollector
from memcurve_collector.watch import Collector
from memcurve_models.control import GatewayError
from memcurve_models.settings import EmbedderSettings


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
