import json
from ipaddress import ip_network

import pytest

from memcurve.errors import InputError
from memcurve.server.settings import Settings
from memcurve.upkeep.deletion import delete_runs
from tests.server.servers import TINY, idle_api


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:18000", "Origin": "http://localhost:18000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "Controller:8000"}, 200),
        ({"Host": "foreign.test"}, 403),
        ({"Host": "localhost.foreign.test"}, 403),
        ({"Host": "foreign.test@localhost"}, 403),
        ({"Host": "foreign.test", "X-Forwarded-Host": "localhost"}, 403),
        ({"Origin": "http://foreign.test"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(tmp_path, headers, status):
    with idle_api(tmp_path, hosts=frozenset({"controller"})) as api:
        assert api.get("/v1/runs", headers=headers).status_code == status


def test_a_token_guards_all_but_health_and_the_scrapers_is_good_for_metrics_only(tmp_path):
    with idle_api(tmp_path, token="main", metrics_token="scraper") as api:

        def statuses(**request):
            return [api.get(path, **request).status_code for path in ("/v1/health", "/metrics", "/v1/runs", "/")]

        assert statuses() == statuses(auth=("main", "")) == [200, 401, 401, 401]
        assert statuses(headers={"Authorization": b"Basic \xe9"}) == [200, 401, 401, 401]
        assert statuses(headers={"Authorization": "Bearer scraper"}) == [200, 200, 401, 401]
        assert statuses(headers={"Authorization": "Bearer main"}) == statuses(auth=("me", "main")) == [200] * 4


@pytest.mark.parametrize(("peer", "status"), [("10.9.0.5", 403), ("::ffff:10.9.0.5", 403), ("10.8.0.5", 200)])
def test_systems_under_test_are_refused_whatever_they_claim(tmp_path, peer, status):
    with idle_api(tmp_path, [ip_network("10.9.0.0/24")], peer) as api:
        replies = [api.get(path, headers={"X-Forwarded-For": "127.0.0.1"}) for path in ("/health", "/v1/runs", "/")]
    assert {reply.status_code for reply in replies} == {status}


@pytest.mark.parametrize("path", ["/v1/runs", "/v1/check", "/v1/workloads"])
def test_an_oversized_body_gets_413_also_in_chunks(tmp_path, path):
    with idle_api(tmp_path, max_upload_bytes=2**20) as api:
        for content in (b" " * (2**20 + 1), iter([b" " * 2**19] * 3)):
            reply = api.post(path, content=content, headers={"Content-Type": "application/json"})
            assert (reply.status_code, reply.json()["status"]) == (413, 413)
    assert not list(tmp_path.glob("uploads/*"))


def test_the_stream_of_a_run_that_is_deleted_says_so_and_ends(api, monkeypatch):
    run, status = api.post("/v1/runs", json=TINY).json()["id"], api.lab.status

    def deleting_after_a_look(run):
        if found := status(run):
            delete_runs([run], api.lab.home, api.lab.database)
        return found

    monkeypatch.setattr(api.lab, "status", deleting_after_a_look)
    first, last = (json.loads(event) for event in api.get(f"/v1/runs/{run}/events").text.split("data:")[1:])
    assert (first["state"], last["state"], last["reason"]) == ("queued", "cancelled", "This run was deleted.")


def test_what_is_not_there_yet_is_a_problem_document(api):
    run = api.post("/v1/runs", json=TINY).json()["id"]
    assert api.get(f"/v1/runs/{run}/measurements").json() == []
    expected = {"/v2": 404, "/v1/runs/x%00": 404, f"/v1/runs/{run}/report": 409, f"/v1/runs/{run}/bundle": 409}
    expected[f"/v1/runs/{run}/measurements?metrc=x"] = 422
    assert {path: api.get(path).json()["status"] for path in expected} == expected


@pytest.mark.parametrize(
    ("host", "published_on", "open_"),
    [("127.0.0.1", "", False), ("::1", "", False), ("0.0.0.0", "127.0.0.1", False), ("0.0.0.0", "", True),
     ("0.0.0.0", "0.0.0.0", True), ("", "", True), ("lab.test", "", True)],
)  # fmt: skip
def test_serving_beyond_loopback_needs_a_token(monkeypatch, host, published_on, open_):
    monkeypatch.setenv("MEMCURVE_PUBLISHED_ON", published_on)
    monkeypatch.setenv("MEMCURVE_API_TOKEN", "")
    if open_:
        with pytest.raises(InputError, match="MEMCURVE_API_TOKEN"):
            Settings.from_environment(host)
        monkeypatch.setenv("MEMCURVE_API_TOKEN", "s3cret")
    assert "s3cret" not in repr(Settings.from_environment(host))


def test_a_misspelt_permission_is_refused():
    with pytest.raises(InputError, match="Did you mean images"):
        Settings.from_environment("127.0.0.1", ["paths,image"])
