import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from memcurve_results.bundle import Bundle
from memcurve_results.database import Database
from memcurve_results.queue import Queue
from tests.evidence.bundles import KEPT
from tests.lab import wait_until
from tests.results.postgres import running_postgres
from tests.server.servers import ENDLESS, TINY, serving


def share_a_queue(one, other):
    queues = [Queue(one.engine), Queue(other.engine)]
    queues[0].add("run", "the plan", ["null"])
    with ThreadPoolExecutor(8) as pool:
        assert list(filter(None, pool.map(lambda queue: queue.claim("run"), queues * 4))) == ["the plan"]
    with queues[0].turn() as first, queues[1].turn() as second:
        assert (first, second) == (True, False)

    def turn_is_free():
        with queues[1].turn() as taken:
            return taken

    wait_until(turn_is_free)
    queues[0].save_progress("run", {"task": "NUL \0"})
    queues[0].finish("run", "failed", "NUL \0 and \ud800")
    ((job, manifest),) = queues[1].look_up(queues[1].run_ids())
    assert (job.state, job.reason, job.progress, manifest) == ("failed", "NUL  and ?", {"task": "NUL \0"}, None)


def test_in_sqlite_a_job_is_claimed_once_and_one_caller_has_the_turn(tmp_path):
    with Database.at(tmp_path / "db") as one, Database.at(tmp_path / "db") as other:
        share_a_queue(one, other)


def test_in_postgresql_a_job_is_claimed_once_and_one_caller_has_the_turn(engine):
    with running_postgres(engine) as server, server.open() as one, server.open() as other:
        share_a_queue(one, other)


def manifest_in_bundle(server, run):
    with zipfile.ZipFile(io.BytesIO(server.http.get(f"/v1/runs/{run}/bundle").content)) as archive:
        assert "report.html" in archive.namelist()
        return json.loads(archive.read("manifest.json"))


@pytest.mark.slow
def test_the_queue_outlives_its_server_and_its_workers(lab):
    with serving(lab) as first, serving(lab) as second:
        interrupted, killed, last = (first.post(plan) for plan in (ENDLESS, ENDLESS, TINY))
        first.wait_for_task(interrupted, "resting")
        assert [run["state"] for run in second.http.get("/v1/runs").json()] == ["queued", "queued", "running"]

        def worker_of(run):
            return next(process for process in lab.processes() if process.cmdline()[-1:] == [run])

        owner, survivor = (first, second) if worker_of(interrupted).ppid() == first.process.pid else (second, first)
        owner.process.kill()
        status = survivor.wait_for_end(interrupted)
        assert status["state"] == "failed" and "server stopped" in status["reason"]
        survivor.wait_for_task(killed, "resting")
        worker_of(killed).kill()
        survivor.process.kill()
    lab.env["MEMCURVE_STARTER"] = "1"
    with serving(lab) as restarted:
        assert restarted.wait_for_end(last)["state"] == "done"
        assert [run["state"] for run in restarted.http.get("/v1/runs").json()] == ["done", "failed", "failed"]
        manifest = manifest_in_bundle(restarted, killed)
        assert (manifest["state"], manifest["cells"][0]["state"]) == ("failed", "interrupted")
    assert json.loads((lab.folder / "home/runs" / interrupted / "manifest.json").read_text())["state"] == "failed"
    assert lab.processes() == []


@pytest.mark.slow
def test_a_cancelled_run_is_resumed_over_rest_and_keeps_its_finished_cells(lab):
    with serving(lab) as server:
        run = server.post(TINY | {"systems": ["recent", "sqlite-fts"], "options": TINY["options"] | {"idle_s": 2}})
        wait_until(lambda: server.status(run)["progress"]["cell"] == 2)
        assert server.http.post(f"/v1/runs/{run}/resume").status_code == 409
        server.http.post(f"/v1/runs/{run}/cancel")
        assert [cell["state"] for cell in server.wait_for_end(run)["cells"]] == ["done", "interrupted"]

        def rows(**wanted):
            return server.http.get(f"/v1/runs/{run}/measurements", params=wanted).json()

        kept = rows(system="recent", repeat=1)
        assert server.http.post(f"/v1/runs/{run}/resume").status_code == 202
        assert server.wait_for_end(run)["state"] == manifest_in_bundle(server, run)["state"] == "done"
        assert rows(system="recent", repeat=1) == kept
        assert [row["outcome"] for row in rows(system="sqlite-fts", metric="recall@10", slice="all", repeat=1)] == [
            "ok"
        ]


def test_a_run_that_is_going_is_found_behind_newer_ones_and_not_drawn_until_it_has_figures(api):
    api.post(f"/v1/runs/{api.post('/v1/runs', json=TINY).json()['id']}/cancel")
    api.lab.database.create_run(Bundle(KEPT).manifest().model_copy(update={"run": "0-old", "state": "running"}))
    with api.lab.home.occupy("0-old"):
        assert [(run["id"], run["state"]) for run in api.get("/v1/runs?going=true").json()] == [("0-old", "running")]
        assert (empty := api.get("/parts/0-old/overview")).text == ""
        assert api.get("/parts/0-old/overview", headers={"If-None-Match": empty.headers["ETag"]}).status_code == 304
