"""A posted plan whose worker dies in mid-stage, and is then resumed."""

import pytest

from memcurve.cells.recorder import Recorder
from memcurve.server import worker
from memcurve_analysis.recomputing import compare_figures
from memcurve_results.bundle import Bundle, samples_by_cell
from tests.lab import QUICK
from tests.server.servers import idle_api

pytestmark = pytest.mark.slow

PLAN = {
    "suite": "agents",
    "systems": ["sqlite-fts"],
    "queries": 10,
    "options": QUICK | {"agents": [1, 4, "12"], "events_per_agent": 5},
}


class Killed(BaseException):
    """Stands in for kill -9: nothing catches it to write the cell off."""


def steps(rows, metric):
    return [row.agents for row in rows if (row.metric, row.slice, row.repeat) == (metric, "all", 1)]


def verified_rows(folder):
    bundle = Bundle(folder)
    assert not compare_figures(bundle.manifest(), bundle.measurements(), samples_by_cell(bundle)).faults
    return bundle.measurements()


def test_steps_are_saved_while_their_stage_runs_and_only_once_after_resuming(tmp_path, monkeypatch):
    def die(*_):
        raise Killed

    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path))  # A worker measures in the home that its environment names.
    # Neither may touch the test's own signals or standard input.
    monkeypatch.setattr(worker, "_stop_with_the_server", lambda: None)
    monkeypatch.setattr(worker.signal, "signal", lambda *_: worker.signal.SIG_DFL)
    with idle_api(tmp_path) as api:
        lab, posted = api.lab, api.post("/v1/runs", json=PLAN)
        assert posted.status_code == 202, posted.text
        run = posted.json()["id"]
        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(Recorder, "finish_stage", die)
            worker._execute(lab, run, lab.queue.claim(run).encode())
        assert steps(lab.database.run(run).measurements(), "recall@10") == [1, 4]
        lab.write_off(run, "killed")
        assert steps(verified_rows(lab.home.bundle(run)), "recall@10") == [1, 4]

        assert api.post(f"/v1/runs/{run}/resume").is_success
        worker._execute(lab, run, lab.queue.claim(run).encode())
        status = api.get(f"/v1/runs/{run}").json()
        assert (status["state"], status["progress"]["ratio"]) == ("done", 1), status
        rows = verified_rows(lab.home.bundle(run))
        assert (steps(rows, "recall@10"), steps(rows, "disk_bytes_per_agent")) == ([1, 4, 12], [12])
