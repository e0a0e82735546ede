"""One real server, with a token, used as people use it."""

import csv
import io
import json
import re
import signal
import zipfile

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from memcurve.cli import app
from memcurve.remote.client import unpack
from tests.adapters.serving import served
from tests.lab import Finished, Lab
from tests.server.servers import ENDLESS, forwarded, serving

TOKEN = "token-of-the-test"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("server"))
    lab.env["MEMCURVE_API_TOKEN"] = TOKEN
    with serving(lab, "--allow", "commands,paths") as running:
        yield running
    assert lab.processes() == []


@pytest.fixture
def user(lab, monkeypatch):
    lab.env["MEMCURVE_API_TOKEN"] = TOKEN
    for name in ("MEMCURVE_API_TOKEN", "MEMCURVE_HOME"):
        monkeypatch.setenv(name, lab.env[name])
    return lab


def run_here(user, *arguments, **plan):
    """`memcurve run`, without the cost of another interpreter."""
    result = CliRunner().invoke(app, ["run", str(user.plan(**plan)), *arguments], catch_exceptions=False)
    return Finished(result.exit_code, result.output, user.out)


@pytest.mark.slow
def test_the_client_sends_its_files_through_a_tunnel_and_gets_what_a_local_run_gives(server, user):
    (user.folder / "events.csv").write_text("id,text\n" + "".join(f"e{n},note {n} on topic{n}\n" for n in range(30)))
    (user.folder / "questions.csv").write_text("question,evidence\ntopic3,e3\ntopic4,e4\nnothing,e5\n")
    systems = [{"name": "sqlite-fts", "env": {"KEY": "s3cret"}}]
    files = {"workload": "events.csv", "questions": "questions.csv", "stages": None, "queries": None}
    with forwarded(server.url) as tunnel:
        finished = run_here(user, systems=systems, server=tunnel, **files)
    assert finished.status == 0, finished.output
    assert "[1/1] sqlite-fts" in finished.output and f"Report: {user.out / 'report.html'}" in finished.output
    assert finished.value("sqlite-fts", "recall@10") == pytest.approx(2 / 3)
    assert not [path for path in user.out.iterdir() if re.search(f"s3cret|{TOKEN}", path.read_text())]

    run = f"/v1/runs/{finished.manifest['run']}"
    rows = server.http.get(f"{run}/measurements").json()
    assert list(rows[0]) == next(csv.reader((user.out / "measurements.csv").open())) and len(rows) == len(
        finished.rows()
    )
    chosen = server.http.get(f"{run}/measurements?metric=hit@1&metric=mrr@10&slice=all&stage=30").json()
    assert {(row["metric"], row["workload"]) for row in chosen} == {("hit@1", "events.csv"), ("mrr@10", "events.csv")}
    assert server.http.get(f"{run}/report").text == (user.out / "report.html").read_text()
    last = json.loads(server.http.get(f"{run}/events").text.removeprefix("data: "))
    assert (last["state"], last["progress"]["ratio"]) == ("done", 1)
    assert server.http.post(f"{run}/cancel").status_code == 409


@pytest.mark.slow
def test_ctrl_c_cancels_the_run_and_fetches_what_there_is(server, user):
    client = user.start("run", user.plan(**ENDLESS), "--server", server.url)
    run = re.search(r"Run (\S+) is queued", client.stdout.readline())[1]
    server.wait_for_task(run, "resting")
    scraped = text_string_to_metric_families(server.http.get("/metrics").text)
    series = {(sample.name, *sample.labels.values()): sample.value for family in scraped for sample in family.samples}
    assert series["memcurve_events_stored", "", "1", run, "null"] == 50
    assert series["memcurve_runs", "running"] == 1
    client.send_signal(signal.SIGINT)
    finished = user.finish(client)
    assert (finished.status, finished.manifest["state"]) == (130, "cancelled"), finished.output
    assert server.status(run)["state"] == "cancelled"


@pytest.mark.slow
def test_a_large_faulty_file_fails_its_run_and_the_client_calls_it_bad_input(server, user):
    (user.folder / "big.csv").write_text("id,text\na,one\na,two\n" + "c,more\n" * 200_000)
    finished = run_here(user, "--server", server.url, systems=["null"], workload="big.csv")
    assert finished.status == 2 and "memcurve: big.csv, line 3" in finished.output, finished.output


@pytest.mark.slow
def test_the_client_names_the_line_of_a_refused_key(server, user):
    finished = run_here(user, systems=[{"name": "boxed", "image": "acme/memory"}], server=server.url)
    assert finished.status == 2 and re.search(r"plan.yaml, line \d+, systems\[0\].image: this runs", finished.output)


@pytest.mark.slow
def test_the_client_submits_nothing_without_the_token_or_a_free_folder(server, user, monkeypatch):
    before = server.http.get("/v1/runs").json()
    monkeypatch.setenv("MEMCURVE_API_TOKEN", "another")
    refused = run_here(user, systems=["null"], server=server.url)
    assert refused.status == 2 and "Export it as MEMCURVE_API_TOKEN" in refused.output
    monkeypatch.setenv("MEMCURVE_API_TOKEN", TOKEN)
    user.out.mkdir()
    (user.out / "manifest.json").touch()
    refused = run_here(user, systems=["null"], server=server.url)
    assert refused.status == 2 and "holds another run" in refused.output
    assert len(server.http.get("/v1/runs").json()) == len(before)


@pytest.mark.parametrize("name", ["../escaped", "/absolute", "folder/file", ".hidden"])
def test_a_bundle_is_never_unpacked_outside_its_folder(tmp_path, name):
    with zipfile.ZipFile(io.BytesIO(), "w") as archive:
        for member in ("manifest.json", name):
            archive.writestr(member, "{}")
        with pytest.raises(zipfile.BadZipFile):
            unpack(archive, tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_check_reports_broken_rules_and_follows_no_redirect(server):
    called = []
    with (
        served(lambda *request: called.append(request) or (200, {}, {})) as target,
        served(lambda _, path, *__: (307, {"Location": target + path}, {})) as redirecting,
    ):
        reply = server.http.post("/v1/check", json={"url": redirecting}).json()
    assert (reply["conforms"], reply["findings"][0]["verdict"], called) == (False, "broken", [])
    assert httpx.post(f"{server.url}/v1/check", json={"url": target}, trust_env=False).status_code == 401
