import json
import threading
import uuid
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from docker.types import Mount

from memcurve.containers import gpu
from memcurve.containers.engine import LAB_LABEL, EngineError, remove_labelled
from memcurve.containers.gpu import gpu_services
from memcurve.containers.images import ensure_image
from tests.images import PYTHON

GPU = "Stand-in GPU"
HOOK_ALONE = {"Runtimes": {"runc": {}}}
SERVICE = """
import os, sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(os.environ["ANSWER"].encode())

if not os.environ["ANSWER"]:
    sys.exit("broken")
HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
HEALTH = {"test": ["CMD", "bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$PORT"], "interval": 10**8, "retries": 600}


class StandInNvidia:
    """A stand-in for NVIDIA's hook and the CUDA build. All else is the real engine's work."""

    def __init__(self, engine, monkeypatch):
        self.requests = []
        self.answers = {}
        self.build = lambda base: base
        self._create = engine.api.create_container_from_config
        monkeypatch.setattr(engine.api, "info", lambda: HOOK_ALONE)
        monkeypatch.setattr(engine.api, "create_container_from_config", self._create_without_device)
        monkeypatch.setattr(
            gpu, "ensure_image", lambda _client, _name, _files, args, tag: self.build(args["BASE_IMAGE"])
        )

    def _create_without_device(self, config, name):
        self.requests += config["HostConfig"].pop("DeviceRequests")
        answer = self.answers.get(name.split("-")[-2], json.dumps({"device": GPU, "reason": ""}))
        return self._create(config | {"Env": [*config["Env"], f"ANSWER={answer}"]}, name)


@pytest.fixture(autouse=True)
def gpu_not_switched_off(monkeypatch):
    monkeypatch.delenv("MEMCURVE_GPU", raising=False)


@pytest.fixture
def nvidia(engine, stack, monkeypatch):
    return StandInNvidia(engine, monkeypatch)


@pytest.fixture(scope="module")
def stack(engine):
    """Two services as Compose would make them, from an image that carries its labels."""
    project = f"test{uuid.uuid4().hex[:8]}"
    ours = {LAB_LABEL: project}
    dockerfile = f"FROM {PYTHON}\nLABEL com.docker.compose.project={project}\n".encode()
    image = ensure_image(engine, "memcurve-test", {"Dockerfile": dockerfile}, {})
    with ExitStack() as cleanup:
        cleanup.callback(engine.images.remove, image)
        cleanup.callback(remove_labelled, engine, ours)
        backend, systems = (engine.networks.create(f"{project}_{name}", labels=ours) for name in ("backend", "systems"))
        volume = engine.volumes.create(f"{project}_cache", labels=ours)

        def service(name, port, **more):
            container = engine.containers.create(
                image,
                ["python", "-c", SERVICE],
                name=f"{project}-{name}",
                environment={"PORT": str(port)},
                labels=ours | {"com.docker.compose.service": name, "com.docker.compose.config-hash": "1"},
                healthcheck=HEALTH,
                network=systems.name,
                sysctls={"net.ipv4.ip_forward": "0"},
                **more,
            )
            backend.connect(container, aliases=[name])
            container.reload()
            return container

        models = service("models", 8200, volumes=[f"{volume.name}:/cache"], ports={8200: ("127.0.0.1", None)})
        mounts = [Mount("/secrets", volume.name, read_only=True)]
        collector = service("collector", 8300, pid_mode="host", cgroupns="host", cap_add=["SYS_PTRACE"], mounts=mounts)
        labels = ours | {"memcurve.gpu": project}
        yield SimpleNamespace(
            project=project,
            models=models,
            collector=collector,
            labels=labels,
            start=lambda: gpu_services(engine, models, collector, labels),
            twins=lambda: engine.containers.list(all=True, filters={"label": f"memcurve.gpu={project}"}),
        )


def reason_for_falling_back(stack):
    with stack.start() as services:
        services.wait()
        assert (services.device, services.models_host, services.collector_host) == ("none", None, None)
        assert stack.twins() == []
        return services.reason


def needs_an_engine_without_a_gpu(engine):
    info = engine.info()
    if "nvidia" in json.dumps([list(info["Runtimes"]), info.get("DiscoveredDevices")]):
        pytest.skip("this engine has a GPU")


def test_switched_off_it_never_asks_the_engine(monkeypatch):
    monkeypatch.setenv("MEMCURVE_GPU", "off")
    with gpu_services(None, None, None, {}) as services:
        services.wait()
        assert (services.device, services.reason) == ("none", "MEMCURVE_GPU is off")


def test_a_cdi_device_is_requested_by_name_and_before_the_hook():
    info = {
        "Runtimes": {"runc": {}, "nvidia": {}},
        "DiscoveredDevices": [{"Source": "cdi", "ID": "nvidia.com/gpu=all"}],
    }
    request = gpu.device_request(SimpleNamespace(info=lambda: info))
    assert (request.driver, request.device_ids, request.count) == ("cdi", ["nvidia.com/gpu=all"], 0)


def test_the_cuda_build_is_of_the_same_onnxruntime_as_the_cpus():
    pins = (Path(__file__).parents[2] / "requirements.txt").read_text().split()
    (cpu,) = (pin for pin in pins if pin.startswith("onnxruntime=="))
    assert cpu.replace("==", "-gpu==") in (gpu._CUDA_CONTEXT / "requirements.txt").read_text().split()


def test_an_engine_without_the_runtime_says_so(engine, stack):
    needs_an_engine_without_a_gpu(engine)
    assert "no NVIDIA runtime" in reason_for_falling_back(stack)


def test_twins_start_when_the_engine_has_dropped_the_id_of_their_image(stack, nvidia, monkeypatch):
    for container in (stack.models, stack.collector):
        monkeypatch.setitem(container.attrs, "Image", "sha256:" + "0" * 64)
    with stack.start() as services:
        services.wait()
        assert (services.device, services.reason) == (GPU, "")


def test_the_cuda_tag_follows_the_content_of_its_base_and_not_the_id(monkeypatch):
    monkeypatch.setattr(gpu, "ensure_image", lambda *_, tag: tag)

    def tag(image_id, layer):
        image = SimpleNamespace(id=image_id, attrs={"RootFS": {"Layers": [layer]}, "Config": {"Env": ["A=1"]}})
        client = SimpleNamespace(images=SimpleNamespace(get=lambda _: image))
        return gpu._cuda_image(client, SimpleNamespace(name="models", attrs={"Image": image_id}))

    assert tag("first", "code") == tag("rebuilt", "code") != tag("first", "newer code")


def test_twins_are_copies_with_the_gpu_that_compose_does_not_own(engine, stack, nvidia):
    with stack.start() as services:
        services.wait()
        assert (services.device, services.reason) == (GPU, "")
        for service, host in (("models", services.models_host), ("collector", services.collector_host)):
            twin, original = engine.containers.get(host).attrs, getattr(stack, service).attrs
            assert twin["Config"]["Cmd"] == original["Config"]["Cmd"]
            assert set(twin["Config"]["Env"]) > set(original["Config"]["Env"])
            assert twin["Mounts"] == original["Mounts"] != []
            for key in ("PidMode", "CgroupnsMode", "CapAdd", "Sysctls"):
                assert twin["HostConfig"][key] == original["HostConfig"][key]
            assert twin["HostConfig"]["RestartPolicy"]["Name"] == "unless-stopped"
            assert not twin["HostConfig"]["PortBindings"]
            labels = {key: value for key, value in twin["Config"]["Labels"].items() if value}
            assert stack.labels.items() <= labels.items()
            assert not any("compose" in key for key in labels)
            networks = twin["NetworkSettings"]["Networks"]
            aliased = {name: service in (joined["Aliases"] or []) for name, joined in networks.items()}
            assert aliased == {f"{stack.project}_backend": True, f"{stack.project}_systems": False}
    assert [(request.driver, request.count) for request in nvidia.requests] == [("nvidia", -1)] * 2
    assert (stack.twins(), services.models_host) == ([], None)


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ({"models": '{"device": "none", "reason": "old driver"}'}, "models-gpu cannot use the GPU: old driver"),
        ({"collector": "Not Found"}, "collector-gpu did not tell its GPU: Not Found"),
        ({"collector": ""}, "collector-gpu stopped: broken"),
    ],
)
def test_a_twin_that_fails_leaves_the_lab_on_the_cpu(stack, nvidia, answers, reason):
    nvidia.answers = answers
    assert reason_for_falling_back(stack).endswith(reason)


def test_a_failed_build_is_a_reason_of_one_line_with_the_rest_in_the_log(stack, nvidia, caplog):
    def fail(_):
        raise EngineError("Building failed: exit 1\nNo space left")

    nvidia.build = fail
    assert reason_for_falling_back(stack) == "Building failed: exit 1"
    assert "No space left" in caplog.text


def test_leaving_does_not_wait_for_a_build_and_nothing_starts_after_it(stack, nvidia):
    building, built, builders = threading.Event(), threading.Event(), []

    def build(base):
        builders.append(threading.current_thread())
        building.set()
        built.wait(120)
        return base

    nvidia.build = build
    with stack.start() as services:
        assert building.wait(60)
        assert services.reason.startswith("starting…")
    services.wait()
    assert builders[0].is_alive()
    built.set()
    builders[0].join()
    assert (stack.twins(), len(nvidia.requests)) == ([], 1)
