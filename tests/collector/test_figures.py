"""From what the collector reads to rows."""

from dataclasses import replace

import pytest

from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.results import Results
from memcurve_analysis.samples import Activity, DatabaseSize, MemoryReading, MemorySample, ServingSample
from memcurve_collector.local import work_between
from memcurve_suites.scaling.views import VRAM, run_topics
from tests.analysis.test_figures import END, SUBJECT, figures, size
from tests.report.runs import System, make_run


def with_database(sample, wal, **fields):
    database = DatabaseSize(bytes=1, wal_bytes=wal, note="" if wal else "no right", **fields)
    return sample.model_copy(update={"database": database})


def peak(phase, whole, api, store, cpu_s):
    parts = {"api": MemoryReading(ram_bytes=api, vram_bytes=api), "store": MemoryReading(ram_bytes=store)}
    work = Activity(cpu_s=cpu_s, block_note="no cgroup", parts={"api": Activity(cpu_s=cpu_s / 2)})
    moment = "query" if phase == "query" else "ingest"
    return MemorySample(
        stage=100, moment=moment, phase=phase, ram_bytes=whole, vram_note="withheld", parts=parts, activity=work
    )


def test_peaks_and_work_are_given_for_the_whole_for_each_container_and_for_each_phase():
    samples = peak("ingest", 12, 10, 3, 4), peak("write", 11, 2, 9, 2), peak("query", 5, 1, 4, 1)
    samples += (MemorySample(stage=100, moment="idle"),)
    peaks = [figures(*samples, slice=name)["ram_ingest_peak_bytes"].value for name in ("all", "component=store")]
    assert peaks == [12, 9]
    slices = {"all": 7, "phase=write": 2, "component=api": 3.5, "component=api;phase=query": 0.5}
    assert {name: figures(*samples, slice=name)["cpu_s"].value for name in slices} == slices
    whole = figures(*samples)
    assert [(whole[name].outcome, whole[name].note) for name in ("vram_query_peak_bytes", "block_read_bytes")] == [
        ("not_measurable", "withheld"),
        ("not_measurable", "no cgroup"),
    ]
    assert figures(*samples, slice="component=api")["vram_ingest_peak_bytes"].value == 10


def served(*more, touched=300, slice="all", **fields):
    sample = ServingSample(**{"stage": 100, "questions": 40, "touched_bytes": touched, "file_bytes": 10**9} | fields)
    rows = figures(peak("query", 5, 1, 4, 1), MemorySample(stage=100, moment="idle"), sample, *more, slice=slice)
    return rows["serving_ram_bytes"], rows["serving_file_bytes"]


def test_serving_is_the_query_peak_plus_the_files_used_and_rests_on_the_questions():
    assert [(row.value, row.n) for row in served()] == [(305, 40), (300, 40)]
    assert [row.value for row in served(parts={"store": 300}, slice="component=store")] == [304, 300]
    assert [row.value for row in served(parts={"store": 300}, slice="component=api")] == [1, 0]


def test_serving_is_not_measurable_where_the_files_are_unseen_or_are_not_the_store():
    for rows, why in (served(touched=None, note="tmpfs"), "tmpfs"), (served(size(100, None), touched=0), "not seen"):
        assert {(row.value, row.outcome, row.note) for row in rows} == {(None, "not_measurable", why)}


def test_a_passing_mapping_that_left_no_mark_gives_a_lower_bound():
    during = MemorySample(stage=100, moment="query", ram_bytes=5, mapped_file_bytes=210_000_000)
    after = MemorySample(stage=100, moment="after_query", mapped_file_bytes=10_000_000)
    whole, files = served(during, after, touched=0)
    assert (files.value, files.facts.lower_bound, whole.facts.lower_bound) == (200_000_000, True, True)


def test_a_counter_that_falls_is_unknown():
    work = work_between(Activity(cpu_s=5), Activity(cpu_s=1))
    assert work.cpu_s is None and "ended" in work.cpu_note


def test_a_measured_index_and_a_reported_one_of_the_same_name_keep_their_own_rows():
    idle = with_database(size(100, 900, ("index", "disk", 70)), 100, indexes={"index": 80})
    rows = [row for row in measure_stage(SUBJECT, 100, [size(0, 0), idle, END]) if row.slice == "component=index"]
    assert {(row.metric, row.source, row.value) for row in rows} == {
        ("index_bytes", "reported", 70),
        ("db_index_bytes", "measured", 80),
    }


@pytest.mark.parametrize(
    ("logs", "wal", "is_the_disk", "growth"),
    [
        ([], 5000, False, 4000),
        ([("log", "disk", 6000)], 5000, False, 3000),
        ([("log", "disk", 6000)], 5000, True, 4000),
        ([], None, False, None),
        ([], 50_000, False, None),
    ],
    ids=["measured WAL", "reported logs first", "only what is in the disk", "unseen WAL", "WAL on another disk"],
)
def test_growth_leaves_out_the_logs_that_are_in_the_disk(logs, wal, is_the_disk, growth):
    baseline = with_database(size(0, 2000), 1000, is_the_disk=is_the_disk)
    rows = figures(baseline, with_database(size(100, 10_000, *logs), wal, is_the_disk=is_the_disk))
    assert rows["disk_bytes_per_event"].value == (growth and growth / END.events)
    assert (rows["disk_bytes"].value, rows["db_wal_bytes"].value) == (10_000, wal)


def test_a_run_has_vram_charts_only_where_some_was_measurable():
    run = make_run([System("one")], questions=1)
    rows = run.measurements()
    on_gpu = [replace(row, value=0.0, outcome="ok") if row.metric.startswith("vram_") else row for row in rows]
    shown = [
        VRAM.name in (topic.name for topic in run_topics(Results(run.manifest(), these))) for these in (rows, on_gpu)
    ]
    assert shown == [False, True]
