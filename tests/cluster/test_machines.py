"""Timings of unlike machines are never pooled."""

import pytest

from memcurve.bundles.verification import verify_bundle
from memcurve.cells.cell_runner import CellRunner
from memcurve.home import Home
from memcurve.machine import describe_machine
from memcurve.progress import Progress
from memcurve.running import resume
from memcurve_analysis.across import across_run
from memcurve_analysis.comparison import compare
from memcurve_analysis.comparison.sides import Side
from memcurve_analysis.growth import law_of
from memcurve_analysis.machines import UNLIKE, in_common
from memcurve_analysis.results import Results
from memcurve_analysis.samples import ChatSpending
from memcurve_report.exports import provenance
from memcurve_results.privacy import published_manifest
from tests.budget.runs import run_here
from tests.report.pages import render, text
from tests.report.runs import System, make_run

STAGES = (1000, 4000, 16_000)


def run_on(**machines):
    """Each system's three repeats, on the test's machine with these changes."""
    run = make_run([System(name) for name in machines], STAGES, repeats=3, questions=6)
    for cell in run.record.cells:
        cell.info = cell.info or {}
        cell.machine = run.record.machine | machines[cell.system][cell.repeat - 1]
    run.rows = [row for row in run.rows if row.repeat and row.stage]
    run.rows += across_run(run.record, run.rows)
    return run


@pytest.fixture(scope="module")
def run():
    other, rebooted = {"cpu": "Other CPU"}, {"ram_bytes": 8_000_004_096}
    return run_on(mixed=[{}, other, {}], here=[{}, rebooted, {}], there=[other] * 3)


def spanning(run, system):
    rows = (row for row in run.rows if row.system == system and row.repeat is None and not row.params)
    return {row.slice if row.stage is None else row.metric: row for row in rows if row.slice == "all" or not row.stage}


def side(run, system):
    return Side(run.record, system, "", run.rows, run.samples("query"))


def test_only_time_and_ram_lose_their_means_and_laws(run):
    mixed, here = spanning(run, "mixed"), spanning(run, "here")
    for metric in ("retrieve_ms_p50", "ingest_events_per_s", "ram_idle_bytes"):
        assert (mixed[metric].value, mixed[metric].outcome, mixed[metric].note) == (None, "not_measurable", UNLIKE)
        law = mixed[f"curve={metric}"]
        assert law.value is None and law_of(law) == "cannot tell" and UNLIKE in law.note
        assert here[metric].value is not None and UNLIKE not in here[f"curve={metric}"].note
    for kept in ("recall@10", "disk_bytes", "curve=disk_without_logs_bytes"):
        assert mixed[kept].value == here[kept].value is not None


@pytest.mark.slow
def test_like_machines_give_the_rows_of_a_run_that_names_none():
    assert run_on(a=[{}] * 3).rows == make_run([System("a")], STAGES, repeats=3, questions=6).rows


@pytest.mark.parametrize(("other", "why"), [("mixed", UNLIKE), ("there", "A has Test CPU, B has Other CPU")])
def test_compare_tells_quality_but_not_time(run, other, why):
    changes = {change.name: change for change in compare(side(run, "here"), side(run, other)).changes}
    assert changes["recall@10"].verdict == "identical"
    assert changes["write_ms_p50"].verdict == "cannot tell" and why in changes["write_ms_p50"].reason
    assert (changes["write_ms_p50"].b.value is None) == (other == "mixed")


@pytest.mark.slow
def test_the_report_shows_each_repeat_with_its_machine(run):
    results = Results(run.record, run.rows)
    mixed = next(series for series in results.series if series.system == "mixed")
    readings = results.readings("write_ms_p50", mixed, results.stages[0])
    assert [(one.repeat, one.remarks[0].removeprefix("On the machine with cpu ")) for one in readings] == [
        (1, "Test CPU"),
        (2, "Other CPU"),
        (3, "Test CPU"),
    ]
    assert "machine" not in str(results.readings("recall@10", mixed, results.stages[0])[0].remarks)
    assert provenance(run.record)[0].startswith("Unlike machines: Test CPU")
    page = text(render(run))
    assert "Cells ran on unlike machines" in page and "On the machine with cpu Other CPU" in page


def test_a_bundle_without_text_keeps_the_machines(run):
    private = run.record.model_copy(update={"plan": run.record.plan | {"no_text": True}})
    assert [cell.machine for cell in published_manifest(private).cells] == [cell.machine for cell in run.record.cells]


def test_a_bundle_without_text_names_no_host(run):
    private = run.record.model_copy(deep=True)
    private.plan |= {"no_text": True, "cluster": "head.example.com:6379"}
    private.cells[0].note = "stopped at 5 events, because the cluster could not finish it: node.example.com died"
    private.cells[0].node_spending = {"0123456789ab": (spent := ChatSpending(requests=3))}
    published = published_manifest(private)
    assert list(published.cells[0].node_spending.values()) == [spent]
    assert "example.com" not in (whole := published.model_dump_json()) and "0123456789ab" not in whole


@pytest.mark.slow
def test_a_local_resume_on_a_changed_machine_records_it_on_those_cells(tmp_path, monkeypatch):
    measure, here = CellRunner.run, describe_machine()

    def only_the_first(self, record, candidate):
        if record.number > 1:
            raise KeyboardInterrupt
        measure(self, record, candidate)

    with monkeypatch.context() as patched:
        patched.setattr(CellRunner, "run", only_the_first)
        cut = run_here(tmp_path, systems=["null"], stages=[50], queries=5, repeats=2)
    assert [cell.machine for cell in cut.manifest.cells] == [None, None]

    monkeypatch.setattr(resume, "describe_machine", lambda: here | {"cpu": "Other CPU"})
    resumed = resume.resume_run(cut.manifest.run, None, Home(tmp_path / "home"), Progress())
    assert (resumed.manifest.state, resumed.manifest.machine) == ("done", here)
    assert [cell.machine for cell in resumed.manifest.cells] == [None, here | {"cpu": "Other CPU"}]
    rows = {(row.metric, row.repeat): row for row in resumed.measurements if row.slice == "all"}
    assert rows["write_ms_p50", 1].value > 0 and rows["write_ms_p50", 2].value > 0
    assert (rows["write_ms_p50", None].value, rows["write_ms_p50", None].note) == (None, UNLIKE)
    assert rows["recall@10", None].value == 0
    assert not verify_bundle(resumed.out).faults


def test_the_runs_machine_says_where_its_cells_differ():
    machines = [{"cpu": "A", "cores": 2, "ram_bytes": 10**9}, {"cpu": "B", "cores": 2, "ram_bytes": 10**9 + 4096}]
    assert in_common(machines) == {"cpu": "varies", "cores": 2, "ram_bytes": 10**9}
