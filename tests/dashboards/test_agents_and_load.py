"""The two suites' panels, as Grafana's role, on a real PostgreSQL."""

from dataclasses import replace

import pytest

from memcurve_analysis.charts import chart_readings
from memcurve_analysis.results import Results
from tests.dashboards.panels import OF_ONE_SUITE, dashboards, panel_rows
from tests.report.crowded_runs import PRIVATE, agents_run, load_run

pytestmark = pytest.mark.slow

BOARDS = dashboards()
RUNS = {
    "agents": lambda: agents_run(lengths=(50, 200)),
    "agents-repeated": lambda: agents_run(repeats=2),
    "load": load_run,
    "load-repeated": lambda: load_run(repeats=2),
}


@pytest.fixture(scope="module")
def sql(new_database):
    empty = new_database()
    with empty.open() as stored:
        for name, make in RUNS.items():
            run = make()
            rows = [replace(row, run=name) for row in run.rows]
            stored.create_run(run.record.model_copy(update={"run": name})).add_measurements(rows)
    return empty.sql


def rows_by_title(board, sql, **chosen):
    return {panel["title"]: rows for panel, _, rows in panel_rows(BOARDS[board], sql, **chosen)}


@pytest.mark.parametrize("name", RUNS)
def test_the_curves_have_the_reports_points_and_gaps(sql, name):
    run = RUNS[name]()
    results = Results(run.record, run.rows)
    board, stage = "under-load" if "load" in name else "many-agents", results.stages[-1].per_agent
    drawn = rows_by_title(board, sql, run=[name], stage=[str(stage)])
    drawn = {title.replace("${k}", "10"): rows for title, rows in drawn.items()}
    charts = [
        chart for topic in results.views.topics(results) for chart in topic.charts if chart.stages[0].per_agent == stage
    ]
    compared = 0
    for chart in charts:
        readings = [
            one
            for one in chart_readings(results, chart)
            if results.rows(chart.metric, one.series, one.stage, chart.slice)
        ]
        expected = [(one.stage.size, one.series.label, one.value) for one in readings]
        assert drawn[chart.title.removesuffix(", 200 events each")] == expected, chart.name
        compared += len(expected)
    assert compared > 20


def test_fits_leaks_and_stops_have_their_tables(sql):
    rows = rows_by_title("many-agents", sql, run=["agents-repeated"])
    assert rows["Hits from other agents"][0][:4] == ("leaky", 50, 100, 1.5)
    slopes = {row[0]: row[2:4] for row in rows["What one more agent costs"] if row[1] == "disk_bytes_per_agent"}
    assert slopes == {"tidy": (100, 50_000.5), "leaky": (100, 50_000.5), "frail": (10, 50_000.5)}
    assert any("within noise" in row[-1] for row in rows["What one more agent costs"])
    assert rows["Where systems stopped"] == [("frail", 50, 100)]


def test_a_bound_is_marked_and_a_limited_generator_gives_no_rate(sql):
    rows = rows_by_title("under-load", sql, run=["load"])
    assert {row[0]: row[2:4] for row in rows["The highest rate"]} == {
        "steady": (300, False),
        "unbeaten": (800, True),
        "outruns": (None, False),
        "broken": (None, False),
    }
    ((series, _, rate, *_, note),) = rows["Trials without figures"]
    assert (series, rate) == ("outruns", 200) and "the generator was the limit" in note


def test_the_other_dashboards_draw_none_of_these_figures(sql):
    for results in ("figures", "gates", "ceilings", "per_agent"):
        assert sql(f"SELECT * FROM dashboards.{results}")[1] == []
    for board in BOARDS.keys() - set(OF_ONE_SUITE):
        assert [rows for panel, _, rows in panel_rows(BOARDS[board], sql) if panel["type"] == "trend" and rows] == []


def test_the_words_of_a_failure_stay_out_of_the_views(sql):
    for name, results in (("agents", "agent_figures"), ("load", "load_figures")):
        assert any(PRIVATE in row.note for row in RUNS[name]().rows if row.outcome == "ok")
        assert PRIVATE not in str(sql(f"SELECT * FROM dashboards.{results}"))
