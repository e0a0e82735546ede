import re
from dataclasses import replace

import pytest

from memcurve_analysis.manifest import EmbedderRecord
from memcurve_report.html import render_report
from memcurve_results.bundle import Bundle, write_bundle
from tests.report.pages import chart, render, rows, section, summary, text
from tests.report.runs import System, make_run


@pytest.fixture(scope="module")
def page():
    run = make_run(
        [
            System("null", bytes_per_event=0),
            System("vectors", finds_every=3, embeds=True),
            System("outside", watched=False),
            System("fragile", dies_at=10_000),
        ]
    )
    run.record.notes = ["One system was left out."]
    run.record.embedder = EmbedderRecord(name="tiny", identity="abc", dimensions=8, token_limit=256, device="cpu")
    run.record.workload.details = {"credit": "Made for this test"}
    run.record.workload.repairs = {"events with no time": 1234}
    return render(run)


def test_the_summary_gives_each_systems_figures_at_the_last_stage(page):
    figures = summary(page)
    assert list(figures) == ["fragile", "outside", "vectors", "null", "n"]
    assert (figures["vectors"]["Recall@10"], figures["vectors"]["Disk"]) == ("0.333 0.171 to 0.548", "2 MB")
    assert figures["null"]["Disk"] == "0 B"
    assert figures["n"]["Recall@10"] == "24"


def test_a_failed_cell_is_told_at_the_top_with_its_log(page):
    failure = text(page.find(".//div[@class='notice failure']"))
    assert "fragile failed: stopped at 5,000 events, because it exited" in failure
    assert "out of memory" in failure
    assert text(page.find(".//p[@class='notice remarks']")) == "One system was left out."


def test_a_missing_figure_has_its_reason_and_is_neither_zero_nor_carried_forward(page):
    assert summary(page)["fragile"]["Disk"] == "missing [1]"
    disk = chart(page, "disk_bytes")
    assert "fragile at 10k events. Missing: stopped at 5,000 events, because it exited" in text(disk)
    assert rows(disk)[1:3] == [["fragile", "1,000", "200 kB", "1"], ["fragile", "10,000", "missing", ""]]


def test_a_chart_of_gaps_alone_is_not_drawn(page):
    p99 = chart(page, "retrieve_ms_p99")
    assert p99.find("mc-chart") is None
    assert "Missing: p99 needs 100 samples" in text(p99)


def test_reported_figures_are_marked(page):
    assert summary(page)["outside"]["Disk"] == "2 MB [2]"
    assert "outside. Reported by the system" in text(chart(page, "disk_bytes"))
    assert "Reported" not in text(chart(page, "ram_idle_bytes"))


def test_an_ingest_rate_says_where_it_leaves_out_embedding(page):
    remarks = [text(remark) for remark in chart(page, "ingest_events_per_s").iter("li")]
    assert [remark.partition(".")[0] for remark in remarks if "embedding" in remark] == ["vectors"]


def test_ram_has_mapped_files_beside_it(page):
    assert rows(chart(page, "ram_idle_bytes"))[1] == ["fragile", "1,000", "41.2 MB", "17 MB", "1"]


def test_recall_is_broken_down_for_each_stage(page):
    tables = section(page, "classes").findall("details")
    assert len(tables) == 2 * 3
    table = {
        row[0]: [re.sub(r" \d\.\d+ to .*", "", cell) for cell in row[1:]] for one in tables[3:] for row in rows(one)
    }
    assert table["lexical"] == ["missing [1]", "0.500", "0.333", "0.000", "12"]
    assert table["oldest"] == ["missing [1]", "0.500", "1.000", "0.000", "8"]
    assert table["semantic, newest"][-1] == "4"


def test_the_page_says_what_was_measured(page):
    method = section(page, "method")
    for fact in ("token limit 256", "memcurve-pieces-1", "Made for this test", "events with no time1,234", "e" * 64):
        assert fact in text(method)
    facts = page.find(".//div[@data-system='vectors']//dl[@class='pairs']")
    assert [text(one).split(":")[0] for one in facts.iter("dd")] == ["real", "1.2", "local", "settle", "none"]
    assert ["vectors, at 10k events", "0.125", "1.50 s", "3", "900", "7", "321 MB"] in rows(section(page, "embedding"))


def test_no_id_is_used_twice(page):
    ids = [element.get("id") for element in page.iterfind(".//*[@id]")]
    assert len(ids) == len(set(ids)) > 20


@pytest.mark.slow
def test_a_sweep_has_a_series_for_each_setting_and_none_for_lower_cutoffs():
    page = render(make_run([System("hnsw", "ef=200"), System("hnsw", "ef=40", finds_every=4)], [1000], k=20))
    recall = {system: figures["Recall@20"][:5] for system, figures in summary(page).items()}
    assert list(recall.items()) == [("hnsw (ef=40)", "0.250"), ("hnsw (ef=200)", "0.500"), ("n", "24")]
    assert len(rows(chart(page, "context_tokens_p50"))) == 1 + 2


@pytest.mark.slow
def test_a_single_stage_is_drawn_as_named_bars_whose_names_stay_text():
    page = render(make_run([System("_a$x^$ 記\x07")], [500], agents=4))
    labels = [text(label) for label in page.find(".//figure[@data-metric='disk_bytes']").iter("text")]
    assert {"_a$x^$ 記\ufffd", "400 kB", "bytes"} <= set(labels)
    assert "At 500 events per agent" in text(page)


@pytest.mark.slow
def test_repeats_are_shown_as_a_mean_with_its_interval():
    page = render(make_run([System("a")], [1000], repeats=3))
    assert summary(page)["a"]["RAM when idle"] == "42.2 MB 39.7 MB to 44.7 MB"
    assert "single run" not in text(page)


@pytest.mark.slow
def test_repeats_that_were_never_combined_stand_alone():
    run = make_run([System("a")], repeats=2)
    run.rows = [row for row in run.rows if row.repeat is not None]
    assert summary(render(run))["a"]["RAM when idle"] == "43 MB, 44 MB repeats 1, 2"


@pytest.mark.slow
def test_recall_is_flagged_only_where_k_reaches_an_agents_history():
    page = render(make_run([System("a")], [10, 11], agents=50))
    assert "a at 10 events per agent. Vacuous: k = 10" in text(chart(page, "recall@10"))


def test_recall_has_a_random_baseline(page):
    assert "by chance gives 0.010 at 1k events, 0.001 at 10k events" in text(chart(page, "recall@10"))


def test_two_stages_are_given_no_law(page):
    assert "vectors cannot tell: a law needs 3 stages" in text(chart(page, "disk_bytes"))
    assert "noisy" not in text(page)


@pytest.mark.slow
def test_each_curve_has_its_law_and_a_noisy_machine_its_flag():
    page = render(make_run([System("a", noisy_at=100_000)], [1000, 10_000, 100_000], questions=100))
    assert "a linear: +200 B per event, 3 sizes" in text(chart(page, "disk_bytes"))
    assert "a constant: no change, 3 sizes" in text(chart(page, "recall@10"))
    latency = text(chart(page, "retrieve_ms_p50"))
    assert "+0.200 ms per 1,000 events" in latency and "a at 100k events. Noisy machine: other work" in latency
    assert "~: timed on a noisy machine" in text(page.find(".//article")) and "oisy" not in text(
        chart(page, "write_ms_p50")
    )
    lawless = [
        one.get("data-metric") for one in page.iterfind(".//section[@id]/div/figure") if one.find(".//dl") is None
    ]
    assert lawless == ["recall@10_oldest", "recall@10_uniform", "recall@10_newest", "ram_baseline_bytes"]


@pytest.mark.slow
def test_a_workload_without_questions_still_has_its_resource_charts():
    page = render(make_run([System("a")], questions=0))
    assert chart(page, "disk_bytes").find("mc-chart") is not None
    assert "Missing: no questions at this stage" in text(chart(page, "recall@10"))
    assert page.find(".//*[@data-tab='evidence']") is None


def test_a_run_without_measurements_says_so():
    run = make_run([System("a")], [])
    run.record.cells[0] = run.record.cells[0].model_copy(update={"state": "waiting", "info": None})
    page = render(run)
    assert "No system got far enough for a result. a has not run." in text(page)
    assert page.find(".//figure") is None


@pytest.mark.slow
def test_several_runs_are_never_pooled():
    small, large = (make_run([System("a", bytes_per_event=size)], [1000]) for size in (100, 300))
    assert [rows(run)[1][3] for run in render(small, large).iter("article")] == ["100 kB", "300 kB"]


@pytest.mark.slow
def test_a_bundle_renders_as_the_run_that_it_was_written_from(tmp_path):
    run = make_run([System("a")], [1000])
    run.rows = [replace(row, note="a note") for row in run.rows]
    write_bundle(run, tmp_path)
    assert render_report([Bundle(tmp_path)]) == render_report([run])
