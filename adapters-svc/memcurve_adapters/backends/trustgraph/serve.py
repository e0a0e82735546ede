"""`serve.py HOST`: TrustGraph's processors in one process, and once all of them work, its gateway in another."""

import asyncio
import json
import logging
import os
import sys
import warnings
from array import array
from base64 import b64decode
from concurrent.futures import Future
from importlib import import_module
from pathlib import Path
from threading import Thread
from types import SimpleNamespace
from typing import Any

import aiohttp
from prometheus_client import start_http_server
from trustgraph.base import EmbeddingsService
from trustgraph.base.logging import set_processor_id, setup_logging
from trustgraph.bootstrap.initialisers.pulsar_topology import PulsarTopology

_WORKSPACE = "default"
_FLOW = "default"


class GatewayEmbeddings(EmbeddingsService):  # type: ignore[misc]
    """The lab's model gateway, as TrustGraph has no embeddings processor for OpenAI's API."""

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self._url = os.environ["MEMCURVE_MODELS_URL"].rstrip("/") + "/embeddings"
        self._http = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=3600))

    async def on_embeddings(self, texts: list[str], model: str | None = None) -> list[list[float]]:
        # OpenAI's API refuses an empty string. Every system sends a space in its place.
        request = {"model": "default", "input": [text or " " for text in texts], "encoding_format": "base64"}
        async with self._http.post(self._url, json=request) as reply:
            if not reply.ok:
                raise RuntimeError(f"{self._url} answered {reply.status}: {(await reply.text())[:500]}")
            rows = json.loads(await reply.read())["data"]
        vectors = [row["embedding"] for row in sorted(rows, key=lambda row: row["index"])]
        return [array("f", b64decode(vector)).tolist() if isinstance(vector, str) else vector for vector in vectors]


def _bus(backends: dict[str, Any]) -> dict[str, Any]:
    if pulsar := backends.get("pulsar"):
        return {
            "pubsub_backend": "pulsar",
            "pulsar_host": _url("pulsar", pulsar, "broker"),
            "pulsar_admin_url": _url("http", pulsar, "admin"),
        }
    rabbitmq = backends["rabbitmq"]
    return {
        "pubsub_backend": "rabbitmq",
        "rabbitmq_host": rabbitmq["host"],
        "rabbitmq_port": rabbitmq["ports"]["amqp"],
        "rabbitmq_username": "memcurve",
        "rabbitmq_password": rabbitmq["password"],
    }


def _processors(backends: dict[str, Any]) -> dict[str, tuple[Any, dict[str, Any]]]:
    """By their ids in the blueprint, each after those that it needs."""
    cassandra = {"cassandra_host": backends["cassandra"]["host"]}
    qdrant = {"store_uri": _url("http", backends.get("qdrant") or backends["qdrant_edge"], "http")}
    token = {"bootstrap_mode": "token", "bootstrap_token": f"tg_{backends['trustgraph']['password']}"}
    processors = {
        "config-svc": (_stock("config.service"), cassandra),
        "iam-svc": (_stock("iam.service"), cassandra | token),
        "flow-svc": (_stock("flow.service"), {}),
        "embeddings": (GatewayEmbeddings, {"concurrency": 2}),
        "graph-embeddings": (_stock("embeddings.graph_embeddings"), {"batch_size": 100}),
        "triples-write": (_stock("storage.triples.cassandra"), cassandra | {"concurrency": 8}),
        "triples-query": (_stock("query.triples.cassandra"), cassandra | {"concurrency": 10}),
        "graph-embeddings-write": (_stock("storage.graph_embeddings.qdrant"), qdrant),
        "graph-embeddings-query": (_stock("query.graph_embeddings.qdrant"), qdrant),
        "doc-embeddings-write": (_stock("storage.doc_embeddings.qdrant"), qdrant),
        "doc-embeddings-query": (_stock("query.doc_embeddings.qdrant"), qdrant),
    }
    seed, blueprint = Path(__file__).with_name("workspace.json"), "store-and-search"
    # Only a system that loads text needs an object store. No other pays for these imports.
    if "garage" in backends:
        sys.path.append(str(Path(__file__).parent))
        language, settings = import_module("language"), json.loads(os.environ["MEMCURVE_SETTINGS"])
        processors = {name: one for name, one in processors.items() if name not in language.UNUSED}
        processors |= language.processors(backends, settings)
        seed, blueprint = language.seed_file(settings), language.BLUEPRINT
    initialisers = [
        _initialiser("workspace_init.WorkspaceInit", source="seed-file", seed_file=str(seed)),
        _initialiser("default_flow_start.DefaultFlowStart", flow_id=_FLOW, blueprint=blueprint),
    ]
    return processors | {"bootstrap": (_stock("bootstrap.bootstrapper"), {"initialisers": initialisers})}


def _stock(module: str) -> Any:
    return import_module(f"trustgraph.{module}").Processor


def _initialiser(name: str, **params: str) -> dict[str, Any]:
    path = f"trustgraph.bootstrap.initialisers.{name}"
    return {"class": path, "name": name, "flag": "1", "params": {"workspace": _WORKSPACE, **params}}


def _url(scheme: str, backend: dict[str, Any], port: str) -> str:
    return f"{scheme}://{backend['host']}:{backend['ports'][port]}"


def _consumes(processor: Any) -> bool:
    """Subscribing is the last step of starting a flow, and what is sent before it is lost."""
    flow = processor.flows.get((_WORKSPACE, _FLOW))
    return bool(flow and flow.consumer.keys() & {"input", "request"})


async def _start(kind: Any, name: str, params: dict[str, Any], tasks: asyncio.TaskGroup) -> Any:
    set_processor_id(name)
    processor = kind(id=name, taskgroup=tasks, **params)
    await processor.start()
    tasks.create_task(processor.run())
    return processor


async def _start_apart(kind: Any, name: str, params: dict[str, Any], tasks: asyncio.TaskGroup) -> Any:
    """With a thread and an event loop of its own."""
    started: Future[Any] = Future()

    async def run() -> None:
        try:
            async with asyncio.TaskGroup() as own:
                started.set_result(await _start(kind, name, params, own))
        except Exception:
            logging.exception("The processor %s failed.", name)
        os._exit(1)

    Thread(target=asyncio.run, args=[run()], daemon=True).start()
    return await asyncio.wrap_future(started)


async def serve(host: str, backends: dict[str, Any]) -> None:
    bus, ports = _bus(backends), backends["trustgraph"]["ports"]
    if admin_url := bus.get("pulsar_admin_url"):
        await PulsarTopology(admin_url=admin_url).run(SimpleNamespace(logger=logging.getLogger()), None, "1")
    # Not TrustGraph's own group runner. That starts all at once, so early requests are lost and time out,
    # and it restarts a processor that fails, which would hide a crash.
    async with asyncio.TaskGroup() as tasks:
        of_the_flow = []
        for name, (kind, params) in _processors(backends).items():
            # Its client of the model blocks, and would hold up all others for as long as the model takes.
            start = _start_apart if name == "text-completion" else _start
            processor = await start(kind, name, bus | params, tasks)
            if hasattr(processor, "specifications"):
                of_the_flow.append(processor)
        while not all(map(_consumes, of_the_flow)):
            await asyncio.sleep(0.1)
        start_http_server(ports["metrics"], host)
        # Its route to Prometheus would otherwise name a host that is not ours.
        await _run_gateway(host, ports["api"], bus | {"prometheus_url": f"http://127.0.0.1:{ports['metrics']}"})


async def _run_gateway(host: str, port: int, settings: dict[str, Any]) -> None:
    """In a process of its own: behind busy writers, it would miss the SDK's time limit for opening a socket."""
    arguments = ["-I", str(Path(__file__).with_name("gateway.py")), host, str(port), _WORKSPACE, _FLOW]
    env = os.environ | {"TRUSTGRAPH_GATEWAY": json.dumps(settings)}
    gateway = await asyncio.create_subprocess_exec(sys.executable, *arguments, env=env)
    logging.critical("The gateway exited with status %d.", await gateway.wait())
    # An orderly exit would wait on the drivers' threads.
    os._exit(1)


if __name__ == "__main__":
    setup_logging({"log_level": "WARNING", "loki_enabled": False})
    # Some of its loggers set their own level.
    logging.disable(logging.INFO)
    warnings.filterwarnings("ignore", "Failed to obtain server version")
    asyncio.run(serve(sys.argv[1], json.loads(os.environ["MEMCURVE_BACKENDS"])))
