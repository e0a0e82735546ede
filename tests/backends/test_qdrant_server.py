"""The back end and its probe. Tests of a real server run only where it is on PATH, or its image has been pulled."""

import json
import os

import pytest
import yaml

from memcurve.containers.compose import read_project, validation_errors
from memcurve_adapters.backend_manifest import needed_backends
from memcurve_adapters.backends.qdrant.recipe import Qdrant
from memcurve_adapters.installing import MissingError
from memcurve_adapters.manifest import packaged_systems
from memcurve_collector.folders import bytes_by_role
from memcurve_collector.stores import read_store
from tests.backends.qdrants import fill, program, qdrant, settle

(BACKEND,) = needed_backends(packaged_systems()["qdrant"], {"engine": "server"})
COMPOSE = BACKEND.folder / "compose.yaml"


def store_of(system):
    return next(service.store for service in system.cell.watch.services if service.name == "qdrant")


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    with qdrant("stand-in", tmp_path_factory.mktemp("stand-in"), "qdrant-quantised", m=24) as system:
        fill(system, "a", 30)
        yield system


@pytest.mark.slow
def test_the_program_on_path_is_started_on_loopback_and_named(stand_in):
    assert stand_in.cell.backends == {"qdrant": "Qdrant 1.18.0-stand-in"}
    assert store_of(stand_in).host == "127.0.0.1"


def test_an_old_or_absent_server_is_refused_with_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", program(tmp_path, "echo qdrant 1.9.7"))
    with pytest.raises(MissingError, match=r"qdrant 1\.9\.7.*1\.18 or later"):
        Qdrant(tmp_path).install()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MissingError, match=r"no Qdrant server is on PATH.*1\.18 or later"):
        Qdrant(tmp_path).install()


@pytest.mark.slow
def test_the_server_is_asked_for_a_graph_for_each_tenant_and_the_variants_settings(stand_in):
    created, tenant, *_ = map(json.loads, (store_of(stand_in).root / "requests").read_text().splitlines())
    collection, index = created["CreateCollection"], tenant["CreateFieldIndexCollection"]
    assert (collection["hnswConfig"]["m"], collection["hnswConfig"]["payloadM"]) == ("0", "24")
    assert collection["vectorsConfig"]["params"] == {"size": "64", "distance": "Cosine", "onDisk": True}
    assert collection["quantizationConfig"]["scalar"]["type"] == "Int8"
    assert (index["fieldName"], index["fieldIndexParams"]) == ("agent", {"keywordIndexParams": {"isTenant": True}})


@pytest.mark.slow
def test_a_server_is_settled_only_when_green_and_a_failed_optimiser_is_an_error(stand_in):
    status = store_of(stand_in).root / "status"
    settle(stand_in)
    status.write_text("Yellow")
    assert stand_in.post("settle", agent="a") == {"settled": False}
    status.write_text("Red")
    assert "optimiser failed" in stand_in.http.post("/v1/settle", json={"agent": "a"}).json()["detail"]
    # Grey lasts until the optimisers are woken.
    status.write_text("Grey")
    settle(stand_in)
    assert not status.exists()


@pytest.mark.slow
def test_the_probe_reads_documented_replies_and_says_what_their_bytes_are(stand_in):
    store = store_of(stand_in)
    size = read_store("qdrant", store)
    assert (size.records, size.bytes) == ({"memories": 30}, {"memories": 30_000})
    assert "sparse" in size.note
    (store.root / "too-old").touch()
    size = read_store("qdrant", store)
    assert (size.records, size.bytes) == ({"memories": 30}, {})
    assert "1.18" in size.note


def test_the_probe_of_a_real_server_gives_the_lengths_of_its_segments_files(tmp_path):
    with qdrant("server", tmp_path, "qdrant-quantised", indexing_threshold_kb=100, full_scan_threshold_kb=10) as system:
        fill(system, "a", 2000)
        settle(system)
        store = store_of(system)
        size = read_store("qdrant", store)
        files = [path for path in store.root.glob("collections/memories/*/segments/**/*") if path.is_file()]
        assert size.records == {"memories": 2000}
        assert size.bytes["memories"] == pytest.approx(sum(path.stat().st_size for path in files), rel=0.05)
        assert {"quantized.data", "graph.bin"} <= {path.name for path in files}
        assert all(bytes_by_role(store.root, store.layout, set()).values())


def test_the_compose_file_passes_config_and_keeps_to_its_cell(engine):
    project = read_project(COMPOSE, os.environ)
    service = project["services"]["qdrant"]
    assert list(validation_errors(project, "qdrant")) == []
    assert service["environment"]["QDRANT__TELEMETRY_DISABLED"] == "true" and "ports" not in service
    assert [mount["target"] for mount in service["volumes"]] == [BACKEND.data]


def test_the_official_image_is_measured_by_role_and_collection(lab, engine):
    image = yaml.safe_load(COMPOSE.read_text())["services"]["qdrant"]["image"]
    if not engine.images.list(image):
        pytest.skip(f"needs a public image: docker pull {image}")
    run = lab.run(systems=["qdrant"], launcher="docker", stages=[200])
    assert run.status == 0, run.output
    assert run.row("qdrant", "disk_bytes", stage=200, repeat=1)["params"] == "engine=server"
    assert run.value("qdrant", "store_records", stage=200, repeat=1, slice="component=qdrant/memories") >= 200
    for role in "vectors", "indexes", "payload", "logs":
        assert run.value("qdrant", "disk_bytes", stage=200, repeat=1, slice=f"role={role}") > 0
