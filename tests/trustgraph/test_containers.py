"""The standard deployment's Compose files."""

import os

import pytest

from memcurve.containers import compose
from memcurve.containers.addresses import Placed
from memcurve.containers.compose import add_backends, compose_variables, image_project
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Plan
from tests.trustgraph.runs import assert_measured, small_run


def project_with(use="trustgraph", **params):
    plan = Plan.model_validate({"launcher": "docker", "systems": [{"use": use, "params": params}]})
    (candidate,) = resolve_candidates(plan, str)
    backends = [Placed(backend, backend.name, backend.ports, "secret") for backend in candidate.backends]
    project = image_project("adapter", "/data")
    add_backends(project, backends, os.environ | compose_variables(backends, candidate.settings, "http://models/v1"))
    return project


@pytest.mark.parametrize(("params", "bus"), [({}, "pulsar"), ({"bus": "rabbitmq"}, "rabbitmq")])
def test_the_merged_files_pass_compose_config(engine, params, bus):
    project = project_with(**params)
    compose.apply("memcurve-test-trustgraph", project, ["config", "--quiet"], os.environ)
    services = project["services"]
    assert set(services) == {"system", "trustgraph", "cassandra", "qdrant", bus}
    waits = {name: wait["condition"] for name, wait in services["trustgraph"]["depends_on"].items()}
    assert waits == dict.fromkeys(("cassandra", "qdrant", bus), "service_healthy")
    assert not any("ports" in service for service in services.values())


def test_graphrag_adds_an_object_store(engine):
    project = project_with("trustgraph-rag")
    compose.apply("memcurve-test-trustgraph", project, ["config", "--quiet"], os.environ)
    waits = {name: wait["condition"] for name, wait in project["services"]["trustgraph"]["depends_on"].items()}
    assert waits == dict.fromkeys(("cassandra", "qdrant", "rabbitmq", "garage"), "service_healthy")


def test_the_standard_deployment_runs(lab, engine):
    images = [service["image"] for name, service in project_with()["services"].items() if name in ("qdrant", "pulsar")]
    if lacking := [image for image in images if not engine.images.list(image)]:
        pytest.skip(f"needs public images: docker pull {lacking[0]}")
    assert_measured(small_run(lab, "trustgraph", launcher="docker"), "trustgraph", "bus=pulsar;vectors=server")
