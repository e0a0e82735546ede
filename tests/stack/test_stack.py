"""One life of the stack, from `up` on an empty machine to `down`. The tests follow each other."""

import json
import shutil
import sys
import time

import pytest

from memcurve.child import free_port, run_child
from memcurve.containers.images import DEFAULT_PYTHON_IMAGE
from tests import images
from tests.conftest import missing
from tests.dashboards.panels import check_promql_panels, check_sql_panels
from tests.engine import inventory, lab_image  # noqa: F401
from tests.lab import EXAMPLE, QUICK, ROOT, wait_until
from tests.models.real_model import minilm  # noqa: F401
from tests.stack.stack import Stack

PRYING = """
import json, os, socket, sys, urllib.error, urllib.request
def reaches(host, port):
    with socket.socket() as probe:
        probe.settimeout(1)
        return not probe.connect_ex((host, port))
try:
    api = urllib.request.urlopen(urllib.request.Request("http://controller:8000/v1/runs")).status
except urllib.error.HTTPError as error:
    api = error.code
print(json.dumps({"socket": os.path.exists("/var/run/docker.sock"), "database": reaches(sys.argv[1], 5432),
                  "gateway": reaches("models", 8200), "api": api}))
"""
PROGRESS = """
SELECT (SELECT array_agg(stage ORDER BY stage) FROM dashboards.figures f
        WHERE (f.run, f.system) = (c.run, c.system) AND metric = 'recall@10' AND slice = 'all' AND value > 0),
    events_stored
FROM dashboards.cells c WHERE run = %s AND system = 'sqlite-fts'
"""


@pytest.fixture(scope="module")
def stack(engine, lab_image, minilm, tmp_path_factory):  # noqa: F811
    if sys.platform != "linux":
        missing("needs to reach containers by their addresses, as on Linux")
    folder = shutil.copytree(minilm, tmp_path_factory.mktemp("stack") / "model")
    before, stack = inventory(engine), Stack(engine, folder)
    try:
        stack.up()
        yield stack
    finally:
        stack.compose("down", "--volumes")
    assert inventory(engine) == before


def cells(stack):
    return stack.engine.containers.list(filters={"label": "memcurve.cell"})


def test_the_file_is_valid_with_no_settings_and_publishes_on_loopback_alone(engine):
    bare = Stack(engine, "")
    bare.env = {name: value for name, value in bare.env.items() if not name.startswith("MEMCURVE_")}
    services = json.loads(bare.compose("config", "--format", "json"))["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    assert services["controller"]["environment"]["MEMCURVE_PYTHON_IMAGE"] == DEFAULT_PYTHON_IMAGE
    assert f"PYTHON_IMAGE={DEFAULT_PYTHON_IMAGE}" in (ROOT / "Dockerfile").read_text()
    for name, service in services.items():
        assert name == "secrets" or (service["healthcheck"] and service["restart"] == "unless-stopped")
        assert all(mount["type"] == "volume" or (ROOT / mount["source"]).exists() for mount in service["volumes"])


def test_a_starter_run_begins_by_itself_and_cancelling_it_removes_its_containers(stack):
    (starter,) = stack.get("/v1/runs")
    wait_until(lambda: stack.get(f"/v1/runs/{starter['id']}/measurements"))
    stack.request("POST", f"/v1/runs/{starter['id']}/cancel").raise_for_status()
    assert wait_until(lambda: stack.ended(starter["id"]))["state"] == "cancelled"
    assert not cells(stack)


def test_a_system_reaches_the_gateway_and_neither_the_socket_the_database_nor_the_api(stack):
    run = stack.curl({"systems": ["null"], "stages": [100], "options": {"idle_s": 600}})
    (cell,) = wait_until(lambda: cells(stack))
    seen = cell.exec_run(["python", "-c", PRYING, stack.address("results-db")]).output
    assert json.loads(seen) == {"socket": False, "database": False, "gateway": True, "api": 403}

    stack.container("controller").kill()
    assert cells(stack)
    stack.up()
    assert not cells(stack)
    assert wait_until(lambda: stack.ended(run))["state"] == "failed"


def test_a_run_whose_collector_was_killed_is_resumed(stack):
    run = stack.curl({"systems": ["sqlite-fts"], "stages": [100], "queries": 20, "options": {"idle_s": 4}})
    wait_until(lambda: "resting" in stack.get(f"/v1/runs/{run}")["progress"]["task"])
    stack.container("collector").kill()
    assert "could not be watched" in wait_until(lambda: stack.ended(run))["reason"]
    stack.up()
    stack.request("POST", f"/v1/runs/{run}/resume").raise_for_status()
    assert wait_until(lambda: stack.ended(run))["state"] == "done"
    assert not cells(stack)


def test_a_run_to_100k_draws_its_points_while_it_goes_on(stack):
    run = stack.curl({"systems": ["sqlite-fts", "recent"], "stages": ["1k", "10k", "100k"], "queries": 100})
    seen_while_storing = []
    with stack.grafanas_connection() as database:
        while not (ended := stack.ended(run)):
            for stages, stored in database.execute(PROGRESS, [run]):
                if 10_000 < (stored or 0) < 100_000:
                    seen_while_storing.append((stages, bool(stack.promql(f'memcurve_ram_bytes{{run="{run}"}}'))))
            time.sleep(0.2)
    assert ended["state"] == "done", ended
    assert ([1000, 10_000], True) in seen_while_storing
    rows = stack.get(f"/v1/runs/{run}/measurements", system="sqlite-fts", stage=100_000, slice="all")
    values = {row["metric"]: row["value"] for row in rows if row["source"] == "measured"}
    assert values["disk_bytes"] > 100_000 * 100 and values["working_set_bytes"] > values["ram_idle_bytes"] > 20e6
    assert not cells(stack)


def test_the_client_runs_a_users_files_on_the_real_model_and_they_can_be_deleted(stack, lab):
    files = ROOT / "examples/own-data"
    plan = lab.plan(
        systems=["file-vector"],
        workload=str(files / "events.csv"),
        questions=str(files / "questions.csv"),
        stages=None,
        queries=None,
    )
    finished = lab.memcurve("run", plan, "--server", stack.url)
    assert finished.status == 0, finished.output
    assert finished.manifest["embedder"]["dimensions"] == 384
    assert finished.value("file-vector", "recall@10") > 0.5
    assert lab.memcurve("verify", lab.out).status == 0
    deleted = stack.request("DELETE", f"/v1/runs/{finished.manifest['run']}").raise_for_status().json()
    assert deleted["uploads"] == 2 and deleted["embeddings"] > 0


def test_a_service_on_the_docker_host_is_measured_and_only_a_labelled_container_is_watched(stack, tmp_path):
    port, bridge = free_port(), stack.engine.networks.get("bridge").attrs["IPAM"]["Config"][0]["Subnet"]
    env = {"MEMCURVE_HOST": bridge.partition("/")[0].rpartition(".")[0] + ".1", "MEMCURVE_PORT": str(port)}
    offered = stack.engine.containers.run(images.PYTHON, "sleep 300", labels={"memcurve.watch": "true"}, detach=True)
    try:
        with run_child([sys.executable, EXAMPLE], env=env, cwd=tmp_path, log=tmp_path / "log"):
            systems = [
                {"name": name, "url": f"http://host.docker.internal:{port}", "watch": {"containers": [container.name]}}
                for name, container in (("offered", offered), ("private", stack.container("results-db")))
            ]
            run = stack.curl({"systems": systems, "stages": [100], "options": QUICK})
            wait_until(lambda: stack.ended(run))
    finally:
        offered.remove(force=True)
    rows = {(row["system"], row["metric"]): row for row in stack.get(f"/v1/runs/{run}/measurements", slice="all")}
    assert rows["offered", "recall@10"]["value"] > 0
    assert "memcurve.watch=true" in rows["private", "ram_idle_bytes"]["note"]


def test_every_panels_query_gets_rows(stack):
    run = stack.curl({"systems": ["sqlite-fts", "file-vector"], "stages": [300, 600], "queries": 100})
    assert wait_until(lambda: stack.ended(run), seconds=300)["state"] == "done"
    with stack.grafanas_connection() as database:

        def run_sql(query):
            found = database.execute(query)
            return [column.name for column in found.description], found.fetchall()

        check_sql_panels(run_sql)
    check_promql_panels(stack.promql)


def test_no_secret_is_in_a_log_and_results_outlive_down_and_up(stack):
    secrets = [stack.secret(name) for name in ("database/password", "reader/password", "lab/token", "metrics/token")]
    logs = stack.compose("logs")
    assert len(set(secrets)) == 4 and not any(secret in logs for secret in secrets)

    def results():
        return {run["id"]: stack.get(f"/v1/runs/{run['id']}/measurements") for run in stack.get("/v1/runs")}

    before = results()
    stack.compose("down")
    stack.up()
    assert results() == before and any(before.values())
