"""A packaged system that asks for a GPU under Docker. Only the last test meets a real one."""

import json
import os
import shutil
from unittest.mock import MagicMock

import pytest
from docker.errors import APIError

from memcurve.containers import gpu, images
from memcurve.containers.compose import cell_project, read_project
from memcurve.launchers import containers
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Limits, Plan
from memcurve.progress import Progress
from memcurve_suites.api import CellFailedError

ON_GPU = {"use": "fast-weights", "params": {"library": "torch", "device": "cuda"}}
CDI = {"DiscoveredDevices": [{"Source": "cdi", "ID": "nvidia.com/gpu=all"}]}
REQUESTS = [
    ({}, {"driver": "nvidia", "count": "all", "capabilities": ["gpu", "compute", "utility"]}),
    (CDI, {"driver": "cdi", "device_ids": ["nvidia.com/gpu=all"], "capabilities": ["gpu"]}),
]


class StandInEngine:
    """The real launcher on a stand-in for Docker, which notes what would be built and has one GPU."""

    def __init__(self, monkeypatch, folder):
        self.built, self.client = {}, MagicMock()
        self.client.info.return_value = {}
        self.trial = self.client.containers.create.return_value
        self.trial.wait.return_value, self.trial.logs.side_effect, self.count = {"StatusCode": 0}, self._log, b"1\n"
        monkeypatch.delenv("MEMCURVE_GPU", raising=False)
        monkeypatch.setattr(images, "ensure_image", self._build)
        monkeypatch.setattr(images, "resolution", lambda *_: "")
        monkeypatch.setattr(containers, "packages_in", lambda *_: None)
        self._folder = folder

    def project(self, entry):
        (candidate,) = resolve_candidates(Plan.model_validate({"systems": [entry], "launcher": "docker"}), str)
        limits = Limits.model_validate({"memory": "2GiB"})
        launcher = containers.DockerLauncher(
            self.client, None, labels={}, limits=limits, environment={}, installs=self._folder, progress=Progress()
        )
        launcher.prepare(candidate)
        return cell_project(launcher._project(candidate), "system", {}, limits, {})

    def _log(self, **_):
        return b"Python 3.12.11\n" if "--version" in self.client.containers.create.call_args.args[1] else self.count

    def _build(self, client, name, files, arguments, base):
        self.built[name] = files
        return f"{name}:1"


@pytest.fixture
def docker(monkeypatch, tmp_path):
    return StandInEngine(monkeypatch, tmp_path)


@pytest.mark.parametrize(("info", "device"), REQUESTS)
def test_its_container_reserves_the_gpu_and_its_image_has_torch(docker, info, device):
    docker.client.info.return_value = info
    service = docker.project(ON_GPU)["services"]["system"]
    assert service["deploy"]["resources"]["reservations"]["devices"] == [device] and service["mem_limit"] == 2**31
    tried = docker.client.containers.create.call_args_list[0].kwargs["device_requests"]
    assert tried == [gpu.device_request(docker.client)]
    recipe = docker.built["memcurve-environment"]
    assert b"pip install" in recipe["Dockerfile"]
    assert b"\ntorch==" in recipe["requirements.txt"] and b"nvidia-cuda-runtime==" in recipe["requirements.txt"]


def test_on_the_cpu_it_gets_neither(docker):
    assert "deploy" not in docker.project({"use": "fast-weights"})["services"]["system"]
    assert "memcurve-environment" not in docker.built


@pytest.mark.parametrize("lack", ["Container Toolkit", "CUDA finds no device", "MEMCURVE_GPU is off"])
def test_without_a_gpu_it_is_told_why_before_anything_large_is_built(docker, monkeypatch, lack):
    if lack == "Container Toolkit":
        docker.trial.start.side_effect = APIError("", explanation='could not select device driver "nvidia"')
    elif lack == "CUDA finds no device":
        docker.count = b"0\n"
    else:
        monkeypatch.setenv("MEMCURVE_GPU", "off")
    with pytest.raises(CellFailedError, match=f"asks for a GPU.*{lack}.*set the parameter device to cpu"):
        docker.project(ON_GPU)
    assert set(docker.built) <= {"memcurve-runtime"}


@pytest.mark.parametrize(("info", "device"), REQUESTS)
def test_compose_accepts_the_reservation(engine, docker, tmp_path, info, device):
    docker.client.info.return_value = info
    (path := tmp_path / "compose.json").write_text(json.dumps(docker.project(ON_GPU)))
    (read,) = read_project(path, os.environ)["services"]["system"]["deploy"]["resources"]["reservations"]["devices"]
    assert (read["driver"], read["capabilities"]) == (device["driver"], device["capabilities"])


def test_on_a_gpu_a_packaged_system_runs_in_its_container_and_its_vram_is_seen(engine, lab):
    if not shutil.which("nvidia-smi"):
        pytest.skip("needs an NVIDIA GPU")
    run = lab.run(systems=[ON_GPU], launcher="docker", stages=[200], queries=20)
    assert run.status == 0, run.output
    assert run.value("fast-weights", "vram_query_peak_bytes", repeat=1) > 0
