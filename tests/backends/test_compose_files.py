"""The Compose files of Cassandra and the buses. They are started only where their public images have been pulled."""

import os
import re

import pytest
import yaml

from memcurve.containers.addresses import Placed
from memcurve.containers.compose import compose_variables, read_project, validation_errors
from tests.backends.servers import manifest

NAMES = ["cassandra", "pulsar", "rabbitmq"]
ADAPTER = """
from memcurve_adapters.backends.cassandra.node import flush
from memcurve_adapters.systems.null import adapter


class Idle(adapter.Null):
    def __init__(self, setup):
        super().__init__(setup)
        self.node = setup.backends.get("cassandra")

    def settle(self, agent):
        if self.node:
            flush(self.node)
        return True
"""


def project_of(name):
    backend = manifest(name)
    variables = compose_variables([Placed(backend, name, backend.ports, "secret")], {}, "")
    return read_project(backend.folder / "compose.yaml", os.environ | variables)


def images_of(name):
    if "build" not in (service := project_of(name)["services"][name]):
        return [service["image"]]
    return re.findall(r"^FROM (\S+)", (manifest(name).folder / "Dockerfile").read_text(), re.MULTILINE)


@pytest.mark.parametrize("name", NAMES)
def test_compose_accepts_the_file_and_it_keeps_to_its_cell(engine, name):
    project = project_of(name)
    service = project["services"][name]
    assert list(validation_errors(project, name)) == []
    assert "healthcheck" in service and "ports" not in service
    assert all(re.search(r":\d", image) for image in images_of(name))
    (volume,) = service["volumes"]
    assert volume["type"] == "volume" and manifest(name).data in (None, volume["target"])


@pytest.mark.parametrize("name", ["cassandra", "pulsar"])
def test_both_launchers_give_a_java_server_the_same_heap(name):
    folder = manifest(name).folder
    in_compose, local = (
        set(re.findall(r"\d{3,}[mM]\b", (folder / file).read_text())) for file in ("compose.yaml", "recipe.py")
    )
    assert len(local) == 1 and in_compose == local


@pytest.mark.parametrize("name", NAMES)
def test_the_official_image_is_measured_and_answers_its_probe(lab, engine, tmp_path, name):
    for image in images_of(name):
        if not engine.images.list(image):
            pytest.skip(f"needs a public image: docker pull {image}")
    assert_measured(lab, tmp_path / "idle", name, "docker")


def assert_measured(lab, folder, name, launcher):
    folder.mkdir()
    (folder / "adapter.py").write_text(ADAPTER)
    system = {"name": "idle", "summary": "Keeps nothing.", "verified": "real", "needs": [{"backend": name}]}
    (folder / "system.yaml").write_text(yaml.safe_dump(system))
    run = lab.run(systems=[{"name": "idle", "use": str(folder)}], launcher=launcher, stages=[100])
    assert run.status == 0, run.output
    at = {"stage": 100, "repeat": 1}
    assert run.value("idle", "store_bytes", slice=f"component={name}", **at) == 0
    assert run.value("idle", "disk_bytes", slice="role=logs", **at) > 0
    assert run.value("idle", "ram_idle_bytes", slice=f"component={name}", **at) > 50e6
