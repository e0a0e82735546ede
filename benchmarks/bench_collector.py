"""What the collector service costs while it watches a system of eight containers."""

import os
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median

import docker
import httpx
import psutil

from benchmarks.lab import Target, serving
from memcurve.child import LOOPBACK, free_port
from memcurve_collector.client import RemoteCollector
from memcurve_collector.watch import WatchSpec
from tests import images

_CONTAINERS = 8
_SCRAPE_INTERVAL_S = 2
_CPU_S = 14
_ROUNDS = 28
_ROUND_S = 0.4
_QUERY = b'{"agent":"a","query":"Which port does it use?","k":10,"time":"2025-01-01T00:00:00Z"}'
# Each container has four processes and a volume of a hundred files, and answers any POST at once.
_SERVER = """
import os, socket, time
for number in range(100):
    with open(f"/data/{number}", "wb") as file: file.write(bytes(4096))
for _ in range(3):
    if not os.fork(): time.sleep(3600); os._exit(0)
listener = socket.create_server(("", 8000))
print("ready", flush=True)
while True:
    with listener.accept()[0] as peer:
        while request := peer.recv(65536):
            if request.endswith(b"}"): peer.sendall(b'HTTP/1.1 200 OK\\r\\nContent-Length: 11\\r\\n\\r\\n{"hits":[]}')
"""


def measure(scratch: Path) -> Iterator[Target]:
    try:
        engine = docker.from_env()
    except docker.errors.DockerException:
        print("  not measured: there is no Docker engine")
        return
    token = secrets.token_hex()
    with (
        closing(engine),
        _system(engine) as (containers, system),
        serving(["-m", "memcurve_collector"], scratch, os.environ | {"MEMCURVE_COLLECTOR_TOKEN": token}) as (url, pid),
        RemoteCollector(url, token).watch(
            WatchSpec(run="bench", system="eight", params="", repeat=1, containers=containers)
        ) as watcher,
        _scraped(url),
    ):
        if (reading := watcher.read_memory(0, "baseline")).ram_bytes is None:
            print(f"  not measured: {reading.note}")
            return
        service = psutil.Process(pid)
        watcher.begin_phase(1, "ingest")
        start, used = time.monotonic(), sum(service.cpu_times()[:2])
        time.sleep(_CPU_S)
        share = (sum(service.cpu_times()[:2]) - used) / (time.monotonic() - start)
        watcher.end_phase(1, "ingest")

        watcher.begin_phase(1, "query")
        rounds = [_on_and_off(system, service, on_first=bool(number % 2)) for number in range(_ROUNDS)]
        watcher.end_phase(1, "query")

    yield Target("collector's CPU in % of one core", 100 * share, 3, f"{_CONTAINERS} containers, over {_CPU_S} s")
    on, off = (median(side) for side in zip(*rounds, strict=True))
    ratio = median(on / off for on, off in rounds)
    yield Target("query latency with it on over off", ratio, 1.05, f"{on:.3f} ms against {off:.3f} ms")


def _on_and_off(system: httpx.Client, service: psutil.Process, *, on_first: bool) -> tuple[float, float]:
    """Two short turns side by side, so that a drift of the machine falls on both. Off is the service frozen."""
    on = _mean_ms(system) if on_first else None
    service.suspend()
    try:
        off = _mean_ms(system)
    finally:
        service.resume()
    return on or _mean_ms(system), off


def _mean_ms(system: httpx.Client) -> float:
    """A median would hide the few queries that coincide with a sample."""
    start, queries = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < _ROUND_S:
        system.post("/v1/retrieve", content=_QUERY).raise_for_status()
        queries += 1
    return 1000 * elapsed / queries


@contextmanager
def _system(engine: docker.DockerClient) -> Iterator[tuple[list[str], httpx.Client]]:
    with ExitStack() as stack:
        containers, port = [], free_port()
        for number in range(_CONTAINERS):
            container = engine.containers.run(
                images.PYTHON,
                ["python", "-c", _SERVER],
                detach=True,
                mounts=[docker.types.Mount("/data", None)],
                ports={} if number else {"8000/tcp": (LOOPBACK, port)},
            )
            stack.callback(container.remove, force=True, v=True)
            containers.append(container)
        for container in containers:
            next(container.logs(stream=True))
        url = f"http://{LOOPBACK}:{port}"
        yield [str(one.id) for one in containers], stack.enter_context(httpx.Client(base_url=url, trust_env=False))


@contextmanager
def _scraped(url: str) -> Iterator[None]:
    done = threading.Event()

    def scrape() -> None:
        while not done.wait(_SCRAPE_INTERVAL_S):
            http.get("/metrics").raise_for_status()

    with httpx.Client(base_url=url, trust_env=False) as http:
        (scraper := threading.Thread(target=scrape)).start()
        try:
            yield
        finally:
            done.set()
            scraper.join()
