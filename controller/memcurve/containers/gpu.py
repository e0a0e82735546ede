"""The GPU for a system's container, and twins of the gateway and the collector that have it.

A device reservation in the Compose file would stop the stack wherever there is no GPU, so the controller starts them.
"""

import json
import logging
import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import docker
from docker.errors import APIError, ImageNotFound, NotFound
from docker.models.containers import Container
from docker.models.images import Image
from docker.types import DeviceRequest

from memcurve.containers.engine import EngineError, engine_errors
from memcurve.containers.images import content_id, content_tag, ensure_image, ensure_runtime_image, output_of

_CUDA_CONTEXT = Path(__file__).with_name("cuda")
_CDI_DEVICE = "nvidia.com/gpu=all"
_COMPOSE = "com.docker.compose."
_MODELS_PORT = 8200
_COLLECTOR_PORT = 8300
_POLL_S = 0.25
_HEALTHY_WITHIN_S = 180
_REASON_LENGTH = 500
_NO_TOOLKIT = "Docker has no NVIDIA runtime, hook or CDI device; for a GPU, set up the NVIDIA Container Toolkit"
# Run inside the twin, so that the answer is its own whatever a name resolves to.
_ASK_FOR_GPU = """
import http.client, sys
service = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]), timeout=120)
service.request("GET", "/gpu")
print(service.getresponse().read().decode())
"""

_COUNT_GPUS = """
import ctypes
count = ctypes.c_int()
try:
    cuda = ctypes.CDLL("libcuda.so.1")
    cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count))
except OSError:
    pass
print(count.value)
"""
_NO_DRIVER = "could not select device driver"

_log = logging.getLogger(__name__)


class GpuServices:
    """The GPU and the twins' container names; or `none`, why, and no names. Final once `wait` returns."""

    def __init__(self) -> None:
        self.device = "none"
        self.reason = "starting…"
        self.models_host: str | None = None
        self.collector_host: str | None = None
        self._settled = threading.Event()

    def wait(self) -> None:
        self._settled.wait()

    def _settle(self, device: str, reason: str, models: str | None = None, collector: str | None = None) -> None:
        self.device, self.reason, self.models_host, self.collector_host = device, reason, models, collector
        self._settled.set()


@contextmanager
def gpu_services(
    client: docker.DockerClient, models: Container, collector: Container, labels: Mapping[str, str]
) -> Iterator[GpuServices]:
    """Returns at once, and starts both twins or neither in the background. Leaving removes them."""
    twins = _Twins(client, labels)
    # A daemon, and never joined: a build can be neither interrupted nor waited for.
    threading.Thread(target=twins.start, args=(models, collector), name="GPU twins", daemon=True).start()
    try:
        yield twins.services
    finally:
        twins.close("the GPU's services have stopped")


class NoGpuError(Exception):
    """The message is the reason, which Lab health shows too."""


class _Twins:
    def __init__(self, client: docker.DockerClient, labels: Mapping[str, str]) -> None:
        self.services = GpuServices()
        self._client, self._labels = client, labels
        self._lock = threading.Lock()
        self._closed = False
        self._created: list[Container] = []

    def start(self, models: Container, collector: Container) -> None:
        try:
            request = device_request(self._client)
            # First, as it shows within seconds whether a build of gigabytes is worth making.
            collector_twin = self._launch(collector, str(_image_of(self._client, collector).id), request)
            _gpu_of(collector_twin, _COLLECTOR_PORT)
            with self._while_open():
                self.services.reason = "starting… (the gateway's CUDA image is built on first use)"
            models_twin = self._launch(models, _cuda_image(self._client, models), request)
            device = _gpu_of(models_twin, _MODELS_PORT)
            with self._while_open():
                self.services._settle(device, "", models_twin.name, collector_twin.name)
        except Exception as error:  # Whatever it is, the lab goes on with the CPU's services.
            self.close(
                str(error) if isinstance(error, NoGpuError | EngineError) else f"the GPU's start failed: {error!r}"
            )

    def close(self, reason: str) -> None:
        with self._lock:
            if self._closed:
                return
            self._closed = True
            for twin in self._created:
                try:
                    with engine_errors(f"Removing {twin.name}"), suppress(NotFound):
                        twin.remove(force=True, v=True)
                except EngineError as error:
                    _log.warning("%s", error)
            if self._created and not self.services.models_host:
                _log.warning("The lab does not use the GPU: %s", reason)
            # A failed build's log follows its first line, and is too long for a Prometheus label.
            self.services._settle("none", reason.partition("\n")[0][:_REASON_LENGTH])

    @contextmanager
    def _while_open(self) -> Iterator[None]:
        """Keeps `close` waiting, so that nothing is made after it has cleared up."""
        with self._lock:
            if self._closed:
                raise NoGpuError("stopped")
            yield

    def _launch(self, original: Container, image: str, request: DeviceRequest) -> Container:
        api, name = self._client.api, f"{original.name}-gpu"
        first, *others = _aliases_by_network(original).items()
        with self._while_open(), engine_errors(f"Starting {name} with the GPU"):
            config = _twin_config(original, image, request)
            # An image that Compose built carries its labels, and they can be blanked but not dropped.
            inherited = self._client.images.get(image).labels
            config["Labels"] = {key: "" for key in inherited if key.startswith(_COMPOSE)} | dict(self._labels)
            # Engines before 25 take one network at creation.
            config["HostConfig"]["NetworkMode"] = first[0]
            config["NetworkingConfig"] = {"EndpointsConfig": {first[0]: {"Aliases": first[1]}}}
            created = api.create_container_from_config(config, name)  # type: ignore[no-untyped-call]
            twin = self._client.containers.prepare_model({"Id": created["Id"], "Name": name})
            self._created.append(twin)
            for network, aliases in others:
                api.connect_container_to_network(created["Id"], network, aliases=aliases)
            try:
                twin.start()
            except APIError as error:
                if _NO_DRIVER in str(error.explanation):
                    twin.remove(force=True, v=True)
                    self._created.remove(twin)
                    raise NoGpuError(_NO_TOOLKIT) from error
                raise
        return twin


def gpu_for_a_system(client: docker.DockerClient, labels: Mapping[str, str]) -> DeviceRequest:
    """Tried in a small container, before a build of gigabytes. Raises NoGpuError and EngineError."""
    request = device_request(client)
    image = ensure_runtime_image(client)
    try:
        count = int(output_of(client, image, ["python", "-c", _COUNT_GPUS], labels, request))
    except EngineError as error:
        raise NoGpuError(_NO_TOOLKIT if _NO_DRIVER in str(error) else str(error)) from error
    if not count:
        raise NoGpuError("CUDA finds no device in a container; see whether nvidia-smi works on the engine's machine")
    return request


def device_request(client: docker.DockerClient) -> DeviceRequest:
    if os.environ.get("MEMCURVE_GPU") == "off":
        raise NoGpuError("MEMCURVE_GPU is off")
    with engine_errors("Asking Docker for its devices"):
        info = client.info()
    # First, since devices that the hook adds are taken away again when systemd reloads.
    if any(device.get("ID") == _CDI_DEVICE for device in info.get("DiscoveredDevices") or []):
        return DeviceRequest(driver="cdi", device_ids=[_CDI_DEVICE])
    # This needs only NVIDIA's hook on the engine's PATH, of which `info` says nothing, so it is tried.
    # CUDA's driver library comes with `compute`, and NVML with `utility`.
    return DeviceRequest(driver="nvidia", count=-1, capabilities=[["gpu", "compute", "utility"]])


def _image_of(client: docker.DockerClient, container: Container) -> Image:
    """By id, since a tag can move on to newer code than the container's."""
    with engine_errors(f"Finding the image of {container.name}"):
        try:
            return client.images.get(container.attrs["Image"])
        except ImageNotFound:
            # The containerd store gives an unchanged build a new id, and drops the old one under its containers.
            return client.images.get(container.attrs["Config"]["Image"])


def _cuda_image(client: docker.DockerClient, models: Container) -> str:
    files = {name: (_CUDA_CONTEXT / name).read_bytes() for name in ("Dockerfile", "requirements.txt")}
    base = _image_of(client, models)
    tag = content_tag("memcurve-cuda", files, {"BASE_IMAGE": content_id(base)})
    return ensure_image(client, "memcurve-cuda", files, {"BASE_IMAGE": str(base.id)}, tag=tag)


def _twin_config(original: Container, image: str, request: DeviceRequest) -> dict[str, Any]:
    """All of the original but what two containers cannot share."""
    config = {key: value for key, value in original.attrs["Config"].items() if key not in ("Hostname", "MacAddress")}
    own = {"DeviceRequests": [request], "RestartPolicy": {"Name": "unless-stopped"}, "PortBindings": {}}
    return config | {"Image": image, "HostConfig": original.attrs["HostConfig"] | own}


def _aliases_by_network(original: Container) -> dict[str, list[str]]:
    """Prometheus finds a twin by its service's name. A system must not be able to reach either by chance."""
    service = original.labels[f"{_COMPOSE}service"]
    networks = original.attrs["NetworkSettings"]["Networks"]
    return {network: [service] if network.endswith("_backend") else [] for network in networks}


def _gpu_of(twin: Container, port: int) -> str:
    """The GPU that the twin sees, once it is healthy."""
    with engine_errors(f"Asking {twin.name} for its GPU"):
        _wait_until_healthy(twin)
        _, output = twin.exec_run(["python", "-c", _ASK_FOR_GPU, str(port)])
    line = _last_line(cast(bytes, output))
    try:
        answer = json.loads(line)
        device = str(answer["device"])
    except (ValueError, LookupError, TypeError) as error:
        raise NoGpuError(f"{twin.name} did not tell its GPU: {line}") from error
    if device == "none":
        raise NoGpuError(f"{twin.name} cannot use the GPU: {answer['reason']}")
    return device


def _wait_until_healthy(twin: Container) -> None:
    deadline = time.monotonic() + _HEALTHY_WITHIN_S
    while True:
        twin.reload()
        if twin.status != "running" or twin.attrs["RestartCount"]:
            raise NoGpuError(f"{twin.name} stopped: {_last_line(twin.logs(tail=5))}")
        if twin.health == "healthy":
            return
        if twin.health == "unhealthy" or time.monotonic() > deadline:
            raise NoGpuError(f"{twin.name} did not become healthy: {_last_line(twin.logs(tail=5))}")
        time.sleep(_POLL_S)


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2] or "it printed nothing"
