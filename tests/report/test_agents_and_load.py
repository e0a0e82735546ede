import json

import pytest

from memcurve_analysis.results import Results
from memcurve_report.exports import render_json, render_markdown
from memcurve_report.styles import assign_styles
from memcurve_report.vega import describe
from tests.report import pages
from tests.report.crowded_runs import STOPPED, agents_run, load_run
from tests.report.runs import System, make_run


def points(run, metric, system, x):
    charts = (chart for chart in json.loads(render_json([run]))["runs"][0]["charts"] if chart["metric"] == metric)
    return [[(one[x], one["value"]) for one in chart["points"] if one["system"] == system] for chart in charts]


@pytest.fixture(scope="module")
def agents_page():
    return pages.render(agents_run(repeats=3))


@pytest.fixture(scope="module")
def load_page():
    return pages.render(load_run())


def test_each_length_of_history_has_its_own_curve_against_agents_and_a_stop_is_a_gap():
    run = agents_run(lengths=(50, 200))
    assert points(run, "disk_bytes", "frail", "agents") == [
        [(1, 5_050_000), (10, 5_500_000), (100, None)],
        [(1, 5_200_000), (10, 7_000_000), (100, None)],
    ]


def test_a_leak_in_one_repeat_is_counted_whole_and_stands_at_the_top(agents_page):
    warning = "It leaks between agents: 3 of 1,800 hits held another agent's event, first at 100 agents of 50 events."
    assert [pages.text(one) for one in agents_page.findall(".//article/p[@class='notice failure']")] == [
        f"leaky. {warning}"
    ]
    assert {row["System"]: row["100 agents"] for row in pages.table(agents_page, "leaks")} == {
        "frail": "missing [1]",
        "leaky": "3 of 600 hits",
        "tidy": "0 of 600 hits",
    }
    assert f"Note: leaky: {warning}" in render_markdown([agents_run(repeats=3)])


def test_costs_are_parted_with_their_range_and_doubts_and_state_only_for_who_has_one(agents_page):
    costs = {(row["System"], row["Cost"]): row for row in pages.table(agents_page, "agent_costs")}
    assert [system for system, cost in costs if cost not in ("Disk", "RAM")] == ["tidy"]
    disk = costs["tidy", "Disk"]
    assert disk["For each agent"].startswith("50 kB") and " to " in disk["For each agent"]
    assert disk["Shared"].startswith("5 MB")
    assert (disk["Fitted up to"], costs["frail", "Disk"]["Fitted up to"]) == ("100 agents", "10 agents")
    assert costs["tidy", "RAM"]["Doubts"] == "within noise"


def test_the_random_baseline_goes_by_one_agents_history_at_every_step(agents_page):
    assert pages.text(pages.chart(agents_page, "recall@10")).count("0.200 at ") == 3


def test_a_system_that_stopped_is_listed_with_its_last_step_and_the_reason(agents_page):
    stops = [(row["System"], row["Last step"], row["Why"]) for row in pages.table(agents_page, "reach")]
    assert stops == [("frail", "10 agents", STOPPED)] * 3


def test_the_highest_rate_is_a_figure_a_bound_or_a_reason(load_page):
    column = "Calls a second within a p99 of 50 ms"
    assert {
        row["System"]: row[column].replace(" [", "|[").split("|")[0] for row in pages.table(load_page, "rates")
    } == {
        "steady": "300",
        "unbeaten": "at least 800",
        "outruns": "missing",
        "broken": "missing",
    }
    said = {row["System"]: row[column] for row in pages.table(load_page, "rates")}
    assert said["outruns"].endswith("the generator was the limit") and said["broken"].endswith("no rate met the target")


def test_latency_shows_the_queue_that_service_time_hides_and_a_limited_generator_is_no_point():
    run = load_run()
    assert points(run, "latency_ms_p99", "steady", "rate") == [[(100, 2), (300, 2), (400, 900)]]
    assert points(run, "service_ms_p99", "steady", "rate") == [[(100, 2), (300, 2), (400, 2)]]
    assert points(run, "latency_ms_p99", "outruns", "rate") == [[(100, 2), (200, None)]]
    assert points(run, "throughput_per_s", "steady", "concurrency") == [[(1, 100), (4, 400)]]


def test_a_line_runs_on_past_the_rates_that_only_other_systems_were_offered():
    run = load_run()
    results = Results(run.record, run.rows)
    styles = assign_styles(results.series)
    points = describe(results, next(results.views.topics(results)).charts[0], styles)["data"]["values"]
    gaps = {
        series.system: [point["value"] is None for point in points if point["key"] == style.key]
        for series, style in styles.items()
        if series.system != "broken"
    }
    assert gaps == {"steady": [False] * 3, "unbeaten": [False] * 3, "outruns": [False, True]}


@pytest.mark.slow
def test_beside_a_scaling_run_they_draw_nothing_against_events():
    runs = [make_run([System("tidy")]), agents_run(), load_run(repeats=2)]
    charts = [one["charts"] for one in json.loads(render_json(runs))["runs"]]
    assert charts[0] == json.loads(render_json(runs[:1]))["runs"][0]["charts"]
    for found, axes in ((charts[1], {"agents"}), (charts[2], {"rate", "concurrency"})):
        assert found and all(axes & set(point) for chart in found for point in chart["points"])
