"""The Compose files of Neo4j, Letta and Hindsight, which need public images and are not started here."""

import os
import re

import pytest
import yaml

from memcurve.containers.addresses import Placed
from memcurve.containers.compose import compose_variables, read_project, validation_errors
from memcurve_adapters.backends.neo4j import recipe
from tests.backends.servers import manifest


@pytest.mark.parametrize("name", ["neo4j", "letta", "hindsight"])
def test_compose_accepts_the_file_and_it_keeps_to_its_cell(engine, name):
    backend = manifest(name)
    variables = compose_variables([Placed(backend, name, backend.ports, "secret")], {}, "")
    project = read_project(backend.folder / "compose.yaml", os.environ | variables)
    service, (port,) = project["services"][name], backend.ports.values()
    assert list(validation_errors(project, name)) == []
    assert service["healthcheck"]["test"][-1].endswith(f"/{port}") and "ports" not in service
    assert [volume["target"] for volume in service.get("volumes", [])] == ([backend.data] if backend.data else [])


def test_both_launchers_give_neo4j_the_same_settings():
    variables = yaml.safe_load((manifest("neo4j").folder / "compose.yaml").read_text())["services"]["neo4j"][
        "environment"
    ]
    # In the image's names, _ stands for a dot and __ for an underscore.
    given = {
        re.sub("__?", lambda found: "." if found[0] == "_" else "_", name.removeprefix("NEO4J_")): value
        for name, value in variables.items()
    }
    heap = dict.fromkeys(["server.memory.heap.initial_size", "server.memory.heap.max_size"], recipe._MEMORY)
    assert (recipe._SETTINGS | heap).items() <= given.items()
