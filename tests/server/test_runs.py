"""What the server tells of runs and of what a plan can name."""

import pytest

from memcurve.bundles.verification import import_bundle
from memcurve.home.private_files import write_private
from memcurve.remote.status import InState
from tests.evidence.bundles import KEPT
from tests.server.servers import TINY


@pytest.fixture
def kept(api):
    return import_bundle(KEPT, api.lab.home)[0]


def set_state(api, run, state, of_last_cell):
    stored = api.lab.database.run(run)
    manifest = stored.manifest()
    manifest.state, manifest.cells[-1].state = state, of_last_cell
    stored.reopen(manifest, [])


def test_a_killed_run_has_failed_in_its_status_and_in_what_is_drawn(api, kept):
    set_state(api, kept, "running", "running")
    status = api.get(f"/v1/runs/{kept}").json()
    assert (status["state"], status["cells"][-1]["state"], status["resumable"]) == ("failed", "interrupted", False)
    assert "was killed" in status["reason"]
    drawn = InState(api.lab.database.run(kept), status["state"]).manifest()
    assert (drawn.state, drawn.cells[-1].state) == ("failed", "interrupted")


def test_a_refused_resumption_leaves_the_run_in_its_reports_state_with_the_reason(api, kept):
    set_state(api, kept, "cancelled", "interrupted")
    write_private(api.lab.home.root / "plans" / f"{kept}.json", "{}")
    api.lab.queue.add(kept, "", ["null"])
    api.lab.queue.finish(kept, "failed", "The settings have changed.", bad_input=True)
    status = api.get(f"/v1/runs/{kept}").json()
    assert (status["state"], status["reason"], status["resumable"]) == ("cancelled", "The settings have changed.", True)


def test_a_comparison_takes_no_path_and_no_unknown_system(api, kept):
    path = f"/v1/runs/{kept}/comparison"
    assert api.get(path, params={"baseline": str(KEPT)}).status_code == 404
    refused = api.get(path, params={"baseline": kept, "system": "sqlite-fs"}).json()
    assert refused["errors"][0]["field"] == "system" and "sqlite-fts" in refused["detail"]


def test_an_estimate_needs_the_same_leave_as_a_run(api):
    plan = TINY | {"workload": str(KEPT / "queries.jsonl")}
    estimated, posted = (api.post(path, json=plan) for path in ("/v1/estimates", "/v1/runs"))
    assert estimated.status_code == 422 and estimated.json() == posted.json()


def test_a_suite_is_listed_with_the_keys_that_it_takes(api):
    takes = {suite["name"]: suite["takes"] for suite in api.get("/v1/suites").json()}
    assert takes["scaling"] == {"workload": [], "stages": [1000, 10_000], "queries": []}
    assert "stages" not in takes["agents"] and takes["agents"]["options.events_per_agent"] == [100]
    assert (takes["safety"], takes["auditability"]) == ({"stages": []}, {})


@pytest.mark.parametrize("origin", ["http://localhost:9999", "null"])
def test_a_page_of_another_origin_changes_nothing(api, kept, origin):
    run = f"/v1/runs/{kept}"
    posted = ["/v1/runs", "/v1/estimates", "/v1/workloads", f"{run}/cancel", f"{run}/resume"]
    for method, path in [("DELETE", run), *(("POST", path) for path in posted)]:
        assert api.request(method, path, json=TINY, headers={"Origin": origin}).status_code == 403
    assert api.get("/v1/runs").headers["X-Total-Count"] == "1"
    assert "frame-ancestors 'none'" in api.get("/").headers["Content-Security-Policy"]


def test_a_comparison_gates_on_a_slice_and_refuses_a_bad_rule(api, kept):
    rows = api.get(f"/v1/runs/{kept}/measurements", params={"metric": "recall@5"}).json()
    of_class = next(row["slice"] for row in rows if row["slice"].startswith("class=") and row["value"])
    path, rule = f"/v1/runs/{kept}/comparison", f"recall@5[{of_class}]:0"
    assert api.get(path, params={"baseline": kept, "fail_on": rule}).json()["passed"] is True
    refused = api.get(path, params={"baseline": kept, "fail_on": "recall@5[class=none]:0"})
    assert refused.status_code == 422 and "no such slice" in refused.text
