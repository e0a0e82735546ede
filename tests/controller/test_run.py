import json
import shutil
import sys

import pytest

from memcurve_adapters.manifest import packaged_systems
from memcurve_analysis.catalogue import OCCASIONAL_FAMILIES, metrics_by_name
from memcurve_analysis.figures import Subject
from memcurve_analysis.manifest import SAMPLE_FILES
from memcurve_analysis.measurements import COLUMNS
from memcurve_analysis.measuring import measure_stage
from memcurve_results.bundle import Bundle
from memcurve_workloads.synthetic import SyntheticWorld
from tests.lab import Lab, planted
from tests.models.servers import stand_in

pytestmark = pytest.mark.slow

KEY = COLUMNS[: COLUMNS.index("events")]
ASKS_THE_GATEWAY = """
import os, sys, urllib.request
urllib.request.urlopen(os.environ["MEMCURVE_MODELS_URL"] + "/embeddings", b'{"input": "hello"}').read()
assert "UPSTREAM_KEY" not in os.environ
os.execv(sys.executable, [sys.executable, "-m", "memcurve_adapters", sys.argv[1]])
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    finished = lab.run(systems=[None, {"name": "recent", "params": {"window": [10, 50]}}, "sqlite-fts"], repeats=2)
    assert finished.status == 0, finished.output
    assert not lab.processes() and not list((lab.folder / "home/scratch").iterdir())
    return finished


def test_every_cell_has_every_metric_at_every_stage_and_no_two_rows_share_a_key(finished):
    rows = finished.rows()
    assert len({tuple(row[column] for column in KEY) for row in rows}) == len(rows)
    expected = {name for name, metric in metrics_by_name(10).items() if metric.family not in OCCASIONAL_FAMILIES}
    of_synthetic_questions = {"filter_sent_share", "count_accuracy", "event_count_accuracy"}
    for system, params in ("null", ""), ("recent", "window=10"), ("recent", "window=50"), ("sqlite-fts", ""):
        for repeat in ("1", "2", ""):
            found = finished.rows(system=system, params=params, repeat=repeat, stage=200, slice="all")
            assert expected | of_synthetic_questions <= {row["metric"] for row in found} <= set(metrics_by_name(10))


def test_a_row_has_a_value_or_a_reason(finished):
    for row in finished.rows():
        assert bool(row["value"]) == (row["outcome"] == "ok")
        assert row["value"] or row["note"]


def test_the_controls_and_a_real_index_read_as_they_must(finished):
    def value(system, metric, stage=200, **wanted):
        return finished.value(system, metric, stage=stage, repeat=1, **wanted)

    assert value("null", "recall@10") == value("null", "disk_bytes") == value("null", "retained_bytes_per_agent") == 0
    assert value("recent", "recall@10", params="window=50", slice="age=oldest") == 0
    assert value("sqlite-fts", "recall@10", slice="class=lexical") == 1
    assert value("sqlite-fts", "disk_bytes") > value("sqlite-fts", "disk_bytes", stage=100) > 0
    text = sum(len(event.text.encode()) for event in SyntheticWorld(0).events(0, 0, 200))
    assert value("sqlite-fts", "disk_over_text") == pytest.approx(value("sqlite-fts", "disk_without_logs_bytes") / text)


def test_repeats_give_the_same_quality(finished):
    assert len({finished.value("sqlite-fts", "ndcg@10", stage=200, repeat=repeat) for repeat in (1, 2, "")}) == 1


def test_the_gateway_is_not_started_when_no_system_needs_it(finished):
    assert finished.manifest["embedder"] is None
    assert not list(finished.out.parent.glob("home/cache/embeddings/*"))


def test_the_bundles_samples_alone_give_its_figures(finished):
    bundle = Bundle(finished.out)
    manifest = bundle.manifest()
    cell = next(cell for cell in manifest.cells if cell.system == "sqlite-fts")
    samples = [sample for kind in SAMPLE_FILES for number, sample in bundle.samples(kind) if number == cell.number]
    names = {"run": manifest.run, "suite": "scaling", "workload": "synthetic", "system": cell.system}
    rows = measure_stage(Subject(**names, params="", repeat=1, k=10), 200, samples)
    assert rows == [
        row for row in bundle.measurements() if (row.system, row.repeat, row.stage) == (cell.system, 1, 200)
    ]


def test_the_closing_table_names_the_report_and_the_report_can_be_made_again(finished):
    assert f"Report: {finished.out / 'report.html'}" in finished.output
    lab = Lab(finished.out.parent)
    for run in (finished.out, finished.manifest["run"]):
        assert lab.memcurve("report", run, "--out", "again.html").status == 0
        assert (lab.folder / "again.html").read_text() == (finished.out / "report.html").read_text()
        (lab.folder / "again.html").unlink()


def test_a_changed_bundle_is_neither_reported_nor_compared(finished, lab):
    changed = shutil.copytree(finished.out, lab.folder / "changed")
    with (changed / "measurements.csv").open("a") as file:
        file.write("\n")
    for command in (["report", changed], ["compare", finished.out, changed]):
        refused = lab.memcurve(*command)
        assert refused.status == 2 and "measurements.csv was changed" in refused.output


def test_lag_shows_in_settle_time_and_a_store_in_the_home_folder_in_disk(lab):
    finished = lab.run(systems=[planted("lag", fault="lag"), planted("home", fault="write-to-home")], stages=[100], k=5)
    assert finished.value("lag", "recall@5") == finished.value("home", "recall@5") > 0
    assert finished.value("lag", "settle_s") > 0.2
    assert finished.value("lag", "ingest_events_per_s") < 80 / 0.3
    assert finished.value("home", "disk_bytes_per_event") == pytest.approx(4096, rel=0.05)
    assert not finished.rows(metric="recall@10") and not finished.rows(metric="mrr@10")


def test_batches_come_from_a_warm_cache_and_single_writes_and_queries_bypass_it(lab):
    with stand_in() as upstream:
        embedder = {"url": upstream.url, "name": "three-dimensions"}
        finished = lab.run(systems=["file-vector"], stages=[100], models={"embedder": embedder})
    assert finished.status == 0, finished.output
    assert finished.manifest["embedder"]["dimensions"] == 3
    metered = map(json.loads, (finished.out / "models.jsonl").read_text().splitlines())
    assert {sample["phase"]: (sample["texts"], sample["cache_misses"]) for sample in metered} == {
        "warm": (100, 100),
        "ingest": (80, 0),
        "write": (20, 20),
        "query": (22, 22),
    }
    assert finished.row("file-vector", "embedding_cut_share")["outcome"] == "not_measurable"


def test_a_command_wakes_the_gateway_by_calling_it_and_never_sees_its_key(lab):
    lab.env["UPSTREAM_KEY"] = "sk-planted"
    command = [sys.executable, "-c", ASKS_THE_GATEWAY, planted("")["use"]]
    with stand_in() as upstream:
        finished = lab.run(
            systems=[{"name": "first", "command": command}, {"name": "second", "command": command}, "null"],
            stages=[100],
            models={"embedder": {"url": upstream.url, "name": "stand-in", "key_env": "UPSTREAM_KEY"}},
        )
    assert finished.status == 0, finished.output
    assert {row["system"] for row in finished.rows(metric="embedding_calls")} == {"first", "second"}
    assert set(upstream.keys) == {"Bearer sk-planted"}
    assert not any("sk-planted" in file.read_text() for file in finished.out.iterdir())


@pytest.mark.parametrize(("optional", "status"), [(True, 0), (False, 1)])
def test_without_the_model_the_run_says_so_and_measures_the_other_systems(lab, optional, status):
    lab.env |= {"HF_HUB_OFFLINE": "1", "HF_HOME": str(lab.folder / "no-models")}
    finished = lab.run(systems=[{"use": "file-vector", "optional": optional}, "sqlite-fts"], stages=[100])
    assert finished.status == status
    assert "file-vector cannot be measured without the embedding model" in finished.output
    assert finished.value("sqlite-fts", "recall@10") > 0
    assert not finished.rows(system="file-vector", outcome="ok")


ASKS_LATE = """
import os, runpy, sys, urllib.request
from memcurve_adapters.memory import Memory

def counting(cls, **_):
    store, stored = cls.store, []
    def late(self, agent, events):
        stored.extend(events)
        if len(stored) > 30:
            urllib.request.urlopen(os.environ["MEMCURVE_MODELS_URL"] + "/embeddings", b'{"input": "hello"}').read()
        return store(self, agent, events)
    cls.store = late

Memory.__init_subclass__ = classmethod(counting)
runpy.run_module("memcurve_adapters", run_name="__main__")
"""


def test_a_command_that_first_calls_the_gateway_late_is_metered(tmp_path):
    command = [sys.executable, "-c", ASKS_LATE, str(packaged_systems()["sqlite-fts"].folder)]
    with stand_in() as model:
        models = {"embedder": {"url": model.url, "name": "tiny"}}
        finished = Lab(tmp_path).run(systems=[{"name": "late", "command": command}], stages=[20, 100], models=models)
    assert finished.status == 0, finished.output
    assert any(float(row["value"]) for row in finished.rows(metric="embedding_calls"))
