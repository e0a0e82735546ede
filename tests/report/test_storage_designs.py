"""The tables that compare storage designs, and the report of a durability run."""

from dataclasses import replace

import pytest

from memcurve_analysis.across import across_run
from memcurve_analysis.figures import Subject
from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.samples import DeeperAsking, MissSample
from memcurve_report.exports import render_markdown, render_pictures
from memcurve_suites.durability.figures import DURABILITY_METRICS
from memcurve_suites.scaling import views
from tests.report.pages import render, section, table, text
from tests.report.runs import System, make_run
from tests.report.test_evidence import cases_of

DASH = "\N{EN DASH}"


@pytest.fixture(autouse=True)
def no_charts(monkeypatch):
    few = views.topics(10)[1:2]
    monkeypatch.setattr(views, "topics", lambda _: [replace(few[0], charts=few[0].charts[:1])])


def add(run, system, metric, value, **fields):
    like = next(row for row in run.rows if (row.system, row.metric) == (system, "disk_bytes"))
    run.rows = [
        row for row in run.rows if (row.system, row.metric, row.slice) != (system, metric, fields.get("slice", "all"))
    ]
    run.rows.append(replace(like, **{"metric": metric, "value": value, "unit": "share", **fields}))


@pytest.mark.slow
def test_the_heat_map_is_of_a_stage_that_all_reached_and_says_who_got_the_filter():
    run = make_run([System("sql", finds_every=1), System("plain", dies_at=10_000)])
    for system, sent in (("sql", 1), ("plain", 0)):
        add(run, system, "filter_sent_share", sent)
        add(run, system, "filter_sent_share", sent, slice="class=lexical")
    add(run, "sql", "count_accuracy", 0.25, n=8)
    add(run, "plain", "count_accuracy", None, outcome="unsupported")
    page = render(run)
    assert "Recall@10 at 1k events" in text(section(page, "answers"))
    plain, sql = (row["lexical (n=12)"] for row in table(page, "classes"))
    assert (plain[:5], plain[-9:], sql[:5], sql[-11:]) == ("0.500", "text only", "1.000", "with filter")
    assert [list(row.values())[:4] for row in table(page, "structure")] == [
        ["plain", "text only", "text only", DASH],
        ["sql", "with filter", "with count", "0.250 n = 8"],
    ]


def test_similarity_alone_is_the_exact_scan_under_any_name():
    run = make_run([System("scan", finds_every=1000), System("words", finds_every=1)], [1000], questions=80)
    run.record.plan["systems"] = [{"name": "scan", "use": "file-vector"}, {"name": "words", "use": "sqlite-fts"}]
    found = table(render(run), "similarity")
    assert [(row["System"], row["Answers it"]) for row in found] == [("scan", "no under the floor")] * 2
    assert found[0]["Best other system"].endswith("words")


def test_a_control_is_never_the_best_other_system():
    systems = [System("scan", finds_every=1000), System("words", finds_every=3), System("recent", finds_every=1)]
    run = make_run(systems, [1000], questions=80)
    run.record.plan["systems"] = [{"name": "scan", "use": "file-vector"}]
    assert table(render(run), "similarity")[0]["Best other system"].endswith("words")


def test_a_memorys_bytes_are_split_without_counting_vectors_twice():
    run = make_run([System("split"), System("whole", embeds=True)], [1000], agents=2)
    for system in ("split", "whole"):
        add(run, system, "index_bytes", 1_000_000)
    add(run, "split", "index_bytes", 800_000, slice="component=vectors")
    add(run, "split", "disk_over_text", 2.5, unit="factor")
    assert [list(row.values())[2:] for row in table(render(run), "per_memory")] == [
        ["200 B", "400 B", "100 B", "200 B", "\N{MULTIPLICATION SIGN}2.50"],
        ["200 B", "not told apart", "500 B", "200 B", "\N{EN DASH}"],
    ]


def test_a_miss_is_shown_with_its_own_rank_and_what_came_first():
    run = make_run([System("a")], [1000], questions=4)
    run.taken += [
        (1, MissSample(stage=1000, question=1, first="neighbour", deeper=DeeperAsking(depth=100, ranks=[37]))),
        (1, MissSample(stage=1000, question=3, first="nothing", deeper=DeeperAsking(depth=100, ranks=[None]))),
    ]
    subject = Subject(run="r1", suite="scaling", workload="notes", system="a", params="", repeat=1, k=10)
    run.rows = list(measure_stage(subject, 1000, [sample for _, sample in run.taken]))
    page = render(run)
    quoted = {case.title: str([list(part.quotes) for part in case.parts()]) for case, _ in cases_of(run)}
    first, second = (next(title + said for title, said in quoted.items() if f"note {n}?" in title) for n in (1, 3))
    assert "at rank 37 of 100" in first and "just before or after a gold one" in first
    assert "not in the first 100" in second
    (ranks,), (firsts,) = table(page, "miss_ranks"), table(page, "miss_firsts")
    assert list(ranks.items())[3:-1] == [
        ("1-10", "0.000"), ("11-20", "0.000"), ("21-50", "0.500"), ("51-100", "0.000"), ("beyond", "0.500"),
    ]  # fmt: skip
    assert list(firsts.items())[3:] == [("neighbour", "0.500"), ("nothing", "0.500")]


@pytest.mark.slow
def test_an_approximate_index_is_held_against_exact_search_and_a_narrow_filter():
    run = make_run([System("exact"), System("hnsw")], [1000])
    add(run, "hnsw", "exact_overlap", 0.9, repeat=None)
    add(run, "hnsw", "filter_short_share", 0.75)
    add(run, "exact", "filter_short_share", None, outcome="unsupported")
    page = render(run)
    assert table(page, "exact_overlap", details=False) == [{"System": "hnsw", "1k events": "0.900"}]
    assert [row["Fewer than 10 hits"] for row in table(page, "narrow_filter", details=False)] == ["0.750"]


def test_a_durability_run_has_counts_and_no_curves():
    run = make_run([System("eager")], [1000], repeats=2)
    like = run.rows[0]
    units = {metric.name: metric.unit for metric in DURABILITY_METRICS}
    run.record.plan["suite"], run.taken = "durability", []
    run.rows = [
        replace(like, repeat=repeat, metric=metric, unit=units[metric], value=value, n=500)
        for repeat in (1, 2)
        for metric, value in (("events_lost", repeat - 1), ("records_torn", 0))
    ]
    run.rows += across_run(run.record, run.rows)
    page = render(run)
    (crashes,) = table(page, "crashes")
    assert crashes["Acknowledged events lost"] == "1 of 1,000 events, in 2 of 2 repeats together"
    assert crashes["Duplicated"].startswith("missing")
    assert len(page.findall(".//td[@class='alarm']")) == 1
    assert [one.get("id") for one in page.iterfind(".//*[@data-view='figures']//section")] == ["run1-crashes"]
    pictures = dict(render_pictures([run], "svg"))
    for said in (
        text(page.find(".//main")),
        render_markdown([run]),
        pictures["charts/table_crashes.txt"].decode(),
    ):
        assert "process death, not power loss" in said and "Recall" not in said
