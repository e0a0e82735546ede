import os
import sys

import httpx
import pytest

from memcurve.child import free_port, run_child
from tests.lab import EXAMPLE, wait_until

pytestmark = pytest.mark.slow

EVENT = {"id": "e", "text": "kept", "time": "2025-01-01T00:00:00Z", "session": "s", "source": "user", "metadata": {}}


@pytest.fixture
def example(tmp_path):
    """The shipped example, with no installed package in reach."""
    port, data = free_port(), tmp_path / "data"
    command = [sys.executable, "-I", "-S", EXAMPLE, "--port", str(port), "--data", str(data)]
    with run_child(command, env=os.environ, cwd=tmp_path, log=tmp_path / "example.log") as child:
        url = f"http://127.0.0.1:{port}"
        wait_until(lambda: answers(url))
        yield {"url": url, "watch": {"pid": child.pid, "path": str(data)}}


def answers(url):
    try:
        return httpx.get(f"{url}/v1/info", trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_the_example_passes_the_check(lab, example):
    finished = lab.memcurve("check", example["url"])
    assert finished.status == 0 and " 0 broken" in finished.output


def test_a_url_is_measured_and_only_the_labs_agents_are_cleared(lab, example):
    def post(route, **body):
        return httpx.post(f"{example['url']}/v1/{route}", json={"agent": "owner"} | body, trust_env=False).json()

    def sizes():
        return httpx.get(f"{example['url']}/v1/snapshot-size", trust_env=False).json()

    post("store", events=[EVENT])
    before = sizes()
    finished = lab.memcurve("run", lab.plan(systems=["null"], stages=[100]), "--system", f"mine={example['url']}")
    assert finished.status == 0, finished.output
    assert finished.value("mine", "recall@10") > 0
    assert finished.row("mine", "disk_bytes")["source"] == "reported"
    assert finished.row("mine", "ram_idle_bytes")["outcome"] == "not_measurable"
    assert post("retrieve", query="kept", k=1, time=EVENT["time"])["hits"][0]["text"] == "kept"
    assert sizes() == before


def test_a_watched_service_is_measurable_in_its_first_cell_alone(lab, example):
    finished = lab.run(systems=[{"name": "mine", **example}], stages=[100], repeats=2)
    for metric in ("disk_bytes", "rss_bytes"):
        first, second = (finished.row("mine", metric, repeat=repeat) for repeat in (1, 2))
        assert float(first["value"]) > 0 and first["source"] == "measured"
        assert second["outcome"] == "not_measurable" and "no fresh start" in second["note"]
    assert finished.value("mine", "recall@10", repeat=1) == finished.value("mine", "recall@10", repeat=2)


def test_a_command_gets_fresh_cells_and_its_wrapper_is_ended_with_it(lab):
    command = ["sh", "-c", '"$0" "$1" --port {port} --data {data}; true', sys.executable, EXAMPLE]
    finished = lab.run(systems=[{"name": "mine", "command": command}], stages=[100], repeats=2)
    assert finished.value("mine", "disk_bytes", repeat=1) == finished.value("mine", "disk_bytes", repeat=2) > 0
    assert finished.value("mine", "rss_bytes", repeat=2) > 8e6
    assert not lab.processes()


def test_a_url_at_which_nothing_answers_fails_its_own_cell(lab):
    finished = lab.run(systems=[f"gone=http://127.0.0.1:{free_port()}", "null"], stages=[100])
    assert finished.status == 1 and "did not become ready" in finished.output
    assert finished.value("null", "recall@10") == 0
