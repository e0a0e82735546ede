import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from memcurve_adapters.loading import load_memory_class
from memcurve_adapters.manifest import ManifestError, packaged_systems
from memcurve_adapters.memory import Memory
from tests.adapters.serving import TIME, event, host_environment, hosted, wait_until

SCRIPTED = Path(__file__).with_name("scripted")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with hosted(SCRIPTED, tmp_path_factory.mktemp("host"), token="sesame", settings='{"greeting": "olá"}') as running:
        running.http.headers["Authorization"] = "Bearer sesame"
        yield running


def test_capabilities_follow_from_methods_and_flags(host):
    info = host.http.get("/v1/info").json()
    assert (info["name"], info["max_batch"]) == ("scripted", 2)
    assert sorted(info["capabilities"]) == ["consolidate", "count", "filter", "forget", "list"]


def test_the_optional_routes_reach_their_methods(host):
    assert host.post("consolidate", agent="a") == {}
    assert (host.data / "consolidated a").exists()
    assert host.post("count", agent="a", query="abc", filter={"session": "s1"}) == {"count": 5}
    listed = {"memories": [{"id": "c", "text": "a", "event_ids": []}], "cursor": None}
    assert host.post("list", agent="a", cursor="c") == listed
    assert host.post("forget", agent="a", event_ids=["x", "y"]) == {"forgotten": 2}


@pytest.mark.parametrize(
    ("method", "path", "request_parts", "status", "detail"),
    [
        ("GET", "/v1/info", {"headers": {"Authorization": "Bearer barley"}}, 401, "Bearer TOKEN"),
        ("POST", "/v1/clear", {"headers": {"Authorization": b"Bearer \xff"}}, 401, "Bearer TOKEN"),
        ("GET", "/v2/info", {}, 404, "GET /v1/info"),
        ("GET", "/v1/store", {}, 405, "POST /v1/store"),
        ("POST", "/v1/store", {"json": {"agent": "a", "events": [event("e", "")] * 3}}, 413, "at most 2"),
        ("POST", "/v1/store", {"json": {"agent": "a", "events": [event("e 1", "")]}}, 422, "events.0.id"),
        ("POST", "/v1/store", {"content": b"\xff{"}, 422, "Invalid JSON"),
        ("POST", "/v1/clear", {"json": {"agent": "../a"}}, 422, "agent"),
        ("GET", "/v1/snapshot-size?agent=a/b", {}, 422, "agent"),
        ("POST", "/v1/settle", {"json": {"agent": "a"}}, 501, "settle"),
    ],
)
def test_every_refusal_is_a_problem_document(host, method, path, request_parts, status, detail):
    reply = host.http.request(method, path, **request_parts)
    assert (reply.status_code, reply.json()["status"]) == (status, status)
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert detail in reply.json()["detail"]


def test_a_failure_is_a_500_with_its_traceback_in_the_log_and_the_host_goes_on(host):
    reply = host.http.post("/v1/retrieve", json={"agent": "a", "query": "fail", "k": 1, "time": TIME})
    assert reply.status_code == 500
    assert reply.json()["detail"] == "scripted failed in retrieve: KeyError('planted') (adapter.py, line 19)"
    assert 'raise KeyError("planted")' in host.log.read_text()
    assert re.fullmatch(r"system;dur=\d+\.\d+", host.http.get("/v1/snapshot-size").headers["Server-Timing"])


def test_calls_queue_on_one_thread_while_info_still_answers(host):
    with ThreadPoolExecutor(5) as callers:
        calls = [callers.submit(host.hits, "a", "wait")]
        wait_until((host.data / "waiting").exists)
        calls += [callers.submit(host.hits, "a", "quick") for _ in range(4)]
        try:
            assert host.http.get("/v1/info").is_success
            assert not any(call.done() for call in calls)
        finally:
            (host.data / "go").touch()
    assert {call.result()[0]["text"] for call in calls} == {"olá from 1 thread"}


@pytest.mark.slow
def test_sigterm_closes_the_system_and_exits_in_silence(tmp_path):
    with hosted(SCRIPTED, tmp_path) as running:
        running.process.terminate()
        assert running.process.wait(30) == 0
    assert (running.data / "closed").exists()
    assert running.log.read_text() == ""


@pytest.mark.slow
def test_sigterm_does_not_wait_for_a_call_that_hangs(tmp_path):
    with ThreadPoolExecutor(1) as caller, hosted(SCRIPTED, tmp_path) as running:
        caller.submit(running.hits, "a", "wait")
        wait_until((running.data / "waiting").exists)
        running.process.terminate()
        assert running.process.wait(30) == 0
    assert "in the middle of a call" in running.log.read_text()


def test_null_imports_neither_numpy_nor_httpx_and_refuses_a_filter(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    with hosted(packaged_systems()["null"].folder, tmp_path) as null:
        null.store("a", {"e": "text"})
        assert null.hits("a", "text") == []
        question = {"agent": "a", "query": "text", "k": 1, "time": TIME, "filter": {"session": "s"}}
        assert null.http.post("/v1/retrieve", json=question).status_code == 501
    imported = set(re.findall(r"\| +(\w+)$", null.log.read_text(), re.MULTILINE))
    assert imported & {"fastapi", "httptools", "numpy", "httpx"} == {"fastapi", "httptools"}


@pytest.mark.parametrize(
    ("system", "variables", "message"),
    [
        ("null", {"port": "http"}, "MEMCURVE_PORT is 'http'"),
        ("null", {"settings": "[1]"}, "MEMCURVE_SETTINGS is no JSON object"),
        ("file-vector", {}, "MEMCURVE_MODELS_URL is not set"),
    ],
)
def test_a_bad_environment_exits_2_with_the_cause(tmp_path, system, variables, message):
    command = [sys.executable, "-m", "memcurve_adapters", packaged_systems()[system].folder]
    environment = host_environment(**{"port": 9000, "data": tmp_path} | variables)
    ended = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 2
    assert ended.stderr.startswith(message)


def test_an_adapter_outside_the_tree_can_import_its_neighbours(tmp_path):
    shutil.copy(SCRIPTED / "adapter.py", tmp_path / "base.py")
    (tmp_path / "adapter.py").write_text("from .base import Scripted\nclass Mine(Scripted): pass")
    assert load_memory_class(tmp_path).__name__ == "Mine"


@pytest.mark.parametrize(
    ("code", "message"),
    [("", "defines 0 subclasses"), ("class Mine(Memory): pass", "must also define retrieve, store")],
)
def test_an_adapter_without_one_whole_memory_is_refused(tmp_path, code, message):
    (tmp_path / "adapter.py").write_text(f"from memcurve_adapters.memory import Memory\n{code}")
    with pytest.raises(ManifestError, match=message):
        load_memory_class(tmp_path)


def test_a_forgotten_return_is_no_abstention():
    with pytest.raises(TypeError, match="retrieve returned None"):
        Memory.reply(SimpleNamespace(retrieve=lambda agent, query: None), "a", None)
